"""Time `calibrant audit` beside its peers on simulated logs, and print Markdown tables.

    python benchmarks/audit.py [targets] [shapes] [memory] [small]

With no argument it runs them all, which takes about 15 minutes and 9 GB of disk. Linux only.
"""

import sys
from pathlib import Path

import numpy as np
from judge_audit.metrics.calibration import ece_ci
from judge_audit.metrics.selective import certify_threshold, failure_auroc_ci
from measure import CALIBRANT, processes, seconds
from simulated_logs import CONTINUOUS, STATED, log

import calibrant

PEER = Path(__file__).with_name("pandas_peer.py").resolve()
ROWS = 5_000_000
KINDS = {"stated": STATED, "continuous": CONTINUOUS}


def beside_pandas(logs: dict[str, Path], rounds: int) -> None:
    print("\n| log | Calibrant | pandas and scikit-learn | ratio | peak memory | theirs |")
    print("| :-- | --: | --: | --: | --: | --: |")
    for name, path in logs.items():
        commands = [CALIBRANT, "audit", path.resolve()], [sys.executable, PEER, path.resolve()]
        ours, theirs = processes(*commands, rounds=rounds)
        print(ours.beside(theirs, name), flush=True)


def targets() -> None:
    logs = {
        f"{kind}, {format}": log(f"{kind}.{format}", ROWS, confidence=confidence)
        for kind, confidence in KINDS.items()
        for format in ("csv", "jsonl", "parquet")
    }
    beside_pandas(logs, rounds=7)


def shapes() -> None:
    text = "i AS id, repeat('A long answer, \"quoted\". ', 80) AS answer,"
    logs = {
        "100 rows": log("tiny.csv", 100, judges=1),
        "no ids": log("anonymous.csv", ROWS, leading=""),
        "no ids, continuous": log("anonymous_c.csv", ROWS, leading="", confidence=CONTINUOUS),
        "one judge, continuous": log("one.csv", ROWS, judges=1, confidence=CONTINUOUS),
        "each item 10 times": log("items.csv", ROWS, leading="i // 10 AS item_id,", judges=1),
        "5 unusable rows": log("gaps.csv", ROWS, shown="if(i % 1e6 = 999999, NULL, p)"),
        "5,000 judges, 1 million rows": log("fleet.csv", 1_000_000, judges=5000),
        "200,000 rows of 2 KB": log("wide.csv", 200_000, leading=text),
    }
    beside_pandas(logs, rounds=3)


def memory() -> None:
    print("\n| 50 million rows | time | peak memory |\n| :-- | --: | --: |")
    for kind, format in [("stated", f) for f in ("csv", "jsonl", "parquet")] + [
        ("continuous", "parquet")
    ]:
        path = log(f"huge_{kind}.{format}", 10 * ROWS, confidence=KINDS[kind]).resolve()
        [cost] = processes([CALIBRANT, "audit", path], rounds=1)
        print(f"| {kind}, {format} | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |", flush=True)


def small() -> None:
    rng = np.random.default_rng(0)
    chances = rng.integers(10, 21, 10_000) / 20
    p, y = chances.tolist(), (rng.random(10_000) < chances).tolist()
    ours = seconds(lambda: calibrant.audit(p, y).to_dict(), rounds=21)
    kunko = seconds(lambda: (ece_ci(p, y), failure_auroc_ci(p, y), certify_threshold(p, y, 0.1)), 1)
    usage, numpy = processes(
        [CALIBRANT, "--help"], [sys.executable, "-c", "import numpy"], rounds=15
    )
    print("\n| job | Calibrant | beside | its time | ratio |\n| :-- | --: | :-- | --: | --: |")
    print(
        f"| 10,000 rows, in process | {ours * 1000:.0f} ms | kunko-judge-audit "
        f"| {kunko:.1f} s | {kunko / ours:.0f} |"
    )
    print(
        f"| `--help` | {usage.seconds * 1000:.0f} ms | `import numpy` "
        f"| {numpy.seconds * 1000:.0f} ms | {numpy.seconds / usage.seconds:.1f} |"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, shapes, memory, small)}
    for name in sys.argv[1:] or parts:
        parts[name]()
