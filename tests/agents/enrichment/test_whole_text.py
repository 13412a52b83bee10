"""No part of the material is dropped unnoticed. All texts here are model-written."""

import codecs
import json

import pytest

from agents.enrichment.extraction.documents import extract
from benchmarks.extraction import SLANTED, collapse, planted_pages
from tests.agents.enrichment.test_documents import COOKIES, read
from tests.support.sites import ARTICLE, drawn_pdf, html, pdf

POST = "".join(f"<p>{each.rstrip('.')}.</p>" for each in ARTICLE.split(". "))
SLANT = f"<p>{SLANTED}</p>"
SHORT = "Ein Fluss trägt auf seinem Weg zum Meer Sand und Kies mit sich und lagert beides dort ab."
WARNING = "<br /><b>%s</b>: Undefined variable $a in <b>/var/www/a.php</b> on line <b>4</b><br />"


def page_of(body, head=""):
    return read(f"<!doctype html><html><head>{head}</head><body>{body}</body></html>")


@pytest.mark.parametrize(
    "body",
    [
        f"<main><article>{POST}</article><article>{SLANT}</article></main>",
        f"<article>{POST}</article><article>{SLANT}</article>",
        f"<div class='post'>{POST}</div><div class='post'>{SLANT}</div>",
        f"<div><div class='entry-content'>{POST}</div></div>"
        f"<div><div class='entry-content'>{SLANT}</div></div>",
        f"<div><h1>Licht</h1><div class='entry-content'>{POST}</div><div>{SLANTED}</div></div>",
        f"<main><article>{POST}</article><section><ul><li>{SLANTED}</li></ul></section></main>",
        f"<article>{POST}<aside>{SLANT}</aside></article>",
        f"<article>{POST}<div class='solution' style='display:none'>{SLANT}</div></article>",
        f"<article>{POST}<div class='slide'>{SLANT}</div></article>",
        f"<article>{POST}<form><fieldset><label>{SLANTED}</label></fieldset></form></article>",
        f"<article>{POST}<figure><figcaption>{SLANTED}</figcaption></figure></article>",
    ],
)
def test_the_end_of_a_lesson_in_several_blocks_is_read(body):
    page = page_of(body)
    assert page.outcome == "ok"
    assert collapse(page.text).endswith(f"{ARTICLE} {SLANTED}")


def test_a_short_sentence_is_put_back_with_its_block():
    box = f"{SHORT} Alles Verräter!"
    assert page_of(f"<article>{POST}<aside>{box}</aside></article>").text.endswith(box)


def test_a_part_is_put_back_in_its_place():
    box = f"<div class='widget'><p>{SHORT}</p></div>"
    body = f"<div class='teaser'>{SLANT}</div>{POST.replace('</p>', f'</p>{box}', 1)}"
    first, rest = ARTICLE.split(". ", 1)

    assert (
        collapse(page_of(f"<article>{body}</article>").text) == f"{SLANTED} {first}. {SHORT} {rest}"
    )


@pytest.mark.parametrize(
    "beside",
    [
        f"<div id='comments'><article>{SLANT}</article></div>",
        f"<article class='teaser'><h2><a href='/b'>Mehr</a></h2>{SLANT}</article>",
        f"<article><h2><a href='/b'>Ein anderer Beitrag</a></h2>{SLANT}</article>",
        f"<div><a class='title' href='/b'>Ein anderer Beitrag</a>{SLANT}</div>",
        f"<aside>{SLANT}</aside>",
        f"<footer>{SLANT}</footer>",
        f"<div><a href='/b'>{SLANTED}</a></div>",
        f"<div><p>{COOKIES}</p></div>",
    ],
)
def test_what_stands_beside_the_lesson_stays_out(beside):
    assert collapse(page_of(f"<main><article>{POST}</article>{beside}</main>").text) == ARTICLE


@pytest.mark.parametrize(
    ("inside", "beside", "outcome"),
    [
        ("<iframe src='/quiz'></iframe>", "", "no_text"),
        ("<p><video src='/a.mp4'></video></p>", "", "no_text"),
        (
            "<iframe src='/count' width='1'></iframe>",
            "<div><iframe src='/ad'></iframe></div>",
            "ok",
        ),
    ],
)
def test_a_player_in_the_main_text_shows_as_unread(inside, beside, outcome):
    page = page_of(f"<article>{POST}{inside}</article>{beside}")
    assert (page.outcome, collapse(page.text)) == (outcome, ARTICLE)


@pytest.mark.parametrize(
    "opening",
    [
        "<nav>",
        "<footer>",
        "<aside>",
        "<form>",
        "<noscript>",
        "<button>",
        "<select>",
        "<!-- Menü",
        "<title>Licht",
        "<textarea>",
        "<iframe src='/a'>",
        "<script>a()",
        "<style>a {}",
    ],
)
def test_a_tag_that_is_left_open_does_not_lose_the_post(opening):
    page = page_of(f"<div><a href='/'>Start</a></div>{opening}<article>{POST}</article>")
    assert ARTICLE in collapse(page.text)


@pytest.mark.parametrize(
    ("kind", "outcome"), [("Warning", "ok"), ("Fatal error", "extraction_failed")]
)
def test_a_post_beside_messages_of_php_is_read(kind, outcome):
    page = page_of(f"<div><p>{SHORT}</p></div><div>{WARNING % kind * 9}</div>")

    assert (page.outcome, page.text) == (outcome, SHORT)
    assert page_of(WARNING % kind).outcome == read(WARNING % kind).outcome == "error_page"


def test_a_short_post_beside_a_long_banner_is_read():
    page = page_of(
        f"<article><p>{COOKIES}</p><p>Also: {COOKIES}</p></article><main><p>{SHORT}</p></main>"
    )
    assert page.text == SHORT


def test_a_wiki_keeps_its_formulas_and_loses_its_edit_links():
    hidden = "<span style='display: none'><math alttext='v=s/t'/></span>"
    formula = f"<span class='mwe-math-element'>{hidden}</span>"
    heading = "<h2>Tempo<span class='mw-editsection'>[<a href='/e'>Bearbeiten</a>]</span></h2>"
    page = page_of(f"<article>{heading}<p>Es gilt {formula} überall.</p>{POST}</article>")

    assert collapse(page.text) == f"Tempo Es gilt v=s/t überall. {ARTICLE}"


def test_a_lesson_about_html_keeps_what_stands_between_its_tags():
    lesson = f"Mit &lt;script&gt; geht es los. {SLANTED} Mit &lt;/script&gt; endet es."
    assert read(html(ARTICLE, lesson)).text.count(SLANTED) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize(
    ("text", "media_type"),
    [(html(ARTICLE), "application/octet-stream"), (ARTICLE, "text/plain")],
    ids=["html", "plain"],
)
def test_a_byte_order_mark_outranks_the_declared_charset(encoding, text, media_type):
    assert extract(f"\ufeff{text}".encode(encoding), media_type, "latin-1", "auto").text == ARTICLE


def test_a_pdf_behind_a_byte_order_mark_is_read():
    assert extract(codecs.BOM_UTF8 + pdf(SHORT), "text/html", None, "auto").text == SHORT


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        (rb"[(f\250) 444 (ur die Sch\250) 444 (uler)] TJ", "für die Schüler"),
        (rb"[(im Cafe) 444 (\264) -111 ( gegenu) 444 (\250) -111 (ber)] TJ", "im Café gegenüber"),
        (rb"[(die ) -194] TJ 2 Ts (\250) Tj 0 Ts [527 (Ubung dazu)] TJ", "die Übung dazu"),
        (rb"[(fur alle) 2500 (\250)] TJ", "für alle"),
        (rb"(f\250ur scho\250ne Tage) Tj", "für schöne Tage"),
        (rb"(so geht\264s mit `ls`) Tj", "so geht´s mit `ls`"),
    ],
)
def test_loose_accents_are_joined_to_their_letters(drawn, text):
    body = drawn_pdf(b"(%b) ' T* %b" % (SHORT.encode("cp1252"), drawn))
    page = extract(body, "application/pdf", None, "auto")

    assert (page.outcome, collapse(page.text)) == ("ok", f"{SHORT} {text}")


def test_paragraphs_planted_in_real_pages_are_read(shared_data):
    folder = shared_data / "pages"
    expected = [json.loads(line) for line in (folder / "expected.jsonl").read_bytes().splitlines()]
    pages = planted_pages(folder, expected).values()
    kept = sum(SLANTED in collapse(extract(body, "text/html", None, "auto").text) for body in pages)

    assert kept >= 0.98 * 3 * len(expected)
