"""All texts here are model-written."""

import gzip
import io
import json

import pypdfium2
import pytest

from agents.enrichment.extraction.documents import extract
from benchmarks.extraction import f1
from tests.support.sites import ARTICLE, html, pdf

SUMMARY = "Ein Erklärvideo darüber, wie Pflanzen mit Licht aus Wasser und Luft Zucker herstellen."
DESCRIBED = f'<meta name="description" content="{SUMMARY}">'
COOKIES = (
    "Wir und unsere 143 Partner verwenden Cookies und ähnliche Technologien. Einige sind "
    "notwendig, andere helfen uns, dieses Angebot zu verbessern. Personenbezogene Daten können "
    "für personalisierte Anzeigen verarbeitet werden. Sie können Ihre Einwilligung jederzeit in "
    "den Einstellungen widerrufen. Mehr dazu steht in unserer Datenschutzerklärung."
)


def read(page, extractor="auto"):
    return extract(page.encode(), "text/html", None, extractor)


@pytest.mark.parametrize("extractor", ["auto", "goose3"])
def test_the_main_text_is_found(extractor):
    head = f'<meta charset="latin-1">{DESCRIBED}<meta name="keywords" content="Licht, Blatt">'
    page = read('<?xml version="1.0" encoding="utf-8"?>' + html(ARTICLE, head=head), extractor)

    assert page == ("ok", ARTICLE, "page", SUMMARY, ("Licht", "Blatt"))


def test_goose3_finds_the_article_where_trafilatura_takes_the_banner():
    page = f"<html><body><article><p>{COOKIES}</p></article><div>{f'<p>{ARTICLE}</p>' * 3}</div>"
    assert ARTICLE in read(page).text


@pytest.mark.parametrize(
    ("outcome", "text"),
    [
        ("cookie_wall", COOKIES),
        (
            "cookie_wall",
            "Bevor Sie zu Videoportal weitergehen</p><p>Wir verwenden Cookies und Daten.",
        ),
        ("cookie_wall", "We use cookies to improve your experience. You can change your settings."),
        (
            "cookie_wall",
            "Mit der Nutzung erklären Sie sich mit dem Einsatz von Cookies einverstanden.",
        ),
        ("needs_javascript", "Bitte JavaScript aktivieren"),
        ("needs_javascript", "We're sorry but lernapp doesn't work properly without JavaScript."),
        ("needs_javascript", "In Ihrem Browser ist JavaScript deaktiviert. So fehlen Funktionen."),
        ("login_page", "Bitte melden Sie sich an, um den Kurs zu sehen. Noch kein Konto bei uns?"),
        ("login_page", "Anmeldename</p><p>Kennwort</p><p>Kennwort vergessen? Zugang als Gast"),
        ("bot_check", "Just a moment... Enable JavaScript and cookies to continue browsing here."),
        (
            "error_page",
            "Die Seite wurde nicht gefunden. Vielleicht hilft Ihnen unsere Suche weiter.",
        ),
        (
            "error_page",
            "Hoppla! Diese Seite gibt es leider nicht mehr. Hier geht es zur Startseite.",
        ),
        ("error_page", "Fehler 404</p><p>Unter dieser Adresse liegt nichts. Prüfen Sie den Link."),
        ("error_page", "Wegen Wartungsarbeiten ist das Portal offline. Versuchen Sie es später."),
        ("error_page", "Warning: Undefined variable $kurs in /var/www/lernen/index.php on line 12"),
    ],
)
@pytest.mark.parametrize("extractor", ["auto", "goose3"])
def test_junk_is_never_content(outcome, text, extractor):
    page = read(html(text), extractor)

    assert page.text == ""
    assert page.outcome == outcome or (extractor, page.outcome) == ("goose3", "no_text")


@pytest.mark.parametrize(
    "text",
    [
        "Cookies sind kleine Dateien, die eine Website speichert. Mit Tracking sammeln Anbieter "
        "Daten für Werbung. Was bedeutet „Wir verwenden Cookies“, und wann darfst du ablehnen?",
        "Der Fehler 404 heißt „Seite nicht gefunden“. Der Server meldet ihn, wenn ein Link "
        "veraltet ist. Gestalte eine eigene Fehlerseite.",
        "JavaScript läuft im Browser. Im Kurs lernst du, mit JavaScript Formulare zu prüfen.",
        "Ein sicheres Passwort schützt dein Konto. Nutze für jede Anmeldung ein anderes Passwort.",
        f"{ARTICLE} Bitte JavaScript aktivieren. Wir verwenden Cookies. Passwort vergessen?",
    ],
)
def test_a_lesson_on_the_subject_or_with_a_notice_is_content(text):
    assert read(html(text)).text == text


def test_a_wall_stays_junk_when_goose3_drops_its_notice():
    rest = COOKIES.split(". ", 1)[1]
    wall = f"<body><article><h2>Wir verwenden Cookies</h2><div><p>{rest}</p><p>Also: {rest}</p>"

    assert read(wall, "goose3").outcome == "ok"
    assert read(wall).outcome == "cookie_wall"


def test_a_page_without_text_keeps_its_summary():
    shell = f"<html><head>{DESCRIBED}</head><body><noscript>Bitte JavaScript aktivieren</noscript>"
    links = "Über uns Presse Urheberrecht Kontakt Werben Entwickler Impressum Neue Funktionen"
    video = html(links, head=f'{DESCRIBED}<meta property="og:type" content="video.other">')
    menu = html(head=DESCRIBED).replace("Start", links)

    for page in map(read, (shell, video, menu)):
        assert (page.text, page.summary) == ("", SUMMARY)


def test_a_video_is_unread_however_much_text_stands_around_it():
    page = read(html(ARTICLE, head='<meta property="og:type" content="video.other">'))
    assert (page.outcome, page.text) == ("no_text", ARTICLE)


@pytest.mark.parametrize(
    "obstacle", ["<div>" * 300, f"<img src='{'a' * 11_000_000}'>"], ids=["deep", "huge"]
)
def test_a_page_that_the_parser_leaves_halfway_is_not_ok(obstacle):
    page = read(f"<html><body><p>{ARTICLE}</p>{obstacle}<p>{SUMMARY}</p>")
    assert (page.outcome, page.text) == ("extraction_failed", ARTICLE)


def test_text_after_the_end_tags_is_read():
    assert SUMMARY in read(f"<html><body><p>{ARTICLE}</p></body></html><p>{SUMMARY}</p>").text


def test_the_summary_of_an_error_page_is_not_that_of_the_material():
    assert read(html("Diese Seite wurde leider nicht gefunden.", head=DESCRIBED)).summary == ""


@pytest.mark.parametrize(
    ("actual", "header", "meta"),
    [
        ("utf-8", "iso-8859-1", "iso-8859-1"),
        ("utf-8-sig", None, None),
        ("cp1252", "utf-8", "utf-8"),
        ("cp1252", "iso-8859-1", None),
        ("cp1252", "no-such-charset", None),
        ("cp1252", None, None),
        ("utf-16", "utf-16", None),
        ("mac-roman", None, "macintosh"),
    ],
)
def test_a_wrong_or_missing_charset_gives_the_right_text(actual, header, meta):
    body = html(ARTICLE, head=f'<meta charset="{meta}">' if meta else "").encode(actual)
    assert extract(body, "text/html", header, "auto").text == ARTICLE


def test_a_stray_byte_does_not_spoil_utf8():
    body = html(ARTICLE).encode().replace(b"Start", b"Men\xfc")
    assert extract(body, "text/html", "utf-8", "auto").text == ARTICLE


@pytest.mark.parametrize("media_type", ["application/pdf", "application/octet-stream", "text/html"])
def test_a_pdf_is_read_whatever_it_is_called(media_type):
    body = pdf(
        "Arbeitsblatt",
        "Beschreibe in eigenen Worten, wie grüne Pflanzen mit dem",
        "Licht der Sonne aus Wasser und Luft ihren Trauben-",
        "zucker herstellen.",
    )
    page = extract(body, media_type, None, "auto")

    assert page.source == "pdf"
    assert page.text == (
        "Arbeitsblatt\nBeschreibe in eigenen Worten, wie grüne Pflanzen mit dem Licht der Sonne "
        "aus Wasser und Luft ihren Traubenzucker herstellen."
    )


@pytest.mark.parametrize(("picture", "outcome"), [(100, "no_text"), (20, "ok")])
def test_a_scanned_page_among_others_shows_and_a_logo_does_not(picture, outcome):
    body = io.BytesIO()
    with pypdfium2.PdfDocument(pdf(ARTICLE[:63])) as document:
        image = pypdfium2.PdfImage.new(document)
        image.set_bitmap(pypdfium2.PdfBitmap.new_native(8, 8, pypdfium2.raw.FPDFBitmap_Gray))
        image.set_matrix(pypdfium2.PdfMatrix().scale(picture, picture))
        second = document.new_page(100, 100)
        second.insert_obj(image)
        second.gen_content()
        document.save(body)
    page = extract(body.getvalue(), "application/pdf", None, "auto")

    assert (page.outcome, page.text) == (outcome, ARTICLE[:63])


@pytest.mark.parametrize(
    ("body", "media_type", "outcome"),
    [
        (pdf(ARTICLE)[:150], "application/pdf", "broken_pdf"),
        (b"", "application/pdf", "broken_pdf"),
        (pdf(), "application/pdf", "no_text"),
        (html("Datei nicht gefunden.").encode(), "application/pdf", "error_page"),
        (b"PK\x03\x04" + bytes(99), "application/octet-stream", "unsupported_type"),
        (bytes(range(256)) * 9, "text/plain", "unsupported_type"),
        (bytes(range(256)) * 9, "text/html", "unsupported_type"),
        (b"", "text/html", "no_text"),
        (ARTICLE.encode(), "text/plain", "ok"),
        (f"<p>{ARTICLE}</p>".encode(), "text/html", "ok"),
    ],
)
def test_odd_documents(body, media_type, outcome):
    assert extract(body, media_type, None, "auto").outcome == outcome


def test_real_pages(shared_data):
    folder = shared_data / "pages"
    expected = [json.loads(line) for line in (folder / "expected.jsonl").read_bytes().splitlines()]
    bodies = (gzip.decompress((folder / page["file"]).read_bytes()) for page in expected)

    assert f1(expected, [extract(body, "text/html", None, "auto").text for body in bodies]) >= 0.93
