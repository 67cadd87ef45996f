"""The Python functions, in process, beside their peers or floors: functions.py [TRACES.jsonl].

TRACES has real traces. All other inputs are simulated.
"""

import json
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import instant_judge
import numpy as np
import pandas as pd
import simulated_logs as logs
from judge_audit.metrics.calibration import ece_ci
from judge_audit.metrics.selective import certify_threshold, failure_auroc_ci
from measure import CALLS_HEADER, compare_calls
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import calibrant


def frame(write, rows, **shape):
    write(Path("frame.parquet"), rows, **shape)
    return pd.read_parquet("frame.parquet")


def three_figures(p, y):
    return calibration_curve(y, p, n_bins=10), brier_score_loss(y, p), roc_auc_score(y, p)


def with_intervals(p, y):
    return ece_ci(p, y), failure_auroc_ci(p, y), certify_threshold(p, y, 0.1)


def score_figures(ours, theirs):
    error = ours - theirs
    correlations = stats.pearsonr(ours, theirs), stats.spearmanr(ours, theirs)
    return error.mean(), abs(error).mean(), correlations


def on_arrays(rows, rounds):
    def compare(job, function, peers_name, peer, *columns):
        ours, theirs = partial(function, *columns), partial(peer, *columns)
        compare_calls(job, rows, ours, peers_name, theirs, rounds)

    for kind, confidence in (("stated", logs.STATED), ("continuous", logs.CONTINUOUS)):
        log = frame(logs.predictions, rows, confidence=confidence, judges=1)
        columns = log.confidence.to_numpy(), log.correct.to_numpy()
        compare(f"`audit`, {kind}", calibrant.audit, "scikit-learn", three_figures, *columns)
        fit = IsotonicRegression().fit
        compare(f"`recalibrate`, {kind}", calibrant.recalibrate, "one isotonic fit", fit, *columns)
    log = frame(logs.scores, rows)
    columns = log.judge_score.to_numpy(), log.human_score.to_numpy()
    compare("`inflation`", calibrant.inflation, "SciPy", score_figures, *columns)


def on_saved_maps():
    log = frame(logs.predictions, 10_000, judges=1)
    p, y = log.confidence.tolist(), log.correct.tolist()
    ours, theirs = partial(calibrant.audit, p, y), partial(with_intervals, p, y)
    compare_calls("`audit`, lists", len(p), ours, "kunko-judge-audit, with intervals", theirs, 1)

    calibrant.recalibrate(p, y).map.save("map.json")
    scores = frame(logs.scores, 10_000)
    inflated = calibrant.inflation(scores.assign(judge_score=(scores.judge_score + 1).clip(1, 5)))
    assert inflated.correction.advice == "correct"
    inflated.score_correction.save("correction.json")
    loaded, correction = (
        calibrant.load_map("map.json"),
        calibrant.load_correction("correction.json"),
    )
    predict = IsotonicRegression(out_of_bounds="clip").fit(p, y).predict
    many = np.random.default_rng(0).random(10_000_000)
    for job, function, values, rounds in (
        ("`route`", loaded.route, 0.93, 10_001),
        ("`calibrate`", loaded.calibrate, many, 3),
        ("`correct`", correction.correct, 1 + 4 * many, 3),
    ):
        ours, theirs = partial(function, values), partial(predict, np.atleast_1d(values))
        compare_calls(job, np.size(values), ours, "isotonic `predict`", theirs, rounds)
    for name, file in (("load_map", "map.json"), ("load_correction", "correction.json")):
        ours = partial(getattr(calibrant, name), file)
        compare_calls(f"`{name}`", 1, ours, "a bare read", partial(bare_read, file))


def bare_read(file):
    text = Path(file).read_text()
    return list(map(json.loads, text.splitlines() if file.endswith("l") else [text]))


def on_traces(real):
    for steps in (3, 300, 3000):
        logs.traces(Path("trace.jsonl"), 1, steps)
        ours, theirs = partial(calibrant.trace, "trace.jsonl"), partial(bare_read, "trace.jsonl")
        compare_calls(f"`trace`, {steps:,} steps", 1, ours, "a bare read", theirs)
    for file in real:
        ours, theirs = partial(calibrant.trace, file), partial(bare_read, file)
        compare_calls("`trace`, real traces", len(theirs()), ours, "a bare read", theirs)


def with_no_peer():
    logs.answers(Path("answers.csv"), 100)
    logs.predictions(Path("log.csv"), 100, judges=1)
    logs.scores(Path("scores.csv"), 100)
    Path("calibrant.toml").write_text('[checks.a]\ndata = "log.csv"')
    judged, report = {"model": instant_judge.scores, "store": "."}, calibrant.audit("log.csv")
    for job, call in {
        "`apply_map`": partial(calibrant.apply_map, "map.json", "log.csv", "out.csv"),
        "`apply_correction`": partial(
            calibrant.apply_correction, "correction.json", "scores.csv", "out.csv"
        ),
        "`judge`": partial(calibrant.judge, "answers.csv", fresh=True, **judged),
        "`align`": partial(calibrant.align, "answers.csv", fresh=True, **judged),
        "`drift`, anchors": partial(calibrant.drift, "answers.csv", **judged),
        "`check`": partial(calibrant.check, store="."),
        "`status`": partial(calibrant.status, "."),
        "`runs`, `list`": calibrant.runs(".").list,
        "`review`, `list`": calibrant.review(".").list,
        "a report as html": partial(report.render, "html"),
        "`plot`": report.plot,
    }.items():
        compare_calls(job, 100, call)


if __name__ == "__main__":
    traces = [str(Path(file).resolve()) for file in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        print(CALLS_HEADER)
        on_arrays(100, rounds=15)
        on_arrays(10_000_000, rounds=3)
        on_saved_maps()
        on_traces(traces)
        with_no_peer()
