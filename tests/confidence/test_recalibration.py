import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from logs import exactly, records, simulated, write, write_csv, write_jsonl

import calibrant
from calibrant import CalibrantError

CELLS = (0.99, 1000, 960), (0.9, 1000, 820), (0.7, 1000, 400)


@pytest.fixture
def saved():
    confidence, correct = exactly(*CELLS)
    calibrant.recalibrate(
        {"confidence": confidence, "correct": correct, "judge": ["a"] * 3000}
    ).map.save("map.json")
    return calibrant.load_map("map.json")


def test_a_saved_map_corrects_and_routes(saved):
    assert [saved.calibrate(p) for p in (0.99, 0.9, 0.7)] == pytest.approx(
        [0.96, 0.82, 0.4], abs=0.01
    )
    assert [saved.route(p) for p in (1, 0.99, 0.9, 0.7)] == [
        "accept",
        "accept",
        "review",
        "escalate",
    ]
    assert saved.route(0.99, "A") == saved.route(0.99, model="a") == "accept"
    assert saved.route(np.array([0.99, 0.7, np.nan])).tolist() == ["accept", "escalate", "escalate"]
    assert saved.calibrate([0.9, None])[0] == saved.calibrate(0.9)
    assert pickle.loads(pickle.dumps(saved)).groups == saved.groups
    assert Path("map.json").stat().st_size < 1000


@pytest.mark.parametrize(
    "value", [math.nan, math.inf, 1.01, 99, -0.1, None, True, "0.99", np.float32("nan")]
)
def test_what_is_no_confidence_is_never_accepted(saved, value):
    assert saved.route(value) == "escalate"
    assert math.isnan(saved.calibrate(value))


def test_an_unknown_judge_or_version_is_never_accepted():
    rows = [row for v in "12" for row in records(2000, judge="a", model_version=v)]
    saved = calibrant.recalibrate(rows).map
    assert saved.route(0.99, "a", model_version=1) == "accept"
    for key in (
        {},
        {"judge": "a"},
        {"judge": "b", "model_version": 1},
        {"judge": "a", "model_version": 3},
    ):
        assert saved.route(0.99, **key) == "escalate"
        assert math.isnan(saved.calibrate(0.99, **key))
    with pytest.raises(CalibrantError, match="jugde"):
        saved.route(0.99, jugde="a")
    assert calibrant.recalibrate(records(2000)).map.route(0.99, "stranger") == "escalate"


def test_a_missing_judge_and_a_masked_value_are_never_accepted(saved):
    assert saved.route(0.99, None) == "escalate"
    assert saved.route(np.ma.array([0.99, 0.99], mask=[0, 1])).tolist() == ["accept", "escalate"]
    new = write("new.csv", "judge,model,confidence\n,a,0.99\n")
    assert calibrant.apply_map(saved, new, "out.csv").routes["accept"] == 0


def test_the_map_keeps_its_column():
    confidence, correct = exactly(*CELLS)
    saved = calibrant.recalibrate({"token": confidence, "correct": correct}, confidence="token").map
    new = write("new.csv", "confidence,token\n0.99,0.7\n")
    assert calibrant.apply_map(saved, new, "out.csv").routes["escalate"] == 1


def test_a_gate_that_does_not_pass_writes_no_map(command):
    assert (
        command("recalibrate", write_csv("log.csv", records()), "--gate", "-o", "m.json").status
        == 3
    )
    assert not Path("m.json").exists()


def test_the_map_keeps_the_scale_of_its_log():
    confidence, correct = exactly((5, 1000, 960), (4, 1000, 600), (1, 200, 20))
    saved = calibrant.recalibrate(confidence, correct, scale="1-5").map
    assert [saved.route(rating) for rating in (5, 4, 1, 0.99)] == ["accept", *["escalate"] * 3]
    calibrant.apply_map(saved, write("new.csv", "confidence\n1\n1\n"), "out.csv")
    assert pd.read_csv("out.csv").route.tolist() == ["escalate"] * 2


def test_a_calibrated_model_is_left_alone():
    reports = [calibrant.recalibrate(*simulated(1000, seed=seed)) for seed in range(10)]
    assert [report.groups[0].fitted.map.method for report in reports].count("identity") >= 9


def test_too_few_rows_fit_nothing():
    report = calibrant.recalibrate(*simulated(40, gap=0.4))
    assert (report.verdict, report.map.calibrate(0.9), report.map.route(0.99)) == (
        "inconclusive",
        0.9,
        "review",
    )


def test_thresholds_are_the_audit_s_whatever_the_fit():
    log = simulated(1500, gap=0.04)
    assert calibrant.recalibrate(*log).groups[0].thresholds == calibrant.audit(*log).thresholds


def test_repeats_of_an_item_stay_on_one_side_of_each_split():
    """Each item has a confidence of its own, so a leak would let a map learn the outcomes."""
    rng = np.random.default_rng(0)
    items = {
        "item_id": np.arange(120),
        "confidence": rng.uniform(0.5, 1, 120),
        "correct": rng.random(120) < 0.5,
    }
    held_out = (
        calibrant.recalibrate({name: np.tile(v, 50) for name, v in items.items()})
        .groups[0]
        .held_out
    )
    assert held_out.rows == 60
    assert held_out.brier_after > 0.25


def test_aggregated_shuffled_and_plain_rows_give_one_map():
    confidence, correct = exactly(*CELLS)
    tally = [dict(zip(("confidence", "n", "n_correct"), cell, strict=True)) for cell in CELLS]
    expected = calibrant.recalibrate(confidence, correct).groups
    assert calibrant.recalibrate(confidence[::-1], correct[::-1]).groups == expected
    assert calibrant.recalibrate(tally, count="n").groups == expected


def test_labels_only_at_low_confidence_accept_nothing():
    confidence, correct = simulated(9000)
    report = calibrant.recalibrate(
        confidence, np.where(confidence < 0.95, correct, np.nan), risk="low"
    )
    assert (report.verdict, report.map.route(0.99)) == ("inconclusive", "review")


@pytest.mark.parametrize(
    "damage",
    [
        lambda found: found.update(version=2),
        lambda found: found.update(groups=[]),
        lambda found: found["groups"][0].update(accept_threshold=-1),
        lambda found: found["groups"][0].update(accept_threshold=math.nan),
        lambda found: found["groups"][0].update(key=5),
        lambda found: found["groups"][0].pop("escalate_below"),
        lambda found: found["groups"][0]["map"].update(method="spline"),
        lambda found: found["groups"][0]["map"].update(
            method="isotonic", stated=[0.5], corrected=[2]
        ),
    ],
)
@pytest.mark.usefixtures("saved")
def test_a_damaged_map_is_refused(damage):
    found = json.loads(Path("map.json").read_text())
    damage(found)
    with pytest.raises(CalibrantError, match=r"map\.json"):
        calibrant.load_map(write("map.json", json.dumps(found)))


@pytest.mark.usefixtures("saved")
def test_a_service_loads_numpy_alone():
    script = "import sys, calibrant; calibrant.load_map('map.json').route(0.9); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in modules
    assert not {"scipy", "duckdb", "pydantic", "click"} & set(modules)


NEW = [
    {"id": "007", "model": "a", "confidence": "0.99", "note": 'two\nlines, "quoted"'},
    {"id": "8", "model": "a", "confidence": "90%", "note": "-3"},
    {"id": "9", "model": "b", "confidence": "0.99", "note": "é"},
    {"id": "10", "model": "a", "confidence": "NaN", "note": "x"},
]
READERS = {
    ".csv": lambda path: pl.read_csv(path, schema_overrides={"id": str, "confidence": str}),
    ".jsonl": pl.read_ndjson,
    ".parquet": pl.read_parquet,
}


@pytest.mark.parametrize(
    ("save", "suffix"),
    [
        (write_csv, ".csv"),
        (write_csv, ".jsonl"),
        (write_csv, ".parquet"),
        (write_jsonl, ".jsonl"),
        (lambda name, rows: write(name, json.dumps(rows, indent=2)), ".jsonl"),
    ],
)
def test_applying_keeps_every_row_and_column(saved, save, suffix):
    result = calibrant.apply_map("map.json", save("new", NEW), "out" + suffix)
    rows = READERS[suffix]("out" + suffix)
    assert rows.drop("calibrated_confidence", "route").to_dicts() == NEW
    assert rows["route"].to_list() == ["accept", "review", "escalate", "escalate"]
    assert rows["calibrated_confidence"].to_list() == [
        saved.calibrate(0.99),
        saved.calibrate(0.9),
        None,
        None,
    ]
    assert (result.unmapped_rows, "no group for b" in result.data_quality_issues[0].reason) == (
        2,
        True,
    )


def test_applying_keeps_the_order_of_a_long_file(saved):
    confidence = simulated(700_000)[0]
    pl.DataFrame({"at": np.arange(700_000), "judge": "a", "confidence": confidence}).write_csv(
        "new.csv"
    )
    calibrant.apply_map(saved, "new.csv", "out.parquet")
    rows = pl.read_parquet("out.parquet")
    assert (rows["at"].cast(int).to_numpy() == np.arange(700_000)).all()
    assert (rows["calibrated_confidence"].to_numpy() == saved.calibrate(confidence)).all()


def test_no_cell_becomes_a_formula(saved):
    calibrant.apply_map(
        saved,
        write("new.csv", "confidence,=a\n0.9,=1+1\n0.9,@SUM(A1)\n0.9,-1.5\n0.9,-ab\n"),
        "out.csv",
    )
    assert pd.read_csv("out.csv")["'=a"].tolist() == ["'=1+1", "'@SUM(A1)", "-1.5", "-ab"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("judge,confidence\na,0.9\na,0,9\n", "line 3"),
        ('{"confidence": 0.9}\n{"confi\n', "line 2"),
        ("judge,confidence\na,1\na,2\na,5\n", "another scale"),
        ("confidence,route\n0.9,A1\n", "already has a column 'route'"),
    ],
)
def test_applying_refuses_what_it_would_lose(saved, text, message):
    with pytest.raises(CalibrantError, match=message):
        calibrant.apply_map(saved, write("new", text), write("out.jsonl", "earlier"))
    assert Path("out.jsonl").read_text() == "earlier"


def test_the_command(command):
    log = write_csv("log.csv", records(4000, gap=0.2))
    assert (
        "takes held-out ECE from 0.2" in command("recalibrate", log, "-o", "map.json", "--gate").out
    )
    applied = command("recalibrate", log, "--apply", "map.json")
    assert applied.out.startswith("id,confidence,correct,calibrated_confidence,route\n")
    assert command("recalibrate", log, "--apply", "map.json", "-o", "out.csv").status == 0
    assert calibrant.audit("out.csv", confidence="calibrated_confidence").verdict == "pass"
    for refused in (["-o", log], ["-o", "map.json"], ["--risk", "high"]):
        assert command("recalibrate", log, "--apply", "map.json", *refused).status == 2
