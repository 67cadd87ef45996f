"""Simulated inputs for the benchmarks. Each function writes `rows` rows to `path`."""

import gzip
import json
import shutil
from pathlib import Path

import duckdb

# `u`, `v` and `w` are uniform on (0, 1) and fixed by the row's number, `i`.
STATED = "(10 + floor(u * 11)) / 20"
CONTINUOUS = "1 / (1 + exp(-4 - 2.5 * ln(u / (1 - u))))"
ID = "'row-' || i AS id,"
TEXT = "'What is ' || i || '?' AS input, repeat('Some words. ', 1 + i % 30) AS output,"
LONG_TEXT = "repeat('A long answer, \"quoted\". ', 80) AS answer,"
PARAGRAPHS = "repeat(repeat('A long answer, \"quoted\". ', 10) || chr(10), 8) AS answer,"
MANY_COLUMNS = "".join(f"hash(i, {at}) % 100000 AS x{at}," for at in range(40))
SENTENCES = (
    "The patient reports {} days of fever, which may be viral.",
    "A rate of 4.{}% is quoted in the filing.",
    "Section {} probably applies, though the wording is unclear.",
    "I am not sure that the {} earlier results agree.",
    "So it is almost certainly option {}.",
)


def predictions(path, rows, confidence=STATED, judges=4, leading=ID, shown="p", labelled="true"):
    """`leading` gives the first columns, and `shown` how the confidence `p` is written."""
    columns = f"""{leading} 'judge-' || hash(i) % {judges} AS judge_id, {shown} AS confidence,
        if({labelled}, v < 0.9 * p, NULL) AS correct"""
    _write(path, f"SELECT {columns} FROM (SELECT *, {confidence} AS p FROM ({_numbers(rows)}))")


def scores(path, rows, rounding="round", judges=1, leading="i AS id,", labelled="true"):
    noise = "0.4 + 0.5 * ln(v / (1 - v))"
    columns = f"""{leading} 'judge-' || hash(i) % {judges} AS judge_id,
        ['law', 'medicine', 'finance', 'code', 'chat'][1 + i % 5] AS category,
        {rounding}(greatest(1, least(5, worth + {noise}))) AS judge_score,
        if({labelled}, worth, NULL) AS human_score"""
    _write(
        path, f"SELECT {columns} FROM (SELECT *, ceil(5 * u)::INT AS worth FROM ({_numbers(rows)}))"
    )


def answers(path, rows):
    _write(path, f"SELECT {ID} {TEXT} ceil(5 * u)::INT AS human_score FROM ({_numbers(rows)})")


def traces(path, rows, steps=3):
    def text(row):
        return "\n\n".join(SENTENCES[(row + at) % 5].format(row + at) for at in range(steps))

    path.write_text("".join(json.dumps({"trace": text(row)}) + "\n" for row in range(rows)))


def _numbers(rows):
    uniform = (f"(hash(i || '{name}')::DOUBLE + 0.5) / 2 ** 64 AS {name}" for name in "uvw")
    return f"SELECT i, {', '.join(uniform)} FROM range({rows}) AS numbers(i)"


def _write(path: Path, query: str) -> None:
    if path.suffix == ".xlsx":
        duckdb.sql(query).df().to_excel(path, index=False)
    elif path.suffix == ".gz":
        _write(plain := path.with_suffix(""), query)
        with plain.open("rb") as source, gzip.open(path, "wb", compresslevel=1) as target:
            shutil.copyfileobj(source, target)
    else:
        duckdb.sql(f"COPY ({query}) TO '{path}' {'(ARRAY true)' if path.suffix == '.json' else ''}")
