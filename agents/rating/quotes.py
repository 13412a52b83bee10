"""Checks a model's quotes against the text."""

import re
import unicodedata

MAX_QUOTE_CHARS = 500
_MARKS = "\"'„“”‚‘’«»‹›"
_DASHES = "-‐‑–—"
_LOOSE = {" ": r"\s+"} | {each: f"[{group}]" for group in (_MARKS, _DASHES) for each in group}
_QUOTED = re.compile(r"„([^„“”\"]+)[“”\"]|“([^“”]+)”|\"([^\"]+)\"|»([^»«]+)«|«([^»«]+)»")


def find_quote(quote: str, text: str) -> str | None:
    """The passage as the text has it, or None.

    Only letter case, white space and the style of dashes and quotation marks may differ.
    """
    quote = re.sub(r"^(?:\.\.\.|…)|(?:\.\.\.|…)$", "", quote.strip(f" {_MARKS}"))
    quote = " ".join(quote[:MAX_QUOTE_CHARS].split())
    if not any(map(str.isalnum, quote)):
        return None
    if quote in text:
        return quote
    forms = {unicodedata.normalize(form, quote) for form in ("NFC", "NFD")}
    pattern = "|".join("".join(_LOOSE.get(c) or re.escape(c) for c in form) for form in forms)
    found = re.search(pattern, text, re.IGNORECASE)
    return found[0] if found else None


def without_false_quotes(reason: str, text: str) -> str:
    """Take the quotation marks from whatever a reason quotes and the text does not say."""

    def check(quoted: re.Match[str]) -> str:
        words = quoted[0][1:-1]
        return quoted[0] if find_quote(words, text) else words

    return _QUOTED.sub(check, reason)
