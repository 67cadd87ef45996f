"""Long logs take short cuts, which must not change the report."""

import numpy as np
import polars as pl
import pytest
from logs import figures
from sklearn.metrics import roc_auc_score

import calibrant
from calibrant.inputs import json_records, passes, scan

N = 250_000


def frame(*, continuous):
    rng = np.random.default_rng(0)
    p = 1 / (1 + np.exp(-rng.normal(4, 4, N))) if continuous else rng.integers(10, 21, N) / 20
    return pl.DataFrame(
        {
            "id": np.arange(N),
            "judge": rng.choice(["a", "b"], N),
            "confidence": p,
            "correct": rng.random(N) < 0.9 * p,
        }
    )


def late(column, value, rows=3000):
    return pl.when(pl.col("id") > N - rows).then(value).otherwise(pl.col(column)).alias(column)


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows,
        lambda rows: rows.drop("id"),
        lambda rows: rows.sort("judge").drop("id"),
        lambda rows: rows.with_columns(pl.col("confidence") * 100),
        lambda rows: rows.with_columns(late("id", pl.lit(7))),
        lambda rows: rows.with_columns(
            late("judge", pl.lit("c")), late("confidence", pl.lit(60.0))
        ),
        lambda rows: rows.with_columns(late("confidence", pl.lit(None))),
    ],
)
def test_a_trial_and_a_parallel_scan(continuous, change, monkeypatch):
    change(frame(continuous=continuous)).write_csv("log.csv")
    quick = calibrant.audit("log.csv")
    monkeypatch.setattr(passes, "LONG_LOG", 10 * N)
    plain = calibrant.audit("log.csv")
    assert figures(quick) == figures(plain)
    assert quick.data_quality_issues == plain.data_quality_issues
    for found, expected in zip(quick.groups, plain.groups, strict=True):
        assert [row.id or row.place for row in found.most_confidently_wrong] == [
            row.id or row.place for row in expected.most_confidently_wrong
        ]


def test_exact_until_the_grid_is_needed(monkeypatch):
    rows = frame(continuous=True).drop("judge")
    exact = calibrant.audit(rows)
    assert exact.auroc.value == pytest.approx(
        roc_auc_score(rows["correct"], rows["confidence"]), abs=1e-12
    )
    assert "precision" not in exact.reading

    monkeypatch.setattr(scan, "EXACT_ROWS", 1000)
    gridded = calibrant.audit(rows)
    assert "precision" in gridded.reading
    assert [bin_.count for bin_ in gridded.bins] == [bin_.count for bin_ in exact.bins]
    assert gridded.ece.value == pytest.approx(exact.ece.value, abs=1e-4)
    assert gridded.auroc.value == pytest.approx(exact.auroc.value, abs=1e-4)


@pytest.mark.parametrize(
    "item", [pl.col("id") // 2, late("id", pl.lit(7), N // 20), late("id", pl.lit(8), N // 20)]
)
def test_repeats_show_in_a_sample_of_items(item, monkeypatch):
    monkeypatch.setattr(scan, "_ALL_ITEMS_ROWS", N // 2)
    rows = frame(continuous=False).drop("judge")
    assert calibrant.audit(rows).effective_n == N
    assert calibrant.audit(rows.with_columns(item_id=item)).effective_n <= N / 2


def test_a_version_that_starts_at_the_end_of_a_long_json_log(monkeypatch):
    monkeypatch.setattr(json_records, "_SEARCHED_BYTES", 2_000_000)
    lines = frame(continuous=False).drop("judge").write_ndjson()
    with open("log.jsonl", "w") as file:  # noqa: PTH123
        file.write(lines + '{"confidence": 0.9, "correct": false, "prompt_version": "v2"}\n')
    assert [group.n for group in calibrant.audit("log.jsonl").groups] == [1, N]
