"""What each release stored still opens. Add a folder to tests/released/ when a format changes."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

import calibrant


@pytest.fixture(
    params=sorted((Path(__file__).parents[1] / "released").iterdir()), ids=lambda p: p.name
)
def released(request):
    return shutil.copytree(request.param, Path("released"))


def holds(now, then):
    """Whether everything in `then` is still in `now`, which may have gained fields."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_the_store_and_the_bundle(released, store):
    query = "SELECT run_id, content FROM attachments JOIN blobs USING (hash) WHERE role = 'report'"
    with closing(sqlite3.connect(released / "history.sqlite")) as database:
        reports = {run: json.loads(zlib.decompress(blob)) for run, blob in database.execute(query)}
    assert len(reports) == 4

    calibrant.runs(store).import_bundle(released / "bundle.zip")
    for history in (calibrant.runs(released / "history.sqlite"), calibrant.runs(store)):
        assert all(holds(history.show(run).to_dict(), report) for run, report in reports.items())
        assert history.inputs("first")[0].content == (released / "simulated.csv").read_bytes()


def test_the_configuration_and_its_baseline(released):
    [result] = calibrant.check(released / "calibrant.toml").checks
    assert result.against_baseline.startswith("no regression")


def test_the_map(released):
    saved = calibrant.load_map(released / "map.json")
    assert (saved.calibrate(0.9, "a"), saved.route(0.5, "a")) == (
        pytest.approx(0.5873, abs=1e-4),
        "escalate",
    )
