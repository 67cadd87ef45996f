import json

import pytest
from logs import records, write_jsonl
from reviews import judge_that_adds, traced, worth
from scores import ONE_DIMENSION, responses, scored
from scripted import Fail, Say, card
from trace_judges import discerning, traces

import calibrant

ANCHORS, HERE = responses(50), ".calibrant"


def look(points=0, anchors=ANCHORS, store=HERE, rubric=ONE_DIMENSION, model=None, **options):
    model = model or judge_that_adds(points)
    return calibrant.drift(
        anchors, model=model, model_name="m", rubric=rubric, store=store, **options
    )


def test_an_alarm_stays_until_it_is_reset(store):
    verdicts = [look(points, store=store).verdict for points in (0, 0, 1, 0, 0)]
    assert verdicts == ["inconclusive", "pass", "fail", "fail", "fail"]
    assert calibrant.status(store)["m"].verdict == "fail"
    assert [look(store=store, reset=True).verdict, look(store=store).verdict] == ["pass"] * 2
    assert calibrant.status(store)["m"].verdict == "inconclusive"


def test_a_judge_that_inflates_from_the_start_is_not_reset_into_a_pass():
    assert "It inflates by" in look(1, reset=True).summary


def test_a_judge_that_repeats_itself_builds_no_evidence():
    look()
    slightly = judge_that_adds(1, lambda text: int(text.split()[1]) < 7)
    assert {look(model=slightly).verdict for _ in range(30)} == {"pass"}


def test_anchors_are_pinned_in_any_order_and_never_ones_in_the_prompt():
    look()
    example = {name: ANCHORS[0][name] for name in ("input", "output")} | {"correct_score": 1}
    report = look(anchors=ANCHORS[::-1], rubric=ONE_DIMENSION | {"examples": [example]})
    assert (report.verdict, report.usage.calls, report.watches[0].version_changed) == (
        "pass",
        49,
        True,
    )
    with pytest.raises(calibrant.CalibrantError, match="pinned"):
        look(anchors=ANCHORS[1:])


def test_a_look_with_gaps_neither_passes_nor_becomes_the_reference():
    verdicts = [
        look(model=model).verdict
        for model in (lambda prompt: "No.", None, None, lambda prompt: "No.")
    ]
    assert verdicts == ["inconclusive", "inconclusive", "pass", "inconclusive"]


def test_from_cron(command, server, hook, monkeypatch):
    url, received = hook
    monkeypatch.setenv("CALIBRANT_WEBHOOK", f"{url}/200")
    write_jsonl("anchors.jsonl", ANCHORS)

    def cron(points, version, *more):
        server.script = lambda seen: Say(card(min(5, worth(seen.output) + points)), version=version)
        return command(
            "drift", "anchors.jsonl", "--model", "openai/m", "--base-url", server.url, *more
        ).status

    assert [cron(0, "v1", "--reset"), cron(0, "v1"), cron(1, "v2")] == [0, 0, 1]
    assert len(server.requests) == 150
    [alert] = received
    assert "version changed from v1" in alert["text"]
    assert "Response" not in json.dumps(alert)
    server.script = lambda seen: Fail(401)
    assert (
        command("drift", "anchors.jsonl", "--model", "openai/m", "--base-url", server.url).status
        == 2
    )
    assert "could not be checked" in received[1]["text"]


def day(number, gap=0.0, rows=500):
    return [
        row | {"id": f"{number} {row['id']}"}
        for row in records(rows, gap=gap, seed=number, judge="j")
    ]


@pytest.mark.parametrize("form", ["daily", "cumulative", "same ids", "no ids"])
def test_calibration_that_moves_in_the_stored_runs(form):
    log, verdicts = [], []
    for number, gap in enumerate([0, 0, 0, 0, 0.2]):
        log = day(number, gap) + log * (form == "cumulative")
        if "ids" in form:
            log = [
                row | {"id": row["id"].split()[1]}
                if form == "same ids"
                else {n: v for n, v in row.items() if n != "id"}
                for row in log
            ]
        calibrant.audit(log, store=HERE)
        verdicts.append(calibrant.drift(store=HERE).verdict)
    assert verdicts == ["inconclusive", "pass", "pass", "pass", "fail"]


def test_a_row_that_is_in_several_runs_counts_once():
    def width():
        [watch] = calibrant.drift(store=HERE).watches
        return watch.verdict, watch.change.high - watch.change.value

    for log in (day(0), day(1, 0.04)):
        calibrant.audit(log, store=HERE)
    _, at_first = width()
    for _ in range(20):
        calibrant.audit(day(1, 0.04), store=HERE)
    verdict, now = width()
    assert (verdict, now > at_first) == ("pass", True)


def test_bias_and_trace_scores_in_the_stored_runs(store):
    for bias, sound in ((0, 5), (0.6, 4)):
        calibrant.inflation(
            scored(300, bias, seed=sound, judge="j", model_version=f"v{sound}"), store=store
        )
        traced(
            traces(40),
            lambda prompt, sound=sound: discerning(prompt, sound),
            store=store,
            fresh=True,
        )
    report = calibrant.drift(store=store)
    assert [(w.figure, w.verdict, w.version_changed) for w in report.watches] == [
        ("bias", "fail", True),
        ("mean score", "fail", False),
    ]
    assert calibrant.drift(store=store, judge_id="j", reset=True).verdict == "pass"
    assert calibrant.drift(store=store).verdict == "fail"


def test_an_empty_store_is_no_pass(command):
    assert command("drift").status == 3


def test_a_series_that_loses_its_comparison_does_not_pass():
    for high in (5, 10):
        calibrant.inflation(scored(300, high=high, judge="j"), store=HERE)
        calibrant.audit(day(high), store=HERE)
    assert calibrant.drift(store=HERE).verdict == "inconclusive"


@pytest.mark.parametrize("deleted", [1, 2])
def test_deleting_the_first_looks_at_anchors_does_not_move_the_reference(deleted):
    calibrant.runs(HERE).delete(*[look().run_id, look().run_id][:deleted])
    look()
    report = look()
    assert (report.verdict, "has been deleted" in report.summary) == ("inconclusive", True)
    assert [look(reset=True).verdict, look().verdict] == ["pass"] * 2


def test_deleting_the_first_stored_run_does_not_move_the_reference():
    def audited(week, accuracy):
        rows = [
            {"id": f"{week}-{at}", "judge": "j", "confidence": 0.9, "correct": at < accuracy * 2000}
            for at in range(2000)
        ]
        return calibrant.audit(rows, store=HERE).run_id

    first = audited(1, 0.93)
    calibrant.drift(store=HERE)
    audited(2, 0.87), audited(3, 0.87)
    calibrant.runs(HERE).delete(first)
    assert calibrant.drift(store=HERE).verdict == "inconclusive"
    assert calibrant.status(HERE)["j"].verdict != "pass"
    assert calibrant.drift(store=HERE, reset=True).verdict == "pass"
