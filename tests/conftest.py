import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from calibrant.cli.app import run

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def real_logs():
    if not SHARED.is_dir():
        pytest.skip("needs the real confidence logs in ../shared/data")
    return SHARED / "confidence"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CALIBRANT_DEBUG", "CALIBRANT_STORE", "CALIBRANT_WEBHOOK"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def command(capsys):
    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
