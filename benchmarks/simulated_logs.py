"""Simulated logs for the benchmarks, written once into benchmarks/data/."""

from pathlib import Path

import duckdb

FOLDER = Path(__file__).parent / "data"

# `u` and `v` are uniform on (0, 1) and fixed by the row's number.
STATED = "(10 + floor(u * 11)) / 20"
CONTINUOUS = "1 / (1 + exp(-4 - 2.5 * ln(u / (1 - u))))"


def log(
    name: str,
    rows: int,
    *,
    confidence: str = STATED,
    judges: int = 4,
    leading: str = "'row-' || i AS id,",
    shown: str = "p",
) -> Path:
    """`leading` gives the first columns, and `shown` how the confidence `p` is written."""
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        uniform = "(hash(i || '{}')::DOUBLE + 0.5) / 2 ** 64"
        partial = path.with_stem("partial")
        duckdb.sql(f"""COPY (
            SELECT {leading} 'judge-' || hash(i) % {judges} AS judge_id, {shown} AS confidence,
                v < 0.9 * p AS correct
            FROM (SELECT *, {confidence} AS p FROM (
                SELECT i, {uniform.format("u")} AS u, {uniform.format("v")} AS v
                FROM range({rows}) AS numbers(i)))
        ) TO '{partial}'""")
        partial.rename(path)
    return path
