import json
import re

from streams.topics import Topic
from tests.support.evaluation import deletion, editorial, score
from tests.support.kafka import events
from tests.support.web import open_site

OBJECTS, SCORES = "/api/learning-objects", "/api/editorial-scores"
JSON = {"Content-Type": "application/json"}
NODE = {
    "ref": {"id": "node-1"},
    "createdBy": {"lastName": "Geheim"},
    "properties": {"cclom:title": ["Wahlen"], "cm:creator": ["geheim"]},
}


async def test_objects_and_scores_reach_kafka(kafka_site, cluster):
    http = kafka_site.http
    batch = [
        {"id": "a/b", "title": "Größen", "own": "geheim"},
        NODE,
        {"id": "a/b", "deleted": True},
    ]
    reply = await http.post(OBJECTS, json=batch)
    assert reply.status_code == 202
    assert reply.json() == {"accepted": 3, "ids": ["a/b", "node-1", "a/b"]}
    sent = sorted(await events(cluster, Topic.LEARNING_OBJECTS), key=lambda each: each["id"])
    assert [each.get("title") or each["deleted"] for each in sent] == ["Größen", True, "Wahlen"]
    assert "geheim" not in json.dumps(sent).lower()

    assert (await http.post(SCORES, json={"id": 7, "score": "4"})).json()["ids"] == ["7"]
    [given] = await events(cluster, Topic.EDITORIAL_SCORES)
    assert (given["id"], given["score"], given["origin"]) == ("7", 4, "direct")

    kafka_site.backend.publish_seconds = 0
    reply = await http.post(SCORES, json={"id": "a", "score": 4})
    assert reply.status_code == 504
    assert "Kafka did not answer" in reply.json()["detail"]


async def test_a_bad_request_gets_a_4xx_with_its_cause_and_nothing_is_sent(site):
    """The site has no publisher, so anything that got through would fail."""

    async def endless():
        while True:
            yield b" " * 1_000_000

    def body(data):
        return json.dumps(data).encode()

    for path, content, status, cause in [
        (OBJECTS, b"{", 400, "not UTF-8 JSON"),
        (OBJECTS, b"", 400, "not UTF-8 JSON"),
        (OBJECTS, '{"id": "ä"}'.encode("latin-1"), 400, "not UTF-8 JSON"),
        (OBJECTS, b'{"id": "\\ud800"}', 400, "not UTF-8 JSON"),
        (OBJECTS, b"[" * 100_000, 400, "recursion limit"),
        (OBJECTS, b"[]", 422, "the array is empty"),
        (OBJECTS, b"4", 422, "must be a JSON object"),
        (OBJECTS, body([{"id": "a"}, {"title": "x"}]), 422, "item 1: id: Field required"),
        (OBJECTS, body([{}] * 25), 422, "item 9: id: Field required; and 15 more"),
        (SCORES, body({"id": "a", "score": 6}), 422, "'6' is not a score from 0 to 5"),
        (OBJECTS, body([{"id": "a"}] * 1001), 413, "1,001 items are over the limit of 1,000"),
        (OBJECTS, body({"id": "a", "full_text": "x" * 4_000_000}), 413, "limit of 4,000,000"),
        (OBJECTS, b" " * 16_000_001, 413, "limit of 16,000,000 bytes"),
        (OBJECTS, endless(), 413, "limit of 16,000,000 bytes"),
        ("/api/nothing", b"{}", 404, "no such page"),
        ("/api/scores", b"{}", 405, "Method Not Allowed"),
    ]:
        reply = await site.http.post(path, content=content, headers=JSON)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    reply = await site.http.post(OBJECTS, data={"id": "a"})
    assert reply.status_code == 415
    assert "application/json" in reply.json()["detail"]


async def test_a_score_is_found_by_any_id(site):
    ids = ["..", "https://x.example/a b?c=ü#d%2F+"]
    await site.add(*(score(id, 4) for id in [*ids, "gone"]), deletion("gone", 2))
    for id in ids:
        found = (await site.http.get("/api/scores", params={"id": id})).json()
        assert (found["id"], found["level"], found["rater"]) == (id, 4, "model-a")
    assert (await site.http.get("/api/scores?id=gone")).status_code == 404
    assert "id: Field required" in (await site.http.get("/api/scores")).json()["detail"]
    site.backend.has_caught_up = lambda: False
    assert (await site.http.get("/api/scores?id=gone")).headers["Retry-After"] == "5"


async def test_a_wrong_optional_field_is_named_and_the_object_goes_on(kafka_site, cluster):
    sent = {"id": "a", "description": "Text", "editorial_score": 4.5, "modified_at": "2026-11-05"}
    reply = await kafka_site.http.post(OBJECTS, json=sent)
    assert reply.status_code == 202
    assert reply.json()["warnings"] == ["item 0: editorial_score: '4.5' is not a score from 0 to 5"]
    [found] = await events(cluster, Topic.LEARNING_OBJECTS)
    assert (found["modified_at"], list(found["bad_fields"])) == ("2026-11-05", ["editorial_score"])


async def test_a_platform_learns_what_its_editors_decided(site):
    await site.add(score("a", 1), editorial("a", 2, comment="Einseitig."), deletion("gone", 2))
    found = (await site.http.get("/api/verdict?id=a")).json()
    assert (found["level"], found["complete"], found["alert"]) == (1, True, "closed")
    assert (found["editorial_score"], found["comment"]) == (2, "Einseitig.")
    assert (await site.http.get("/api/scores?id=a")).json()["editorial_score"] == 2
    for id in ("gone", "unknown"):
        assert (await site.http.get("/api/verdict", params={"id": id})).status_code == 404


async def test_changes_come_in_pages_and_a_cursor_outlasts_the_store(site, tmp_path):
    async def changes(site, after):
        page = (await site.http.get("/api/verdicts", params={"after": after, "limit": 2})).json()
        return [(each["id"], each["status"]) for each in page["verdicts"]], page["next"]

    await site.add(*(score(id, 4) for id in "abc"))
    first, cursor = await changes(site, "")
    second, cursor = await changes(site, cursor)
    assert first + second == [(id, "scored") for id in "abc"]
    await site.add(score("c", 4))  # a repeat is no change
    assert await changes(site, cursor) == ([], cursor)
    await site.add(deletion("a", 2))
    assert (await changes(site, cursor))[0] == [("a", "deleted")]
    assert (await site.http.get("/api/verdicts?after=x")).status_code == 422

    async with open_site(data_dir=tmp_path / "rebuilt") as rebuilt:
        await rebuilt.add(score("b", 1))
        assert (await changes(rebuilt, cursor))[0] == [("b", "scored")]


async def test_the_api_describes_itself_without_other_hosts(site):
    reply = await site.http.get("/openapi.json")
    document = reply.json()
    operations = {"/metrics", "/healthz", "/readyz"}
    answers = {"/api/scores", "/api/verdict", "/api/verdicts"}
    assert set(document["paths"]) == {OBJECTS, SCORES, *answers, *operations}
    named = set(re.findall(r'"\$ref":"(.*?)"', reply.text))
    assert named <= {f"#/components/schemas/{name}" for name in document["components"]["schemas"]}
    page = await site.page("/docs")
    assert all(path in page for path in document["paths"])
    assert "full_text" in page
    assert not re.search(r'(src|href)="(https?:)?//', page)
