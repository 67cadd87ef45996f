import json
from pathlib import Path

import numpy as np
import pytest
from logs import records, simulated, write, write_csv

import calibrant
from calibrant import CalibrantError


def against(before, after, **options):
    calibrant.audit(before, save_baseline="baseline.json")
    return calibrant.audit(after, baseline="baseline.json", **options)


def table(n, **options):
    return dict(zip(("confidence", "correct"), simulated(n, **options), strict=True))


def test_a_regression_fails_a_run_that_would_pass_alone():
    report = against(records(20_000), records(20_000, gap=0.04, seed=1))
    assert (report.groups[0].verdict, report.verdict) == ("pass", "fail")
    assert report.summary.startswith("Regression: ECE rose")
    assert 'name="against the baseline"' in report.render("junit")
    assert (
        against(records(20_000), records(20_000, gap=0.04, seed=1), max_regression=0.05).verdict
        == "pass"
    )


def test_an_improvement_is_no_regression():
    assert against(records(5000, gap=0.1), records(5000, seed=1)).verdict == "pass"


def test_figures_are_those_of_the_two_audits():
    before, after = records(700), records(900, gap=0.1, seed=1)
    figures = against(before, after).comparison.groups[0].figures
    for side, report in (("before", calibrant.audit(before)), ("after", calibrant.audit(after))):
        expected = [report.ece.value, report.accuracy, report.mean_confidence, report.brier.score]
        assert [getattr(f, side) for f in figures.values()] == pytest.approx(
            [*expected, report.auroc.value]
        )


def test_pairing_by_id_agrees_with_a_paired_test():
    before = records(2000)
    after = [
        row | {"correct": row["correct"] and index % 25 > 0} for index, row in enumerate(before)
    ]
    [paired] = against(before, after[::-1]).comparison.groups
    [unpaired] = against(before, [row | {"id": row["id"] + "x"} for row in after]).comparison.groups
    differences = [b["correct"] - a["correct"] for a, b in zip(before, after, strict=True)]
    change = paired.figures["accuracy"].change
    assert change.high - change.value == pytest.approx(
        1.96 * np.std(differences) / 2000**0.5, rel=0.03
    )
    assert (paired.paired_rows, unpaired.paired_rows) == (2000, 0)
    assert "accuracy" in paired.regressions
    assert not unpaired.regressions


EASY, HARD = table(8000), table(8000, seed=1, values=(0.5, 0.6, 0.7, 0.9))
IDS = {"id": np.arange(8000)}


@pytest.mark.parametrize(
    ("before", "after", "verdict", "phrase"),
    [
        (
            IDS,
            {"id": np.arange(8000, 16_000)},
            "pass",
            "Harder traffic, not a regression: accuracy fell",
        ),
        ({}, {}, "inconclusive", "cannot be told from a worse judge"),
        (IDS, IDS, "fail", "Regression: accuracy fell"),
        (IDS, {"id": np.arange(4000, 12_000)}, "fail", "Regression"),
        (IDS, IDS | {"correct": [None, *HARD["correct"][1:].tolist()]}, "fail", "Regression"),
        ({}, {"model_version": ["2"] * 8000}, "fail", "Regression"),
    ],
)
def test_when_lower_accuracy_is_put_down_to_traffic(before, after, verdict, phrase):
    report = against(EASY | before, HARD | after)
    assert (report.verdict, phrase in str(report)) == (verdict, True)


def test_repeats_are_paired_by_item():
    before = [row | {"item_id": at // 3} for at, row in enumerate(records(3000))]
    after = [row | {"correct": row["correct"] and at % 25 > 0} for at, row in enumerate(before)]
    assert "accuracy" in against(before, after).comparison.groups[0].regressions
    assert against(before, before).comparison.groups[0].figures["accuracy"].change.high < 0.005


def test_different_slices_are_not_compared():
    calibrant.audit(records(3000, topic="x"), by="topic", save_baseline="b.json")
    report = calibrant.audit(records(3000, topic="y"), by="topic", baseline="b.json", gate=True)
    assert (report.verdict, report.comparison.groups) == ("inconclusive", ())


def test_harder_traffic_is_told_from_a_worse_judge():
    [harder] = against(EASY, HARD).comparison.groups
    assert (harder.spread_changed, harder.accuracy_changed, harder.regressions) == (True, False, ())

    [worse] = against(table(8000), table(8000, seed=1, gap=0.1)).comparison.groups
    assert (worse.spread_changed, worse.accuracy_changed) == (False, True)
    assert worse.accuracy_at_same_confidence.low < -0.1 < worse.accuracy_at_same_confidence.high


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        ({}, ()),
        ({"model_version": "2"}, ("judge_version", "data")),
        ({"judge": "b"}, ("judge_version", "data")),
        ({"prompt_version": "2"}, ("prompt_version", "data")),
    ],
)
def test_what_changed(change, changed):
    setup = {"judge": "a", "model_version": "1", "prompt_version": "1"}
    report = against(records(**setup), records(**setup | change))
    assert report.comparison.changed == changed
    assert ("must be set again" in str(report)) == ("judge_version" in changed)


def test_a_fleet_is_matched_judge_by_judge():
    before = (
        records(3000, judge="a", model_version=1) + records(3000, judge="b") + records(judge="gone")
    )
    after = (
        records(3000, model="B")
        + records(3000, model="a", model_version=2)
        + records(3000, model="new")
    )
    report = against(before, after, gate=True)
    assert [g.baseline_key["judge"] for g in report.comparison.groups] == ["a", "b"]
    assert report.verdict == "inconclusive"
    assert "no labelled rows now: gone" in report.summary
    assert "not compared: new" in " ".join(report.reasons)


def test_a_baseline_file_holds_no_text_and_does_not_depend_on_row_order():
    rows = [row | {"id": f"patient {row['id']}", "note": "Jane Doe"} for row in records()]
    calibrant.audit(rows, save_baseline="a.json")
    calibrant.audit(rows[::-1], save_baseline="b.json")
    text = Path("a.json").read_text()
    assert "patient" not in text
    assert "Jane" not in text
    assert json.loads(text)["groups"] == json.loads(Path("b.json").read_text())["groups"]


def test_continuous_confidences_are_kept_small_and_ece_exact():
    rng = np.random.default_rng(0)
    log = {"confidence": (p := rng.beta(5, 1, 50_000)), "correct": rng.random(50_000) < p**2}
    report = against(log, log)
    figures = report.comparison.groups[0].figures
    assert Path("baseline.json").stat().st_size < 150_000
    assert figures["ece"].before == pytest.approx(report.ece.value, abs=1e-12)
    assert figures["auroc"].before == pytest.approx(report.auroc.value, abs=1e-4)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: "[]",
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"right": [', '"right": [1, '),
        lambda text: text.replace('"confidence": [0.5', '"confidence": [NaN'),
        lambda text: text.replace('"packed_rows": "', '"packed_rows": "!'),
    ],
)
def test_a_damaged_baseline_never_passes(damage):
    calibrant.audit(records(3000), save_baseline="b.json")
    write("b.json", damage(Path("b.json").read_text()))
    assert calibrant.audit(records(3000), baseline="b.json", gate=True).verdict == "inconclusive"
    with pytest.raises(CalibrantError, match=r"b\.json"):
        calibrant.audit(records(3000), baseline="b.json")


def test_baselines_in_the_store(store):
    first = calibrant.audit(write_csv("week1.csv", records(3000, judge="a")), store=store)
    calibrant.audit(write_csv("other.csv", records(3000, judge="z")), store=store)
    calibrant.runs(store).pin(first.run_id, "launch")
    week2 = write_csv("week2.csv", records(3000, judge="a", seed=1))
    for reference in (first.run_id, "launch", "previous"):
        report = calibrant.audit(week2, store=store, baseline=reference, record=False)
        assert report.comparison.baseline == f"run {first.run_id}"


def test_running_again_never_clears_a_gate(command):
    gate = ("audit", "log.csv", "--gate", "--baseline", "previous")
    write_csv("log.csv", records(20_000))
    assert [command(*gate).status for _ in range(2)] == [3, 3]
    command("audit", "log.csv")
    assert command(*gate).status == 0
    write_csv("log.csv", records(20_000, gap=0.04, seed=1))
    command("audit", "log.csv")
    assert command(*gate).status == 1
    assert command("audit", "log.csv", "--gate").status == 0
    assert command(*gate).status == 1


def test_a_gate_that_fails_keeps_its_baseline(command):
    calibrant.audit(records(3000), save_baseline="b.json")
    gate = ("audit", write_csv("log.csv", records(3000, gap=0.2)), "--gate", "--max-ece", "0.3")
    gate += ("--baseline", "b.json")
    assert [command(*gate, "--save-baseline", "b.json").status for _ in range(2)] == [1, 1]
    assert command(*gate, "-o", "b.json").status == 2


@pytest.mark.parametrize("by", [(), ("file",)])
def test_stability_across_files(by):
    for seed in range(3):
        write_csv(f"{seed}.csv", records(2000, seed=seed, judge="a"))
    [steady] = calibrant.audit("*.csv", by=by).stability
    expected = [calibrant.audit(f"{seed}.csv").ece.value for seed in range(3)]
    assert [repeat.ece for repeat in steady.repeats] == pytest.approx(expected)
    assert steady.standard_deviation == pytest.approx(np.std(expected, ddof=1))
    assert (steady.key, steady.is_stable) == ({"judge": "a"}, True)

    write_csv("3.csv", records(2000, gap=0.2, judge="a"))
    assert "varies beyond noise; worst is 3.csv" in str(calibrant.audit("*.csv", by=by))


def test_stability_across_seeds_that_follow_one_another_in_a_long_log():
    [found] = calibrant.audit(table(300_000) | {"seed": np.arange(300_000) // 100_000}).stability
    assert [repeat.n for repeat in found.repeats] == [100_000] * 3


def test_stability_across_seeds():
    rows = [row | {"seed": seed} for seed in (7, 8) for row in records(300, seed=seed)]
    [found] = calibrant.audit(rows).stability
    assert (found.across, [(r.name, r.n) for r in found.repeats]) == (
        "seed",
        [("7", 300), ("8", 300)],
    )
    assert calibrant.audit([row | {"seed": at} for at, row in enumerate(rows)]).stability == ()
