"""Every page and the store's commands, on 100,000 simulated runs and as many queue items.

dashboard.py [POSTGRES_URL]

It fills a temporary SQLite file and, if given one, an empty PostgreSQL database. It needs `wrk`.
"""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import instant_judge
import simulated_logs as logs
from measure import CALIBRANT, processes, shown

import calibrant
from calibrant.store.database import connect
from calibrant.store.records import Figure, timestamp
from calibrant.store.review_records import Docket, hash_of, item_id
from calibrant.store.store import Store

RUNS, JUDGES, DOMAINS = 100_000, 40, 8
START = datetime(2025, 1, 1, tzinfo=UTC)


def copies(whole):
    """Of one real run and its one item, spread over judges, checks and time."""
    [standing], [item], [group] = whole.docket.standings, whole.docket.items, whole.run.groups
    for number in range(RUNS):
        judge, digest, version = f"judge-{number % JUDGES}", hash_of(number), str(number // 3000)
        own = replace(
            item, id=item_id(item.kind, "", digest), judge=judge, judge_hash="", data_hash=digest
        )
        terms = replace(standing.terms, asks=(replace(standing.terms.asks[0], item_id=own.id),))
        run = replace(
            whole.run,
            id=digest[:16],
            created_at=timestamp(START + timedelta(minutes=10 * number)),
            check_name=f"check-{number % 3}",
            groups=(replace(group, name=judge, judge=judge, model_version=version),),
        )
        domain = Figure(
            judge, f"domain-{number // JUDGES % DOMAINS}", "ece", 0.1, 0, 0.2, 99, version, None
        )
        docket = Docket((replace(standing, judge=judge, terms=terms),), (own,))
        yield replace(whole, run=run, docket=docket, figures=[domain])


def fill(location, folder):
    logs.predictions(log := Path(folder, "log.csv"), 2000, judges=1)
    logs.answers(answers := Path(folder, "answers.csv"), 2000)
    real = calibrant.audit(log, store=location).run_id
    with Store(location) as store:
        store.add(copies(store.whole(store.find(real))))
    if location.startswith("postgres"):
        with closing(connect(location, create=False)) as database:
            database.rows("VACUUM ANALYZE")  # as autovacuum would have, over the years
    return calibrant.judge(answers, model=instant_judge.scores, store=location).run_id


def measured(location, folder):
    scoring = fill(location, folder)
    command = [CALIBRANT, "serve", "--port", "0", "--store", location]
    found, start = commands(location), time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        url = server.stderr.readline().split()[-1]
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.get("/healthz").raise_for_status()
                found["`serve`, to its first answer"] = shown(time.perf_counter() - start)
                return pages(client, scoring) | load(url) | found
        finally:
            server.terminate()


def commands(location):
    lines = ("runs list", "runs trend --judge judge-7", "review list", "drift --judge-id judge-7")
    whole = ([CALIBRANT, *line.split(), "--store", location] for line in lines)
    costs = processes(*whole, rounds=3)
    return {f"`{line}`": shown(cost.seconds) for line, cost in zip(lines, costs, strict=True)}


def pages(client, scoring):
    items = [item["id"] for item in client.get("/api/queue?limit=500").json()["items"]]
    run, found = hash_of(RUNS - 1)[:16], {}
    paths = {
        "Fleet": "/",
        "Runs": "/runs",
        "Runs of one judge": "/runs?judge=judge-7",
        "Runs of a kind that none has": "/runs?kind=drift",
        "A run": f"/runs/{run}",
        "A run with 2,000 calls": f"/runs/{scoring}",
        "Trends": "/trends",
        "Trends of a judge, by domain": "/trends?judge=judge-7",
        "Review": "/review",
        "Review, the last page": f"/review?offset={RUNS - 100}",
        "Review, of one judge": "/review?judge=judge-7",
        "An item": f"/review/{items[-1]}",
        "`/api/status`": "/api/status",
        "`/api/trends`": "/api/trends",
        "`/metrics`": "/metrics",
    }

    def timed(request, *arguments, **more):
        start = time.perf_counter()
        request(*arguments, **more).raise_for_status()
        return time.perf_counter() - start

    def decide():
        body = {"answer": "approve", "reason": "Simulated."}
        return timed(client.post, f"/api/queue/{items.pop(0)}/decisions", json=body)

    for name, path in paths.items():
        # A decision before each makes every kept answer stale.
        found[name] = (
            f"{1000 * max((decide(), timed(client.get, path))[1] for _ in range(5)):.0f} ms"
        )
    found["Posting a decision"] = f"{1000 * max(decide() for _ in range(5)):.0f} ms"
    rows = [{"confidence": 0.9, "correct": at % 10 > 0} for at in range(100_000)]
    for count in (100, len(rows)):
        slowest = max(
            timed(client.post, "/api/audits", json={"rows": rows[:count]}) for _ in range(5)
        )
        found[f"Posting an audit of {count:,} rows"] = f"{1000 * slowest:.0f} ms"
    return found


def load(url):
    found = {}
    for path in ("/api/status", "/api/status?judge=judge-7", "/healthz"):
        httpx.get(url + path, trust_env=False)
        printed = subprocess.check_output(
            ["wrk", "-t1", "-c8", "-d8s", "--latency", url + path], text=True
        )
        assert "Non-2xx" not in printed
        rate, p99 = (
            re.search(rf"{name}\s+(\S+)", printed)[1] for name in ("Requests/sec:", " 99%")
        )
        found[f"`{path}`, 8 connections"] = f"{float(rate):,.0f} a second, p99 {p99}"
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        columns = [measured(location, scratch) for location in (scratch, *sys.argv[1:2])]
    print("| request | SQLite |" + " PostgreSQL |" * (len(columns) - 1))
    print("| :-- |" + " --: |" * len(columns))
    for request in columns[0]:
        print(f"| {request} |" + "".join(f" {column[request]} |" for column in columns))
