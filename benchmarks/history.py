"""Time listing and trends on a simulated history of 100,000 runs, and print a Markdown table.

    python benchmarks/history.py [POSTGRES_URL]

It fills a temporary SQLite file and, if given one, an empty PostgreSQL database.
"""

import hashlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta

from measure import seconds

from calibrant.store.database import connect
from calibrant.store.records import Headline, Run, WholeRun, timestamp
from calibrant.store.store import RunFilter, Store

RUNS, JUDGES = 100_000, 40
START = datetime(2025, 1, 1, tzinfo=UTC)
QUERIES = {
    "latest 50 runs": lambda store: store.runs(RunFilter(), limit=50),
    "of one judge": lambda store: store.runs(RunFilter(judge="judge-7"), limit=50),
    "with a tag that all have": lambda store: store.runs(RunFilter(tag="nightly"), limit=50),
    "of one old commit": lambda store: store.runs(RunFilter(commit=_hash(5)[:10]), limit=50),
    "of a kind that none has": lambda store: store.runs(RunFilter(kind="check"), limit=50),
    "failures of one check": lambda store: store.runs(
        RunFilter(verdict="fail", check="c3"), limit=50
    ),
    "trend of one judge, 1,000 points": lambda store: store.trend(
        "judge-7", RunFilter("audit"), limit=1000
    ),
    "trend of all judges, 1,000 points": lambda store: store.trend(
        None, RunFilter("audit"), limit=1000
    ),
    "`previous` for a new judge": lambda store: store.previous(
        RunFilter("audit", "pass"), "new", "", ["new"]
    ),
}


def _hash(number: int) -> str:
    return hashlib.sha256(str(number).encode()).hexdigest()


def simulated_runs() -> Iterator[WholeRun]:
    """Four judges a run. Reports and inputs are left out: no query here reads their tables."""
    for number in range(RUNS):
        verdict, digest = "fail" if number % 7 == 0 else "pass", _hash(number)
        judges = (f"judge-{(number + offset) % JUDGES}" for offset in range(4))
        run = Run(
            id=digest[:16],
            created_at=timestamp(START + timedelta(minutes=10 * number)),
            kind="audit",
            verdict=verdict,
            summary="Well calibrated: says 90% on average, is right 89% of the time.",
            check_name=f"c{number % 10}",
            dataset=f"log-{number % 100}.csv",
            dataset_hash=digest,
            settings={"risk": "medium", "max_ece": 0.05, "target_accuracy": 0.9, "bins": 10},
            calibrant_version="0",
            git_commit=digest[:40],
            tags=("nightly",),
            groups=tuple(Headline(j, j, "1", "1", verdict, 1000, *[0.5] * 8) for j in judges),
        )
        yield WholeRun(run, ())


def milliseconds(location: str) -> list[float]:
    with Store(location, create=True) as store:
        store.add(simulated_runs())
        if location.startswith("postgres"):
            with closing(connect(location, create=False)) as database:
                database.rows("ANALYZE")  # as autovacuum would have, over the years
        return [1000 * seconds(lambda q=query: q(store), rounds=7) for query in QUERIES.values()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        columns = [milliseconds(location) for location in (folder, *sys.argv[1:2])]
    print("| query | SQLite |" + " PostgreSQL |" * (len(columns) - 1))
    print("| :-- |" + " --: |" * len(columns))
    for name, *times in zip(QUERIES, *columns, strict=True):
        print(f"| {name} |" + "".join(f" {time:.0f} ms |" for time in times))
