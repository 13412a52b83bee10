import json

from tests.support.command import neutrality
from tests.support.copies import embeddings_server, words
from tests.support.evaluation import score


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def groups_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_groups_come_with_their_evidence_and_a_bad_row_stops_nothing():
    rows = lines(
        {"id": "a", "title": "Eins", "full_text": f"<p>{words(0, 102)}</p>"},
        {"id": "b", "title": "Zwei", "full_text": f"{words(0, 50)} nicht {words(50, 102)}"},
        {"text": "ohne id"},
        score("c", 4, text=words(30, 132)),
        {"id": "gone", "full_text": words(0, 102)},
        {"id": "gone", "deleted": True},
    )
    result = neutrality("group", "-", stdin=rows)
    first, second = groups_of(result)
    assert (result.returncode, "line 3: no id" in result.stderr) == (1, True)
    assert (first["representative"], first["members"]) == ("a", ["a", "b"])
    assert first["criterion"] == {"vectors": "lexical", "threshold": 0.8}
    (near,), (disputed,) = first["evidence"], second["disputed"]
    assert (near["similarity"], near["only_here"], near["negation"]) == (0.98, ["nicht"], True)
    assert (disputed["id"], disputed["compared_with"], disputed["similarity"]) == ("c", "a", 0.7)


def test_embeddings_do_not_chain_and_a_server_that_refuses_is_one_sentence():
    rows = lines(*({"id": str(n), "text": f"{n}°"} for n in (30, 0, 60)))
    with embeddings_server() as server:
        flags = "--embeddings-url", server.url, "--embeddings-model", "m", "--threshold", 0.8
        result = neutrality("group", "-", *flags, stdin=rows, NEUTRALITY_EMBEDDINGS_KEY="key")
        assert [each["members"] for each in groups_of(result)] == [["30", "0"], ["60"]]
        assert server.keys == {"Bearer key"}
        server.outage = 404
        result = neutrality("group", "-", *flags, stdin=rows)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "answered 404" in result.stderr


def test_labelled_pairs_are_tuned_on_one_half_and_reported_on_the_other():
    rows = ["text_a;text_b;score"]
    for start in range(0, 8000, 1000):
        for shift, given in ((30, "4,5"), (50, "1")):
            texts = words(start, start + 102), words(start + shift, start + shift + 102)
            rows.append(";".join([*texts, given]))
    result = neutrality("group", "-", "--json", stdin="\n".join([*rows, "eins;zwei;"]))
    (report,) = groups_of(result)
    assert "line 18: the pair has neither a label nor a score" in result.stderr
    assert (report["threshold"], report["held_back"]["pairs"]) == (0.6, 8)
    assert report["held_back"]["recall"]["value"] == report["held_back"]["precision"]["value"] == 1
    assert report["held_back_at_present"]["precision"]["reason"] == "no pair was merged"


def test_a_table_of_pairs_without_a_column_is_one_sentence():
    result = neutrality("group", "-", stdin="text_a;zweiter Text;score\neins;zwei;1\ndrei;vier;5")
    assert result.returncode == 1
    assert "standard input has: text_a, zweiter_text, score." in result.stderr
    assert "line 2" not in result.stderr
