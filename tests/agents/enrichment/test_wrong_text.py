"""What stands in for the material is never rated. All texts here are model-written."""

import pytest

from agents.enrichment.extraction.documents import extract
from tests.agents.enrichment.test_documents import DESCRIBED, SUMMARY, read
from tests.support.sites import ARTICLE, drawn_pdf, html, pdf

WAIT = "Nous vérifions votre navigateur avant de vous laisser entrer. Cela ne prend qu'un instant."
NO_INDEX = '<meta name="robots" content="noindex">'
LINKS = "Info Presse Urheberrecht Kontakt Werben Entwickler Impressum Datenschutz Richtlinien"


@pytest.mark.parametrize(
    "head",
    [
        '<script id="anubis_challenge" type="application/json">{}</script>',
        f"<title>Making sure you're not a bot!</title>{NO_INDEX}",
    ],
)
def test_a_bot_wall_is_known_by_its_markup(head):
    assert read(html(WAIT, head=head + DESCRIBED)) == ("bot_check", "", "page", "", ())


@pytest.mark.parametrize(
    ("outcome", "text"),
    [
        (
            "bad_redirect",
            "Sie werden in fünf Sekunden weitergeleitet. Falls nicht, klicken Sie bitte hier.",
        ),
        (
            "bad_redirect",
            "Unsere Seite ist umgezogen! Bitte ändern Sie Ihre Lesezeichen auf die neue Adresse.",
        ),
        (
            "bad_redirect",
            "If you are not redirected automatically, follow this link to the new page.",
        ),
        ("no_text", "Diese Seite verwendet Frames. Ihr Browser unterstützt leider keine Frames."),
    ],
)
def test_a_forwarding_notice_is_not_content(outcome, text):
    assert read(html(text))[:2] == (outcome, "")


@pytest.mark.parametrize(
    ("refresh", "text", "result"),
    [
        ('<meta http-equiv="Refresh" content="3; URL=/neu">', WAIT, ("bad_redirect", "")),
        ('<meta http-equiv="refresh" content="0;url=/neu">', ARTICLE, ("bad_redirect", ARTICLE)),
        ('<meta http-equiv="refresh" content="5">', ARTICLE, ("ok", ARTICLE)),
        ('<meta http-equiv="refresh" content="900; url=/">', ARTICLE, ("ok", ARTICLE)),
        (
            '<noscript><meta http-equiv="refresh" content="0; url=/a"></noscript>',
            ARTICLE,
            ("ok", ARTICLE),
        ),
    ],
)
def test_a_page_that_a_browser_leaves_at_once_is_not_the_material(refresh, text, result):
    assert read(html(text, head=refresh))[:2] == result


@pytest.mark.parametrize(
    "text",
    [
        "Reize werden über die Nerven an das Gehirn weitergeleitet. Dort werden sie verarbeitet.",
        "Reize treffen auf die Haut. Von dort werden sie in Sekunden an das Gehirn weitergeleitet.",
        "Ein Captcha soll Menschen von Programmen unterscheiden. Entwirf selbst eine Aufgabe.",
    ],
)
def test_a_lesson_in_similar_words_is_content(text):
    assert read(html(text, head="<title>Ich bin kein Roboter</title>"))[:2] == ("ok", text)


@pytest.mark.parametrize(
    ("head", "summary"),
    [
        (f"<title> - Videoportal</title>{DESCRIBED}", ""),
        (f"<title>YouTube</title>{DESCRIBED}", ""),
        (f'<title>Clips</title><meta property="og:site_name" content="Clips">{DESCRIBED}', ""),
        (
            '<meta name="description" content="Auf YouTube findest du Videos.">',
            "",
        ),
        (f"<title>Licht - YouTube</title>{DESCRIBED}", SUMMARY),
    ],
)
def test_a_site_s_own_blurb_and_menu_are_not_the_material(head, summary):
    menu = "".join(f"<a href='/{label}'>{label}</a>" for label in LINKS.split())
    page = read(f"<html><head>{head}</head><body><div>{menu}</div></body></html>")

    assert (page.outcome, page.text, page.summary) == ("no_text", "", summary)


@pytest.mark.parametrize("readable", ["", ARTICLE[:63]])
@pytest.mark.parametrize("shift", [-29, 40, 300])
def test_glyph_numbers_are_not_text(readable, shift):
    glyphs = "".join(f"{ord(letter) + shift:04x}" for letter in ARTICLE[:100]).encode()
    body = drawn_pdf(b"(%b) ' /G 9 Tf <%b> '" % (readable.encode("cp1252"), glyphs))

    assert extract(body, "application/pdf", None, "auto")[:2] == ("no_text", readable)


@pytest.mark.parametrize("form", ["(cid:%d)", "/g%d"])
def test_glyph_numbers_that_another_program_wrote_out_are_not_text(form):
    body = pdf("".join(form % number for number in range(30, 50)))
    assert extract(body, "application/pdf", None, "auto")[:2] == ("no_text", "")


def test_a_font_without_a_map_is_read_where_its_numbers_spell_words():
    glyphs = ARTICLE[:63].encode("utf-16-be").hex().encode()
    page = extract(drawn_pdf(b"/G 9 Tf <%b> '" % glyphs), "application/pdf", None, "auto")

    assert page[:2] == ("ok", ARTICLE[:63])
