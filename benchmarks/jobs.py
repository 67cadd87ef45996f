"""What `commands.py` times, and what each job stands beside. The inputs are simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness_logs
import simulated_logs as logs
from simulated_logs import CONTINUOUS, ID, LONG_TEXT, MANY_COLUMNS, PARAGRAPHS, TEXT

HERE, MILLION, SMALL = Path(__file__).parent.resolve(), 1_000_000, 100
JUDGE = f"--model python/{HERE}/instant_judge.py:"
FORMATS = ("text", "json", "markdown", "junit", "html")
_BASICS = "import click, sqlite3, json, dataclasses"
_NUMERICS = f"{_BASICS}, numpy, duckdb, scipy.special"
_PYDANTIC = f"{_NUMERICS}, asyncio; from pydantic import BaseModel"
BESIDE = {
    "pandas, scikit-learn": [HERE / "pandas_peer.py", "FILE"],
    "those, C reader": [HERE / "pandas_peer.py", "FILE", "c"],
    "pandas, SciPy": [HERE / "scipy_peer.py", "FILE"],
    "one isotonic fit": [HERE / "sklearn_peer.py", "FILE"],
    "pandas, to CSV": [HERE / "sklearn_peer.py", "FILE", "out.csv"],
    "a bare read": [HERE / "bare_read.py", "FILE"],
    "basics": ["-c", _BASICS],
    "numerics": ["-c", _NUMERICS],
    "with Jinja": ["-c", f"{_NUMERICS}, jinja2"],
    "with Pydantic": ["-c", _PYDANTIC],
}


@dataclass(frozen=True)
class Job:
    name: str
    arguments: str
    beside: str
    write: Callable[[Path, int], None] = logs.predictions
    rows: int = SMALL
    suffix: str = "csv"


def command(arguments, beside="basics", **more):
    """Named by its first two words."""
    name = " ".join(word for word in arguments.split()[:2] if word.islower() and "." not in word)
    return Job(f"`{name}`", arguments, beside, **more)


def audit(name, rows=10 * MILLION, suffix="csv", more="", beside="pandas, scikit-learn", **shape):
    write = partial(logs.predictions, **shape)
    return Job(f"`audit`, {name}", f"audit FILE {more}", beside, write, rows, suffix)


def harness(name, write, rows, suffix="json", correct="success"):
    arguments = f"audit FILE --confidence metadata.confidence --correct {correct}"
    return Job(f"`audit`, {name}", arguments, "a bare read", write, rows, suffix)


def recalibrate(name, rows, more="", beside="one isotonic fit", **shape):
    write = partial(logs.predictions, **shape)
    return Job(name, f"recalibrate FILE {more}", beside, write, rows)


def inflation(name, rows=MILLION, suffix="csv", **shape):
    write = partial(logs.scores, **shape)
    return Job(f"`inflation`, {name}", "inflation FILE", "pandas, SciPy", write, rows, suffix)


def trace(name, more="", rows=SMALL, beside="a bare read", steps=3):
    return Job(name, f"trace FILE {more}", beside, partial(logs.traces, steps=steps), rows, "jsonl")


def in_each_format(name, **input):
    for format in FORMATS:
        beside = "with Jinja" if format == "html" else "numerics"
        yield Job(f"`{name}`, as {format}", f"{name} FILE --format {format}", beside, **input)


ON_ANSWERS = {"beside": "with Pydantic", "write": logs.answers}
SMALL_JOBS = [
    command("--help"),
    command("init"),
    *map(command, ("runs list", "runs trend", "runs calls JUDGED", "runs prune")),
    *map(command, ("runs pin JUDGED name", "runs unpin first", "runs delete JUDGED")),
    command("runs export first -o out.zip"),
    command("runs show first", "with Pydantic"),
    command("runs import runs.zip --store new", "with Pydantic"),
    *map(command, ("review list", "review show ITEM", "review decide ITEM 3")),
    command("review export --format sign-offs"),
    command("review import sign-offs.json --store new", "with Pydantic"),
    Job("`drift`, stored runs", "drift", "with Pydantic"),
    command("check --config CONFIG", "with Pydantic"),
    *in_each_format("audit"),
    recalibrate("`recalibrate`", SMALL, "-o new.json", "numerics", judges=1),
    recalibrate("`recalibrate --apply`", SMALL, "--apply map.json -o out.csv", "numerics"),
    *in_each_format("inflation", write=logs.scores),
    Job(
        "`inflation --apply`", "inflation FILE --apply fix.json -o out.csv", "numerics", logs.scores
    ),
    *in_each_format("trace", write=logs.traces, suffix="jsonl"),
    trace("`trace --model`", f"{JUDGE}traces", beside="with Pydantic"),
    Job("`trace --golden`", f"trace --golden starter {JUDGE}traces", "with Pydantic"),
    command(f"judge FILE {JUDGE}scores -o out.jsonl --fresh", **ON_ANSWERS),
    command(f"align FILE {JUDGE}scores --fresh", **ON_ANSWERS),
    Job("`drift`, anchors", f"drift FILE {JUDGE}scores", **ON_ANSWERS),
]
LARGE_JOBS = [
    *(audit(f"stated, {each}", suffix=each) for each in ("csv", "jsonl", "parquet", "csv.gz")),
    audit("stated, JSON array", MILLION, "json"),
    audit("stated, xlsx", 100_000, "xlsx"),
    audit("continuous", confidence=CONTINUOUS),
    audit("continuous, parquet", suffix="parquet", confidence=CONTINUOUS),
    audit("continuous, one group", 5 * MILLION, confidence=CONTINUOUS, judges=1),
    audit("continuous, no ids", 5 * MILLION, confidence=CONTINUOUS, leading=""),
    audit("each item 10 times", leading="i // 10 AS item_id,", judges=1),
    audit("a few unusable rows", shown="if(i % 1e6 = 99999, NULL, p)"),
    audit("with text, part labelled", 2 * MILLION, "jsonl", leading=ID + TEXT, labelled="p < 0.9"),
    audit("44 columns", 2 * MILLION, leading=ID + MANY_COLUMNS),
    audit("2 KB of quoted text a row", 400_000, beside="those, C reader", leading=ID + LONG_TEXT),
    audit("the same on 9 lines", 400_000, beside="those, C reader", leading=ID + PARAGRAPHS),
    *(audit(f"5,000 groups, as {f}", MILLION, more=f"--format {f}", judges=5000) for f in FORMATS),
    harness("promptfoo log", harness_logs.promptfoo, 100_000),
    harness("DeepEval log", harness_logs.deepeval, 100_000),
    harness("Inspect .json", harness_logs.inspect, 50_000, "json", "scores.qa.value"),
    harness("Inspect .eval", harness_logs.inspect, 50_000, "eval", "scores.qa.value"),
    Job("`check`", "check --config CONFIG", "pandas, scikit-learn", rows=10 * MILLION),
    recalibrate("`recalibrate`, stated", 10 * MILLION),
    recalibrate("`recalibrate`, continuous", 5 * MILLION, confidence=CONTINUOUS),
    recalibrate("`recalibrate`, 5,000 groups", MILLION, judges=5000),
    recalibrate(
        "`recalibrate --apply`",
        2 * MILLION,
        "--apply map.json -o out.csv",
        "pandas, to CSV",
        confidence=CONTINUOUS,
    ),
    *(inflation(suffix, suffix=suffix) for suffix in ("csv", "jsonl", "parquet")),
    inflation("long", 10 * MILLION),
    inflation("5 responses an item", leading="i AS id, i // 5 AS item_id,"),
    inflation("with text, 1% labelled", suffix="jsonl", leading=ID + TEXT, labelled="w < 0.01"),
    inflation("continuous scores", rounding=""),
    inflation("5,000 groups", judges=5000),
    Job(
        "`inflation --apply`",
        "inflation FILE --apply fix.json -o out.csv",
        "pandas, to CSV",
        logs.scores,
        2 * MILLION,
    ),
    trace("`trace`, 3 steps each", rows=30_000),
    trace("`trace`, 3,000 steps each, as html", "--format html", 30, steps=3000),
    trace("`trace --model`, 3 steps each", f"{JUDGE}traces", 10_000),
    Job(
        "`judge`, an instant model",
        f"judge FILE {JUDGE}scores -o out.jsonl",
        "a bare read",
        logs.answers,
        20_000,
    ),
    Job(
        "`align`, an instant model", f"align FILE {JUDGE}scores", "a bare read", logs.answers, 5000
    ),
    Job("`drift`, many anchors", f"drift FILE {JUDGE}scores", "a bare read", logs.answers, 5000),
]
