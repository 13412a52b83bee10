"""What grouping reads of a learning object, and when two objects are identical."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from agents.similarity import vectors
from schemas.enriched import MIN_TEXT_CHARS, TEXT_KINDS
from schemas.scored import NeutralityScore

_WORD = re.compile(r"[^\W_]+")
_BROKEN_WORD = re.compile(r"\xad\s*|-\s+(?=[a-zäöü])(?!(?:und|oder|bzw)\b)")


@dataclass(frozen=True)
class Document:
    description: str = ""
    full_text: str = ""
    text_source: str = "none"
    title: str = ""
    url: str = ""
    embedding: vectors.Dense | None = field(default=None, compare=False)
    """Of `body`. Without one, the words are compared."""

    @property
    def body(self) -> str:
        """The text that is compared. A page's summary is often the same on a whole site."""
        if self.text_source != "summary" and len(self.full_text) >= MIN_TEXT_CHARS:
            return self.full_text
        return self.description or self.full_text

    @property
    def needs_title(self) -> bool:
        """Different items can share a description, or the page that their links lead to."""
        return self.text_source != "given" or len(self.full_text) < MIN_TEXT_CHARS

    @cached_property
    def plain_texts(self) -> tuple[bytes, bytes]:
        return plain_text(self.description), plain_text(self.full_text)

    @cached_property
    def content(self) -> str:
        return _hash_of(self.plain_texts)

    @cached_property
    def fingerprint(self) -> int:
        """Equal for identical copies: both texts are the same, and the title if it is needed."""
        named = f"{self.content}\n{self.name if self.needs_title else '*'}"
        return int.from_bytes(hashlib.sha256(named.encode()).digest()[:8], signed=True)

    @cached_property
    def name(self) -> str:
        """The title, without case and punctuation."""
        return " ".join(words_of(self.title.casefold()))

    @cached_property
    def shingles(self) -> vectors.Hashes:
        return vectors.distinct_shingles(words_of(self.body))

    @cached_property
    def keys(self) -> list[int]:
        """What its copies are looked up by."""
        if self.embedding is not None:
            return vectors.dense_keys(self.embedding)
        # Among thousands of items with one boilerplate text, only the title finds the right one.
        by_title = [vectors.key_of(self.name)] if self.name and len(self.shingles) else []
        return vectors.shingle_keys(self.shingles) + by_title

    @cached_property
    def terms(self) -> vectors.Terms:
        """What it is about."""
        return vectors.terms_of(self.title, self.body)


def document_of(score: NeutralityScore) -> Document:
    description, full_text = (
        score.texts[kind].text if kind in score.texts else "" for kind in TEXT_KINDS
    )
    return Document(description, full_text, score.text_source, score.title, score.url)


def content_hash(texts: Iterable[str]) -> str:
    return _hash_of(map(plain_text, texts))


def plain_text(text: str) -> bytes:
    """A change in white space alone is no change."""
    return " ".join(text.split()).encode()


def _hash_of(plain_texts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\n".join(plain_texts)).hexdigest()[:24]


def words_of(text: str) -> list[str]:
    """Without punctuation, and with the words mended that a line break has split."""
    return _WORD.findall(_BROKEN_WORD.sub("", unicodedata.normalize("NFKC", text)))
