from pathlib import Path

from prometheus_client import REGISTRY

from agents.enrichment.enricher import open_enricher
from agents.enrichment.settings import EnrichmentSettings
from schemas.enriched import MAX_TEXT_CHARS, FetchOutcome
from schemas.incoming import LearningObject
from streams.topics import MAX_RECORD_BYTES
from tests.support.sites import ARTICLE, html, pdf, reply

DESCRIPTION = "Ein Arbeitsblatt zur Fotosynthese für die siebte Klasse, mit Lösungen."


def fetches(outcome):
    return REGISTRY.get_sample_value("neutrality_fetches_total", {"outcome": outcome})


async def test_the_record_and_the_metrics_say_where_the_text_came_from(sites):
    site = await sites.serve(
        {
            "/page": reply(html(ARTICLE).encode("cp1252"), "text/html; charset=utf-8"),
            "/sheet": reply(pdf(ARTICLE[:63]), "application/pdf"),
            "/video": reply(html(head=f'<meta name="description" content="{ARTICLE[:63]}">')),
            "/deep": reply(html(ARTICLE, "<div>" * 300)),
            "/broken": reply(b"%PDF-1.7 and no more", "application/pdf"),
        }
    )
    expected = {
        "/page": ("ok", "page", ARTICLE),
        "/sheet": ("ok", "pdf", ARTICLE[:63]),
        "/video": ("no_text", "summary", ARTICLE[:63]),
        "/deep": ("extraction_failed", "page", ARTICLE),
        "/broken": ("broken_pdf", "none", ""),
        "/gone": ("not_found", "none", ""),
    }
    async with open_enricher(EnrichmentSettings(fetch_allow="127.0.0.1")) as enricher:
        for path, (outcome, source, text) in expected.items():
            before = fetches(outcome)
            sent = LearningObject(id="a", description=DESCRIPTION, url=site.origin + path)

            got = await enricher.enrich(sent)

            assert (got.fetch, got.text_source, got.full_text) == (outcome, source, text)
            assert got.description == DESCRIPTION
            assert got.quality.keys() == got.texts.keys()
            assert fetches(outcome) == before + 1


async def test_nothing_is_fetched_without_need_or_leave(sites):
    site = await sites.serve({"*": reply(html(ARTICLE))})
    for fetch, fields, outcome in [
        (True, {"url": site.origin, "full_text": ARTICLE}, "not_needed"),
        (True, {}, "no_url"),
        (False, {"url": site.origin, "full_text": "<p> </p>"}, "disabled"),
    ]:
        settings = EnrichmentSettings(fetch=fetch, fetch_allow="127.0.0.1")
        async with open_enricher(settings) as enricher:
            assert (await enricher.enrich(LearningObject(id="a", **fields))).fetch == outcome
    assert site.requests == []


async def test_a_given_text_is_cleaned_and_summed_up():
    sent = LearningObject(id="a", title="Licht &amp;\nLuft", full_text=f"<p>{ARTICLE}</p>")
    async with open_enricher(EnrichmentSettings(fetch=False)) as enricher:
        got = await enricher.enrich(sent)

    assert (got.title, got.full_text, got.text_source) == ("Licht & Luft", ARTICLE, "given")
    assert got.summary.startswith("Die Fotosynthese")
    assert got.keywords[0] == "Fotosynthese"


async def test_texts_too_large_for_a_record_are_cut(sites):
    text = ARTICLE * 25_000
    site = await sites.serve({"*": reply(text, "text/plain")})
    sent = LearningObject(id="a", description="🌱" * 900_000, url=site.origin)
    async with open_enricher(EnrichmentSettings(fetch_allow="127.0.0.1")) as enricher:
        got = await enricher.enrich(sent)

    assert got.full_text == text[:MAX_TEXT_CHARS]
    assert (got.quality["description"].chars, got.quality["full_text"].chars) == (
        900_000,
        len(text),
    )
    assert len(got.model_dump_json().encode()) < MAX_RECORD_BYTES < len(text)


def test_the_manual_explains_every_outcome():
    manual = (Path(__file__).parents[3] / "docs" / "enrichment.md").read_text("utf-8")
    assert [outcome for outcome in FetchOutcome if f"`{outcome}`" not in manual] == []
