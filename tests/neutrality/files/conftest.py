import pytest


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file in the current folder, and returns its name."""

    def save(content, name="rows"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return save
