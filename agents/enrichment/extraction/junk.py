"""Recognises what a site shows instead of its content.

A text is junk if the site speaks to its visitor in it, and most of it is on that subject. So a
lesson about cookies is content, and so is an article that ends with a cookie notice.
"""

import re
from typing import NamedTuple

from agents.text.sentences import sentences
from schemas.enriched import FetchOutcome


class _Junk(NamedTuple):
    outcome: FetchOutcome
    max_chars: int
    notices: tuple[str, ...]
    """What the site says to its visitor, in lower case. `…` stands for a few words."""
    subject: str
    """Words of the sentences around such a notice."""


_KINDS = (
    _Junk(
        FetchOutcome.BOT_CHECK,
        2000,
        (
            "checking (if|your)…(browser|connection)",
            "verif(y|ying)…you are (a )?human|are you a robot|not a (ro)?bot",
            "javascript and cookies to continue|unusual traffic|you have been blocked",
            "(sie|du) (ein mensch|kein (ro)?bot(er)?) (sind|bist)|ich bin kein roboter",
            "ungewöhnlichen datenverkehr|ihr browser wird…prüft",
            "(performing|complete the) security (check|verif)",
        ),
        "browser|captcha|cloudflare|ray id|moment|se[ck]|verif|connection|verbindung|prüf|anfrage|"
        "anubis|proof.of.work|scrap(er|ing)",
    ),
    _Junk(
        FetchOutcome.BAD_REDIRECT,
        600,
        (
            r"(sie werden|werden sie|du wirst|wirst du)( |…(automatisch|in \w+ sekunden|kürze|"
            "gleich|jetzt|nun|seite|adresse)…)(weiter|um)geleitet|wir leiten (sie|dich)",
            "(falls|wenn|sollte)…weiterleitung…nicht|weiterleitung (erfolgt|in \\d)",
            "(diese|die|unsere?) (web|internet)?(seite|site|homepage|angebot)…"
            "(umgezogen|neue adresse)|wir sind umgezogen",
            "you (are|will)…(redirected|forwarded)|^redirecting|(page|site|document) has moved",
            "(sie verlassen|du verlässt)…(seite|site|angebot)|you are (now )?leaving",
        ),
        r"leit|klick|\blink|adresse|seite|sekunde|lesezeichen|automatisch|finden sie|http|www\.|"
        "extern|verantwort|redirect|click|address|page|second|bookmark",
    ),
    _Junk(
        FetchOutcome.NO_TEXT,
        600,
        (
            "browser…(keine|nicht)…frames|browser…frames…nicht",
            "(browser|page)…(support|uses) i?frames",
        ),
        "frame|browser|seite|page|link|klick|click",
    ),
    _Junk(
        FetchOutcome.COOKIE_WALL,
        20_000,
        (
            r"\bwir\b…(verwenden|nutzen|benutzen|setzen)…(cookies|tracking)",
            "(verwenden|nutzen|setzen) wir…(cookies|tracking)",
            "(die|diese|unsere) (web|internet)?(seite|site) (verwende|nutz|benutz|setz)…cookies",
            "(erklären|stimmen|akzeptieren) sie…cookies|(erklärst|stimmst) du…cookies",
            "auf (dieser|unserer) (web|internet)?(seite|site)…cookies",
            r"\b(we|this (web)?site)\b…uses?…cookies",
            "wir und unsere…partner|we and our…partners|mit werbung und tracking",
            "(benötigen|brauchen)( wir)? (ihre|deine) (zustimmung|einwilligung)",
            "bevor (sie|du) zu…weitergeh|before you continue to",
            "^(alle )?cookies (akzeptieren|zulassen)|^alle akzeptieren|^accept all",
            "(bitte|müssen sie|musst du|sie müssen|du musst)…cookies",
        ),
        "cookie|einwillig|zustimm|stimme|akzeptier|ablehn|widerruf|daten|privat|privacy|consent|"
        "tracking|werbung|anzeigen|personali|einstellung|option|partner|anbieter|analy|dienste|"
        r"notwendig|essen[zt]iell|statisti|marketing|website|abo\b|accept|reject|\bads\b|data|"
        "settings|services",
    ),
    _Junk(
        FetchOutcome.NEEDS_JAVASCRIPT,
        1000,
        (
            "(bitte|please|müssen|musst|need to|must)…javascript",
            "(aktivieren sie|aktiviere|enable|turn on|schalten sie)…javascript",
            "(seite|site|anwendung|app|angebot)…(benötigt|erfordert|braucht|requires)…javascript",
            "javascript…(deaktiviert|nicht aktiviert|aktiviert sein|disabled|required|enabled)",
            "javascript (ist |wird )?(erforderlich|benötigt|aktivieren)",
            "(funktioniert|work)…(ohne|nur mit|without)…javascript|ohne javascript…nicht",
            "(ihr|dein|your) browser…(veraltet|nicht…unterstützt|not supported|out of date)",
        ),
        "javascript|browser|aktivier|enable|laden|loading",
    ),
    _Junk(
        FetchOutcome.LOGIN_PAGE,
        1500,
        (
            r"(melden sie sich|melde dich)…\ban\b|(loggen sie sich|logge? dich)…\bein\b",
            "(müssen|musst|bitte)…(anmelden|einloggen|angemeldet|eingeloggt)",
            "(passwort|kennwort)…vergessen|forgot…password|(anmeldung|login) erforderlich",
            "nur (für )?(angemeldete|registrierte|eingeloggte|abonnenten)",
            "(please|must|need to)…(log|sign)(ged|ed)? ?in|(log|sign) ?in to (continue|view|your)",
            "(sie sind|du bist) nicht (angemeldet|eingeloggt)",
        ),
        "anmeld|angemeldet|log ?in|logg|passwor|kennwort|nutzer|konto|registr|e-?mail|zugang|"
        "zugriff|geschützt|abo|sign|account|user|cookie",
    ),
    _Junk(
        FetchOutcome.ERROR_PAGE,
        1500,
        (
            "(seite|datei|dokument|inhalt|artikel|beitrag|material|url|video)…"
            "nicht (mehr )?(gefunden|verfügbar|vorhanden|erreichbar|finden)",
            "(seite|inhalt|artikel|beitrag)…(existiert|gibt es)…nicht|nichts gefunden",
            "(page|file|url|content|video)…(not (be )?found|n.t (be found|exist)|not exist|"
            "unavailable|no longer|not available)|(can|could)(n?.t| ?not) find…page",
            r"^(fehler|error)?\W*(40[34]|50[0234])\b\W*(fehler|error|not found|forbidden|$)",
            "internal server error|service unavailable|bad gateway|access denied",
            "zugriff verweigert|fehler (ist )?aufgetreten|etwas (ist )?schief ?ge|went wrong",
            "wartungsarbeiten|wartungsmodus|under (maintenance|construction)|database connection",
            r"(warning|notice|deprecated|error): .{1,400}? in /\S+\.php on line \d",
            "domain…(zum verkauf|kaufen|geparkt|for sale)",
        ),
        r"seite|such|link|\burl|adresse|fehler|leider|\bleid\b|entschuldig|später|zurück|kontakt|"
        r"verschoben|gelöscht|entfernt|tipp|navigation|menü|\bups|hoppla|oops|verständnis|wieder|"
        r"page|search|error|sorry|try|server|domain|\b[45]0\d\b",
    ),
)
_NOTICES = {
    kind.outcome: "(?m)" + "|".join(kind.notices).replace("…", "[^.!?\n]{0,80}?") for kind in _KINDS
}
_SUBJECTS = {kind.outcome: kind.subject for kind in _KINDS}
_COOKIE_WORDS = (
    "cookies",
    "tracking",
    "partner",
    "zustimmung",
    "einwilligung",
    "weitergeh",
    "continue",
    "akzeptieren",
    "accept",
)
_QUOTED = re.compile(r'[„“"»][^„“”"»«\n]{1,80}[“”"«]')
_LABEL_CHARS = 30
"""A line this short is a button or a menu item, and counts for neither side."""


def junk_kind(text: str) -> FetchOutcome | None:
    """The kind of junk that a cleaned text is, or None for content."""
    kinds = [kind for kind in _KINDS if len(text) <= kind.max_chars]
    # Every cookie notice has one of these, and they are far quicker to search a long text for.
    lowered = text.lower()
    if not any(word in lowered for word in _COOKIE_WORDS):
        kinds = [kind for kind in kinds if kind.outcome is not FetchOutcome.COOKIE_WALL]
    # A lesson quotes the notices that it explains.
    unquoted = _QUOTED.sub("", text) if kinds else ""
    for kind in kinds:
        if gives_notice(kind.outcome, unquoted) and is_about(kind.outcome, text):
            return kind.outcome
    return None


def gives_notice(outcome: FetchOutcome, text: str) -> bool:
    return bool(re.search(_NOTICES[outcome], text.lower()))


def is_about(outcome: FetchOutcome, text: str) -> bool:
    """Whether most of a text is on the subject of this kind of junk."""
    pattern = f"{_NOTICES[outcome]}|{_SUBJECTS[outcome]}"
    balance = 0
    for sentence in sentences(text):
        if re.search(pattern, sentence.lower()):
            balance += len(sentence)
        elif len(sentence) > _LABEL_CHARS:
            balance -= len(sentence)
    return balance > 0
