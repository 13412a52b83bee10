import pytest

from schemas.levels import read_level


@pytest.mark.parametrize(
    ("written", "level"),
    [
        (0, 0),
        (4.0, 4),
        (" 4,00 ", 4),
        ("4E+00", 4),
        ("http://w3id.org/openeduhub/vocabs/quality_neutrality/3", 3),
        ("✰✰✰✰ 4-N neutrale Formulierung", 4),
        ("???? 4-N neutrale Formulierung", 4),
        ("✰✰✰✰✰ neutrale Formulierung, unabhängiger Ersteller", 5),
        ("✰✰ ideologisch eingefärbt, aber korrekter Inhalt", 2),
        ("✰ unneutral", 1),
        ("Manipulativ", 0),
    ],
)
def test_levels(written, level):
    assert read_level(written) == level


@pytest.mark.parametrize(
    "written",
    [6, -1, 4.5, True, "45", "3 bis 4", "3-4", "unchecked", "http://w3id.org/quality_media/4"],
)
def test_what_is_no_level(written):
    with pytest.raises(ValueError, match="not a score"):
        read_level(written)
