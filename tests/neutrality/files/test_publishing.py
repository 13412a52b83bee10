from streams.topics import MAX_INPUT_BYTES, Topic
from tests.support.command import neutrality
from tests.support.edu_sharing import node
from tests.support.kafka import events
from tests.support.saved_files import as_jsonl


async def test_a_mixed_file_is_sent_in_order_and_its_bad_rows_are_named(cluster, saved):
    versions = [{"id": "a", "description": f"Fassung {n}"} for n in range(300)]
    rows = [
        {"id": "large", "full_text": "x" * MAX_INPUT_BYTES},
        {"id": "a", "score": 6},
        {"id": "a", "score": "4", "editor": "E", "note": "privat"},
        node("n"),
        *versions,
        {"id": "a", "deleted": True},
    ]
    done = neutrality("publish", saved(as_jsonl(rows)))

    assert done.returncode == 1
    assert sorted(done.stderr.splitlines()) == [
        "Error: 2 problems (see above). All other rows were processed.",
        "Sent 303: deletions 1, editorial scores 1, learning objects 301.",
        "rows, line 1: 4,000,029 bytes are over the limit of 4,000,000",
        "rows, line 2: score: '6' is not a score from 0 to 5",
    ]
    objects = await events(cluster, Topic.LEARNING_OBJECTS)
    assert [each for each in objects if each["id"] == "a"] == [*versions, rows[-1]]
    assert len(objects) == 302
    assert "Erika" not in str(objects)
    assert await events(cluster, Topic.EDITORIAL_SCORES) == [{"id": "a", "score": 4, "editor": "E"}]


async def test_a_score_list_with_links_never_replaces_the_objects(cluster, saved):
    path = saved("id,title,url,editorial_score,rated_at\n101.0,T,U,4,31.12.2025")
    refused, named = neutrality("publish", path), neutrality("publish", path, "--as", "scores")

    assert (refused.returncode, named.returncode) == (1, 0)
    assert "--as scores" in refused.stderr
    assert await events(cluster, Topic.LEARNING_OBJECTS) == []
    assert await events(cluster, Topic.EDITORIAL_SCORES) == [
        {"id": "101", "score": 4, "rated_at": "2025-12-31"}
    ]


async def test_a_bad_field_reaches_kafka_by_name(cluster, saved):
    done = neutrality("publish", saved("id,description,modified_at,score\na,D,gestern,7"))

    (sent,) = await events(cluster, Topic.LEARNING_OBJECTS)
    assert set(sent.pop("bad_fields")) == {"modified_at", "editorial_score"}
    assert (done.returncode, sent) == (1, {"id": "a", "description": "D"})
