import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scores import conala, passes, responses, scored
from scripted import card

import calibrant


def group(report, judge):
    return next(g for g in report.groups if g.key["judge_id"].endswith(judge))


def test_the_published_figures(real_logs):
    folder = real_logs.parent / "scores"
    direct = calibrant.inflation(folder / "conala_direct.jsonl")
    reasoned = calibrant.inflation(
        folder / "conala_reasoned.jsonl", baseline=folder / "conala_direct.jsonl"
    )
    dialogue = calibrant.inflation(folder / "dialogue_ratings.jsonl")
    judges = (
        group(direct, "no_step_no_ref"),
        group(reasoned, "with_step_no_ref"),
        dialogue.groups[0],
    )
    assert [[round(x, 4) for x in (g.bias.value, g.mae, g.spearman)] for g in judges] == [
        [0.7373, 1.0224, 0.6343],
        [0.0960, 0.7456, 0.6606],
        [0.7892, 0.9596, 0.0870],
    ]
    assert (round(judges[0].share_inflated, 4), round(dialogue.rmse, 6)) == (0.5504, 1.201643)
    assert [g.verdict for g in judges] == ["fail"] * 3
    assert [g.correction.advice for g in judges] == ["correct", "leave_alone", "no_signal"]
    assert [c.category for c in judges[1].categories if c.beyond_limit] == ["codex"]
    assert [reason[:19] for reason in judges[1].reasons] == ["On category 'codex'"]
    assert "no signal" in dialogue.reasons[0]
    assert dialogue.crowding[0].alarm
    change = reasoned.comparison.groups[0]
    assert (change.improved, change.paired_rows, change.baseline_key) == (True, 2272, judges[0].key)


def test_100_labels_on_real_scores_with_their_items(real_logs):
    frame = conala(real_logs, "reasoned", "with_step_no_ref")
    truth, kept = frame.human_score.mean(), frame.sample(100, random_state=0).index
    found = calibrant.inflation(frame.assign(human_score=frame.human_score.loc[kept]))
    assert (found.n, found.unlabelled, found.sampling) == (100, 2172, "random")
    assert found.corrected_mean.low < truth < found.corrected_mean.high


@pytest.mark.parametrize(
    ("frame", "verdict", "reason"),
    [
        (scored(300), "pass", "is within the limit of 0.2"),
        (scored(300, 0.6), "fail", "Bias of +0.4"),
        (scored(300, -0.6), "fail", "Bias of -0."),
        (scored(49, noise=0), "inconclusive", "a verdict takes 50"),
        (scored(49, 2), "inconclusive", "a verdict takes 50"),
        (scored(2000).assign(judge_score=3), "fail", "no signal"),
        (scored(300, noise=0, item_id=np.arange(300) % 10), "inconclusive", "10 independent items"),
        (passes(600, 0.03, 0.03), "pass", "false-pass rate"),
        (passes(600, 0.3, 0.3), "fail", "false-pass rate"),
        (passes(600, 0, 0, truth=0.98), "inconclusive", "rate takes 20"),
        (passes(900, 0.02, 0.02, truth=0.95), "pass", "false-pass rate"),
        (passes(900, 1, 0, truth=0.96), "fail", "no signal"),
    ],
)
def test_verdicts(frame, verdict, reason):
    report = calibrant.inflation(frame)
    assert report.verdict == verdict
    assert reason in " ".join(report.reasons)


def test_errors_that_cancel_between_categories_fail_by_name():
    frame = pd.concat([scored(300, 0.7, category="Law"), scored(300, -0.7, seed=1, category="med")])
    frame.iloc[:50, -1] = " law"
    report = calibrant.inflation(frame)
    assert (report.verdict, abs(report.bias.value) < 0.1) == ("fail", True)
    assert [(c.category, c.n, c.beyond_limit) for c in report.categories] == [
        ("Law", 300, True),
        ("med", 300, True),
    ]


def test_judges_and_dimensions_are_never_pooled():
    one, other = scored(300, 0.7, judge="a"), scored(300, -0.7, judge="b")
    assert [g.verdict for g in calibrant.inflation(pd.concat([one, other])).groups] == ["fail"] * 2
    wide = scored(300).assign(judge_score_tone=one.judge_score, human_tone=one.human_score)
    long = pd.concat(
        [scored(300, dimension="overall"), one.drop(columns="judge").assign(dimension="tone")]
    )
    for frame in (wide, long):
        found = [(g.key, g.verdict) for g in calibrant.inflation(frame).groups]
        assert found == [({"dimension": "overall"}, "pass"), ({"dimension": "tone"}, "fail")]


@pytest.mark.parametrize("name", ["scored.jsonl", "scored.csv"])
def test_a_judges_rows_are_read_unchanged(name):
    rows = [row | {"human_score": 4, "human_score_accuracy": 2} for row in responses(60)]
    calibrant.judge([*rows, {"input": "Q"}], model=lambda prompt: card(4), output=name)
    report = calibrant.inflation(name)
    found = [(g.key["dimension"], g.n, g.unusable, g.bias.value) for g in report.groups]
    assert (report.scale, found) == ("1-5", [("accuracy", 60, 1, 2), ("overall", 60, 1, 0)])


@pytest.mark.parametrize(
    ("low", "high", "strays", "scale"),
    [
        (1, 5, [99], "1-5"),
        (1, 5, [0], "1-5"),
        (1, 5, [0] * 8, "1-5"),
        (1, 5, [10, 10, 7, -1], "1-5"),
        (0, 4, [99, 100], "0-4"),
        (1, 4, [], "1-4"),
        (0, 5, [], "0-5"),
        (1, 10, [99], "1-10"),
        (0, 10, [], "0-10"),
        (0, 100, [999], "0-100"),
        (0, 1, [2], "pass/fail"),
        (1, 4, [5], "1-4"),
        (0, 20, [99], None),
        (2, 5, [], None),
        (1, 20, [], None),
        (3, 5, [99], None),
    ],
)
def test_the_scale_is_inferred_only_where_it_is_filled(low, high, strays, scale):
    frame = scored(300, low=low, high=high)
    frame.loc[: len(strays) - 1, "judge_score"] = strays
    if scale is None:
        with pytest.raises(calibrant.CalibrantError, match="--scale"):
            calibrant.inflation(frame)
        return
    report = calibrant.inflation(frame)
    assert (report.scale, [float(i.value) for i in report.data_quality_issues]) == (scale, strays)


def test_scores_as_people_type_them():
    frame = scored(120, id=range(120))
    frame.loc[0, "human_score"], frame.loc[1, "human_score"] = 2.5, None
    typed = frame.astype({"judge_score": object, "human_score": object})
    typed.loc[0, "human_score"], typed.loc[1, "human_score"] = "2,5", "N/A"
    typed.loc[2, "human_score"] = f"{frame.human_score[2]:.0f} / 5"
    typed.columns = ["Judge Score", "TRUE_SCORE", "ID"]
    Path("typed.csv").write_text(
        f"Scores\n\n{typed.sample(frac=1, random_state=0).to_csv(sep=';', index=False)};;\n"
    )
    ours, clean = calibrant.inflation("typed.csv"), calibrant.inflation(frame)
    assert (ours.n, ours.unlabelled, ours.data_quality_issues) == (119, 1, ())
    assert ours.correction.corrected.mae == pytest.approx(clean.correction.corrected.mae)

    words = passes(100, 0.1, 0.1)
    spelt = words.assign(
        judge_score=words.judge_score.map({1: "PASS", 0: "Fail"}),
        human_score=words.human_score == 1,
    )
    assert calibrant.inflation(spelt).false_pass_rate == calibrant.inflation(words).false_pass_rate


def test_unusable_rows_are_listed_and_block_a_pass():
    lines = [json.dumps(row) for row in scored(200).to_dict("records")]
    lines[:12] = ['{"human_score": 1}'] * 9 + [
        "{broken",
        '{"judge_score": "yes"}',
        '{"judge_score": 3, "human_score": "inf"}',
    ]
    Path("log.jsonl").write_text("\n".join(lines))
    report = calibrant.inflation("log.jsonl")
    assert (report.verdict, report.unusable_rows, report.n) == ("inconclusive", 12, 188)
    assert [(i.line, i.value) for i in report.data_quality_issues[-3:]] == [
        (10, None),
        (11, "yes"),
        (12, "inf"),
    ]


def test_labels_that_are_no_random_sample_cannot_pass_unexplained():
    frame = scored(3000)
    frame.loc[frame.judge_score == 5, "human_score"] = 3
    frame.loc[frame.judge_score == 5, "human_score"] = None
    assert calibrant.inflation(frame).sampling == "unknown"
    assert {calibrant.inflation(frame, sampling=s).verdict for s in ("auto", "by-judge-score")} == {
        "inconclusive"
    }


def test_labels_apart_counts_and_a_window():
    frame = scored(300, 0.3, id=range(300), date="2026-05-01")
    whole = calibrant.inflation(frame).bias
    apart = calibrant.inflation(
        frame.drop(columns="human_score"), labels=frame[["id", "human_score"]][::-1]
    )
    counted = calibrant.inflation(
        frame.value_counts(["judge_score", "human_score"]).reset_index(), count="count"
    )
    windowed = calibrant.inflation(
        pd.concat([scored(99, -2, date="2025-01-31"), frame]), since="2026-01-01"
    )
    for report in (apart, counted, windowed):
        assert (report.bias.low, report.bias.high) == pytest.approx((whole.low, whole.high))


@pytest.mark.parametrize("form", ["list", "columns", "rows"])
def test_several_peoples_scores_give_the_ceiling(form):
    frame = scored(100, id=range(100))
    other = frame.human_score.where(frame.index >= 25, frame.human_score % 5 + 1)
    frame = {
        "list": frame.assign(
            human_scores=list(map(list, zip(frame.human_score, other, strict=True)))
        ),
        "columns": frame.assign(rater_1=frame.human_score, rater_2=other),
        "rows": pd.concat([frame.assign(rater="a"), frame.assign(rater="b", human_score=other)]),
    }[form]
    people = calibrant.inflation(frame).people
    assert (people.rows, people.exact) == (100, pytest.approx(0.75))


def test_a_judge_that_crowds_the_middle_raises_the_alarm():
    frame = scored(300)
    frame.loc[:200, "judge_score"] = 3
    assert [(c.where, c.alarm) for c in calibrant.inflation(frame).crowding] == [
        ("top", False),
        ("middle", True),
    ]


def test_a_correction_is_saved_and_applied(command):
    frames = [scored(400, 0.9, noise=0.3, judge="high"), scored(400, judge="fair")]
    pd.concat([*frames, scored(400, judge="blind").assign(judge_score=4)]).to_csv(
        "log.csv", index=False
    )
    Path("new.csv").write_text(
        "judge,judge_score,note\nHigh,3,=1+1\nfair,3,\nblind,3,\nother,3,\nhigh,9,\n"
    )
    command("inflation", "log.csv", "--save-correction", "map.json")
    result = command("inflation", "new.csv", "--apply", "map.json", "-o", "out.csv")
    out, saved = pd.read_csv("out.csv"), calibrant.load_correction("map.json")
    assert list(out.corrected_score.fillna(0)) == [pytest.approx(2, abs=0.2), 3, 0, 0, 0]
    assert (out.note[0], "With no corrected score: 3." in result.err) == ("'=1+1", True)
    assert saved.correct(3, judge="high") == pytest.approx(out.corrected_score[0], abs=1e-4)
    with pytest.raises(calibrant.CalibrantError, match="Say which"):
        saved.correct(3)


def test_a_regression_fails_even_within_the_limit(store):
    before, after = (scored(1500, noise=noise, id=range(1500), judge="j") for noise in (0.3, 0.8))
    assert (
        calibrant.inflation(before, store=store, gate=True, baseline="previous").verdict
        == "inconclusive"
    )
    calibrant.inflation(before, store=store, save_baseline="baseline.json")
    for baseline in ("previous", "baseline.json"):
        report = calibrant.inflation(after, store=store, gate=True, baseline=baseline)
        [change] = report.comparison.groups
        assert (report.verdict, report.groups[0].verdict) == ("fail", "pass")
        assert (change.paired_rows, "mae" in change.regressions) == (1500, True)
    assert calibrant.runs(store).show(report.run_id) == report
    assert calibrant.runs(store).trend(kind="inflation")[-1].group.bias == report.bias.value


def test_long_logs_are_compared_on_the_same_sample_of_items(monkeypatch):
    monkeypatch.setattr("calibrant.inputs.score_grouping.SAMPLED_ROWS", 500)
    monkeypatch.setattr("calibrant.inputs.score_scan.LONG_LOG", 100)
    frame = scored(4000, id=range(4000))
    calibrant.inflation(frame, save_baseline="baseline.json")
    [change] = calibrant.inflation(frame[:3000], baseline="baseline.json").comparison.groups
    assert 300 < change.paired_rows < 450


def test_every_format_and_no_rows_text_in_those_that_get_posted(command):
    scored(100, 1, output="SECRET <b>", input=range(100), category="a").to_csv(
        "log.csv", index=False
    )
    shown = {
        f: command("inflation", "log.csv", "--format", f).out
        for f in ("text", "html", "markdown", "junit", "json")
    }
    assert [f for f, text in shown.items() if "SECRET" in text] == ["text", "html", "json"]
    assert ("<b>" in shown["html"], shown["html"].count("<svg")) == (False, 3)
    assert command("inflation", "log.csv", "--gate").status == 1
    assert len(calibrant.inflation("log.csv").plot().axes) == 3


def test_it_is_a_check(command):
    scored(600, id=range(600)).to_csv("log.csv", index=False)
    Path("calibrant.toml").write_text(
        '[checks.j]\nkind = "inflation"\ndata = "log.csv"\nscale = "1-5"\nbaseline = "b.json"'
    )
    assert [command("check", *more).status for more in ([], ["--set-baseline"], [])] == [3, 0, 0]
    scored(600, 0.6, id=range(600)).to_csv("log.csv", index=False)
    result = command("check")
    assert (result.status, "bias +0.4" in result.out) == (1, True)
    Path("calibrant.toml").write_text('[checks.j]\ndata = "log.csv"\nmax_bias = 0.1')
    assert 'kind = "inflation"' in command("check").err


@pytest.mark.parametrize("per_item", [1, 4])
def test_merging_a_long_logs_rows_changes_no_figure(monkeypatch, per_item):
    rows = np.arange(2000)
    frame = scored(2000, 0.3, id=rows, item_id=rows // per_item, category=rows % 3)
    frame["output"], frame["human_score"] = (
        ["x" * (n % 50) for n in rows],
        frame.human_score.where(rows % 7 > 1),
    )

    def figures():
        found = calibrant.inflation(frame).to_dict()["groups"][0]
        # Items are hashed another way, and so fall into other folds.
        found |= dict.fromkeys(["worst_rows", *(["correction", "signal"] if per_item > 1 else [])])
        return json.loads(json.dumps(found), parse_float=lambda text: round(float(text), 8))

    apart = figures()
    monkeypatch.setattr("calibrant.inputs.score_scan.LONG_LOG", 100)
    assert figures() == apart


@pytest.mark.parametrize("words", [(False, True), ("fail", "pass"), ("No", "Yes")])
def test_on_0_to_1_words_for_pass_and_fail_are_its_ends(words):
    judged = [at % 20 / 19 for at in range(400)]
    passed = [int(score > 0.6) for score in judged]
    as_numbers = calibrant.inflation(judged, passed)
    as_words = calibrant.inflation(judged, [words[each] for each in passed])
    assert as_words.scale == "0-1"
    assert as_words.groups == as_numbers.groups


def test_among_grades_from_0_to_1_a_judges_failed_is_no_zero():
    human = [at % 91 / 100 for at in range(364)]
    judged = [score + 0.08 if at % 10 else "failed" for at, score in enumerate(human)]
    report = calibrant.inflation(judged, human, scale="0-1")
    assert (report.verdict, len(report.data_quality_issues)) == ("fail", 37)


def test_a_long_logs_worst_rows_name_their_own_file(tmp_path, monkeypatch):
    monkeypatch.setattr("calibrant.inputs.score_scan.LONG_LOG", 10)
    for name, last in (("a", 5), ("b", 1)):
        rows = [f"{name}{at},{1 + at % 5},{1 + at % 5}" for at in range(60)] + [f"{name},5,{last}"]
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,judge_score,human_score", *rows]))
    [worst] = calibrant.inflation(str(tmp_path / "*.csv")).groups[0].worst_rows
    assert (worst.id, worst.file) == ("b", str(tmp_path / "b.csv"))


@pytest.mark.parametrize("trial_rows", [100, 10**6], ids=["unmerged", "merged"])
def test_a_long_log_of_continuous_scores_has_the_figures_of_a_short_one(monkeypatch, trial_rows):
    rng = np.random.default_rng(0)
    human = rng.integers(1, 6, 3000).astype(float)
    rows = {
        "id": np.arange(3000),
        "judge_score": (human + rng.normal(0.3, 0.6, 3000)).clip(0.99, 5),
        "human_score": np.where(rng.random(3000) < 0.5, human, np.nan),
    }
    short = calibrant.inflation(rows, scale="1-5")
    monkeypatch.setattr("calibrant.inputs.score_scan.LONG_LOG", 10)
    monkeypatch.setattr("calibrant.inputs.score_scan._TRIAL_ROWS", trial_rows)
    long = calibrant.inflation(rows, scale="1-5")

    def figures(report):
        means = (report.bias.low, report.corrected_mean.high, report.correction.corrected.mae)
        return report.n, report.unusable, report.spearman, report.distributions.shift, *means

    assert figures(long) == pytest.approx(figures(short))
