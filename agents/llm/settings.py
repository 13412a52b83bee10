"""The address and key of an OpenAI-compatible server, as rating and grouping take them."""

from typing import Annotated

from pydantic import AfterValidator, HttpUrl, SecretStr


def _check_url(text: str) -> str:
    if not text:
        return text
    url = HttpUrl(text)
    if url.username or url.password or url.query:
        raise ValueError("give the address without a user or query; the key has its own setting")
    return str(url).rstrip("/")


def _check_key(key: SecretStr | None) -> SecretStr | None:
    text = key.get_secret_value().strip() if key else ""
    if not (text.isascii() and text.isprintable()):
        raise ValueError("the key holds a character that no key has")
    return SecretStr(text) if text else None


ServerUrl = Annotated[str, AfterValidator(_check_url)]
ServerKey = Annotated[SecretStr | None, AfterValidator(_check_key)]
