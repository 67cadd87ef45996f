"""Simulated logs for the tests."""

import csv
import json
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parents[1] / "examples" / "arithmetic.csv"
STATED = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def simulated(n, *, gap=0.0, seed=0, values=STATED):
    """Confidences, and outcomes that are right `gap` less often than claimed."""
    rng = np.random.default_rng(seed)
    confidence = rng.choice(values, n)
    return confidence, rng.random(n) < confidence - gap


def exactly(*cells):
    """Sequences from (confidence, rows, rows right)."""
    confidence = [value for value, rows, _ in cells for _ in range(rows)]
    correct = [index < right for _, rows, right in cells for index in range(rows)]
    return confidence, correct


def records(n=60, *, gap=0.0, seed=0, **fixed):
    confidence, correct = simulated(n, gap=gap, seed=seed)
    return [
        {"id": f"r{index}", **fixed, "confidence": float(p), "correct": bool(y)}
        for index, (p, y) in enumerate(zip(confidence, correct, strict=True))
    ]


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def write_jsonl(name, rows):
    return write(name, "".join(json.dumps(row) + "\n" for row in rows))


def write_csv(name, rows, **dialect):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **{"lineterminator": "\n", **dialect})
        writer.writeheader()
        writer.writerows(rows)
    return Path(name)


def figures(report):
    """The groups of a report, less what depends on where the rows stand in the input."""
    groups = report.to_dict()["groups"]
    for group in groups:
        group["most_confidently_wrong"] = [r["confidence"] for r in group["most_confidently_wrong"]]
    return groups
