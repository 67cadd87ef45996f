import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from logs import EXAMPLE, records, write_csv

import calibrant
from calibrant.inputs import workspace


def process(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, **options)


@pytest.mark.parametrize(("n", "gap", "status"), [(3000, 0, 0), (3000, 0.2, 1), (40, 0, 3)])
def test_the_gate_sets_the_exit_status(command, n, gap, status):
    path = write_csv("log.csv", records(n, gap=gap))
    assert command("audit", path, "--gate").status == status
    assert command("audit", path).status == 0


def test_the_command_gives_the_function_s_report(command):
    options = ("--by", "topic", "--prediction", "answer", "--label", "expected", "--risk", "high")
    found = json.loads(command("audit", EXAMPLE, *options, "--format", "json").out)
    expected = calibrant.audit(EXAMPLE, by="topic", risk="high").to_dict()
    assert (len(found["groups"]), found["groups"]) == (3, expected["groups"])


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent.csv"],
        [EXAMPLE, "--by", "x"],
        [EXAMPLE, "--risk", "x"],
        [EXAMPLE, "--label", "x"],
        [],
    ],
)
def test_bad_usage_exits_with_2_and_one_message(command, arguments):
    result = command("audit", *arguments, "--gate")
    assert (result.status, result.out, result.err.count("Error")) == (2, "", 1)


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_crash_is_never_taken_for_a_verdict(command, monkeypatch, error):
    def crash(*arguments, **options):
        raise error

    monkeypatch.setattr("calibrant.api.audit.PredictionReader", crash)
    result = command("audit", EXAMPLE, "--gate")
    assert (result.status, "Traceback" in result.err) == (2, False)


@pytest.mark.parametrize(
    ("name", "start"),
    [("r.html", "<!doctype"), ("a/r.md", "## "), ("r.xml", "<?xml"), ("r.json", "{")],
)
def test_the_name_of_the_output_sets_its_format(command, name, start):
    assert command("audit", EXAMPLE, "-o", name).out == ""
    assert Path(name).read_text(encoding="utf-8").startswith(start)


def test_the_input_is_never_overwritten(command):
    path = write_csv("log.csv", records())
    before = path.read_bytes()
    assert command("audit", "*.csv", "-o", "./log.csv").status == 2
    assert path.read_bytes() == before


def test_standard_input_in_an_ascii_locale():
    data = gzip.compress(write_csv("log.csv", records(judge="裁判")).read_bytes())
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = process("-m", "calibrant", "audit", "-", input=data, env=plain)
    assert (result.returncode, "裁判" in result.stdout.decode()) == (0, True)


def test_help_loads_no_numerics():
    result = process("-X", "importtime", "-m", "calibrant", "audit", "--help", text=True)
    assert "--target-accuracy" in result.stdout
    assert "numpy" not in result.stderr


def test_the_function_writes_nothing_and_imports_no_frame_library():
    script = "import sys, calibrant; calibrant.audit(sys.argv[1]); print(*sys.modules)"
    modules = process("-c", script, EXAMPLE, text=True).stdout.split()
    assert "duckdb" in modules
    assert not {"pandas", "sklearn", "matplotlib", "scipy.stats"} & set(modules)
    assert list(Path().iterdir()) == []


def test_a_long_read_reports_progress(monkeypatch):
    monkeypatch.setattr(workspace, "_PROGRESS_SECONDS", 0.001)
    Path("log.csv").write_text("confidence,correct\n" + "0.9,1\n0.8,0\n" * 1_000_000)
    shares = []
    calibrant.audit("log.csv", progress=shares.append)
    assert max(shares) > 0.05
    assert all(0 <= share <= 1 for share in shares)
