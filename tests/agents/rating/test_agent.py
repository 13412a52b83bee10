from agents.rating.agent import open_stage
from neutrality.settings import Settings
from schemas.incoming import Deletion
from streams.cluster import Cluster
from streams.records import Output, Record
from streams.stage import KeepForReplay
from streams.topics import Topic
from tests.agents.rating.helpers import TEXT, lesson


async def handle(event):
    async with open_stage(Settings(), Cluster(Settings())) as stage:
        record = Record(stage.topic, 0, 0, 0, None, event.model_dump_json().encode())
        return await stage.handle(stage.decode(record))


async def test_a_rated_object_keeps_its_version(server):
    [(topic, rated)] = await handle(lesson(version=(5, 7)))
    assert (topic, rated.version, rated.texts["description"].overall) == (Topic.RATED, (5, 7), 4)


async def test_a_refused_text_is_passed_on_and_kept_for_replay(server):
    output, replay = await handle(lesson(full_text=f"{TEXT} #bad:refusal"))
    assert [text.status for text in output.event.texts.values()] == ["rated", "refused"]
    assert replay == KeepForReplay(
        "full_text refused: the model refused: Dabei kann ich nicht helfen."
    )


async def test_a_failed_part_makes_a_dead_letter_on_the_first_try_only(server):
    text = f"#L1 {TEXT * 100} #bad:cut_off"
    _, replay = await handle(lesson(text))
    assert replay == KeepForReplay(
        "description failed: no usable reply in 3 tries: the reply was cut off"
    )
    [(_, rated)] = await handle(lesson(text, retry=1))
    assert (rated.retry, rated.texts["description"].unrated_part) == (1, "failed")


async def test_a_deletion_passes_through(server):
    assert await handle(Deletion(id="gone")) == [Output(Topic.RATED, Deletion(id="gone"))]
