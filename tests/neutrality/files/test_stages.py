import json
import subprocess

from tests.support.command import COMMAND, neutrality
from tests.support.model_server import ModelServer
from tests.support.saved_files import WAYS, as_jsonl

TEXT = "Das Arbeitsblatt erklärt die Photosynthese und enthält drei Aufgaben mit Lösungen."


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_enrich_piped_into_rate_gives_what_rate_alone_gives(saved):
    rows = [
        {"id": str(n), "description": TEXT, "editorial_score": n, "Klasse": "7b"} for n in range(6)
    ]
    path = saved(WAYS["csv from German Excel"](rows))
    enriched = neutrality("enrich", path, "--keep", "klasse")
    piped = neutrality("rate", "-", "--keep", "klasse", stdin=enriched.stdout)
    direct = neutrality("rate", path, "--keep", "klasse")

    assert (piped.returncode, lines(piped)) == (0, lines(direct))
    assert [(s["id"], s["editorial_score"], s["level"], s["klasse"]) for s in lines(direct)] == [
        (str(n), n, 4, "7b") for n in range(6)
    ]
    assert "Rater: builtin@" in direct.stderr
    assert direct.stderr.endswith("Rated 6: scored 6.\n")


def test_rate_keeps_what_enrichment_found(saved):
    found = {"fetch": "ok", "text_source": "pdf", "quality": {"full_text": {"chars": 9999}}}
    rows = [
        {"id": "a", "url": "u", "full_text": TEXT, "description": ""} | found,
        {"id": "b", "url": "u", "description": TEXT, "fetch": "ok", "text_source": "none"},
    ]
    first, second = lines(neutrality("rate", saved(as_jsonl(rows))))
    assert (first["fetch"], first["text_source"]) == ("ok", "pdf")
    assert first["quality"]["full_text"]["chars"] == 9999
    assert second["fetch"] == "ok"  # enriched again, it would be `disabled`


def test_bad_rows_and_failed_texts_are_named_and_fail_the_command(saved):
    rows = [
        {"id": "a", "description": f"{TEXT} #L2", "full_text": f"{TEXT} #bad:cut_off"},
        {"description": TEXT},
        {"id": "c", "description": TEXT},
    ]
    with ModelServer() as server:
        done = neutrality("rate", saved(as_jsonl(rows)), OPENAI_BASE_URL=server.url)
    assert [(score["id"], score["level"] <= 2) for score in lines(done)] == [("a", 1), ("c", 0)]
    assert "rows, line 1: the full_text could not be rated" in done.stderr
    assert "rows, line 2: no id among description" in done.stderr
    assert done.returncode == 1


def test_a_rule_that_needs_answers_is_refused_with_the_built_in_rater(saved):
    done = neutrality("rate", saved(as_jsonl([{"id": "a", "text": TEXT}])), "--rule", "study")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: The rule study needs the 24 answers")


def test_rows_stream_and_a_closed_pipe_ends_the_command_quietly():
    row = as_jsonl([{"id": "a", "description": TEXT}]).encode()
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "enrich", "-"], bufsize=0, **pipes) as process:
        process.stdin.write(row)
        assert json.loads(process.stdout.readline())["id"] == "a"
        process.stdout.close()
        process.stdin.write(row)
        assert (process.wait(), process.stderr.read()) == (141, b"")


def test_a_bad_field_is_reported_and_survives_the_pipe(saved):
    rows = [{"id": "a", "description": TEXT, "full_text": ["x"], "modified_at": "gestern"}]
    path = saved(as_jsonl(rows))
    enriched = neutrality("enrich", path)
    piped, direct = neutrality("rate", "-", stdin=enriched.stdout), neutrality("rate", path)

    for done in (enriched, piped, direct):
        assert done.returncode == 1
        assert done.stderr.count("The row was still processed") == 2
        assert set(lines(done)[0]["bad_fields"]) == {"full_text", "modified_at"}
    assert lines(piped) == lines(direct)
    assert (lines(piped)[0]["level"], lines(piped)[0]["complete"]) == (4, False)
