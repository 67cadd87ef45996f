import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from logs import records, write, write_csv

import calibrant

LOGS = {
    "good": records(3000),
    "bad": records(3000, gap=0.2),
    "few": records(30),
    "words": [{"confidence": "Jane Doe", "correct": 1}],
    "headless": [{"Jane Doe": "x", "0.5": "y"}],
}


def configure(*names, top="", each=""):
    for name in set(names) & set(LOGS):
        write_csv(f"{name}.csv", LOGS[name])
    write(
        "calibrant.toml", top + "".join(f'\n[checks.{n}]\ndata = "{n}.csv"\n{each}' for n in names)
    )


@pytest.mark.parametrize(
    ("names", "status"),
    [
        (["good"], 0),
        (["good", "few"], 3),
        (["absent", "good"], 2),
        (["few", "absent", "bad", "good"], 1),
    ],
)
def test_the_worst_check_decides(command, names, status):
    configure(*names)
    result = command("check")
    assert result.status == status
    assert all(f"\n  {name} " in result.out for name in names)
    suite = ElementTree.parse("calibrant-reports/junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == (str(len(names)), str(len(names) - 1))
    assert Path("calibrant-reports/summary.md").read_text(encoding="utf-8").startswith("## ")


def test_a_crash_in_one_check_never_passes(monkeypatch):
    configure("good")
    monkeypatch.setattr("calibrant.api.audit.stability", None)
    report = calibrant.check()
    assert (report.verdict, report.reasons) == (
        "inconclusive",
        ("good: Could not run: TypeError.",),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[checks.a]\ndata = "x"\nmax_eec = 0.1',
            "'max_eec' in [checks.a]. Did you mean 'max_ece'?",
        ),
        ('[checks.a]\ndata = "x"\nMax-ECE = 0.1', "Did you mean 'max_ece'?"),
        ('[checks.a]\ndate = "x"', "Did you mean 'data'?"),
        ('[check.a]\ndata = "x"', "Did you mean 'checks'?"),
        ('max_ece = 0.1\n[checks.a]\ndata = "x"', "belongs in a check's table"),
        ('[checks.a]\ndata = "x"\nwebhook = "s3cret"', "belongs at the top"),
        ('[checks.a]\ndata = "x"\nmax_ece = 5', "between 0 and 1"),
        ('[checks.a]\ndata = "x"\nmax_ece = "0.1"', "valid number"),
        ('[checks.a]\ndata = "x"\nkind = "audti"', "one of audit"),
        ('[checks.a]\nrisk = "low"', "'data' is missing"),
        ('[[checks]]\ndata = "x"', "[checks.NAME]"),
        ("", "one or more checks"),
        ("[checks.a", "not valid TOML"),
    ],
)
def test_a_wrong_configuration_is_an_error(command, text, message):
    write("calibrant.toml", text)
    result = command("check")
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_settings_reach_the_audit_and_paths_follow_the_file(command):
    write_csv(write("a [1]/logs/x.csv", ""), records(3000, gap=0.1, topic="t", day="2026-03-05"))
    limits = 'max_ece = 0.2\nby = "topic"\ntime = "day"\nsince = 2026-03-01'
    config = write("a [1]/gate.toml", f'risk = "high"\n[checks.a]\ndata = "logs/*.csv"\n{limits}')
    assert command("check", "--config", config).status == 0
    [run] = calibrant.runs("a [1]/.calibrant").list(check="a")
    assert (run.settings["risk"], run.settings["by"], run.dataset) == (
        "high",
        ["topic"],
        "logs/*.csv",
    )


def test_running_some_checks_does_not_clear_the_release(command):
    configure("good", "bad")
    assert "Not run: bad" in command("check", "--only", "good").out
    assert command("check", "--only", "god").status == 2


@pytest.mark.parametrize("baseline", ["previous", "launch", "baselines/good.json"])
def test_running_again_never_clears_a_failure(command, store, baseline):
    configure("good", each=f'baseline = "{baseline}"\nmax_ece = 0.3')

    def check(*options):
        return command("check", "--store", store, *options).status

    assert [check(), check(), check("--set-baseline"), check()] == [3, 3, 0, 0]
    write_csv("good.csv", LOGS["bad"])
    command("audit", "good.csv", "--max-ece", "0.3", "--store", store)
    assert [check(), check()] == [1, 1]
    queue = calibrant.review(store)
    queue.decide(queue.list()[0].id, "approve", reason="Its overconfidence is known.")
    assert [check(), check("--set-baseline"), check()] == [1, 0, 0]


def test_another_project_s_check_of_the_same_name_is_no_baseline(command, store):
    def check(rows, *options):
        write_csv("good.csv", rows)
        return command("check", "--store", store, *options)

    configure("good", each='baseline = "previous"\nmax_ece = 0.3')
    assert "nothing was compared" in check(records(3000, judge="ours"), "--set-baseline").out
    check(records(3000, gap=0.2, judge="theirs"), "--set-baseline")
    assert check(records(3000, gap=0.2, judge="ours")).status == 1


def test_a_wrong_configuration_leaves_no_earlier_pass(command):
    configure("good")
    command("check")
    configure("good", each="max_eec = 1")
    assert command("check").status == 2
    assert list(Path("calibrant-reports").iterdir()) == []


@pytest.mark.parametrize("option", ["-o", "--markdown", "--bundle"])
@pytest.mark.parametrize("name", ["good.csv", "calibrant.toml", ".calibrant/history.sqlite"])
def test_no_output_replaces_an_input_or_the_store(command, option, name):
    configure("good")
    command("check")
    before = Path(name).read_bytes()
    assert command("check", "--no-store", option, name).status == 2
    assert Path(name).read_bytes() == before


def test_a_run_that_fails_does_not_become_the_baseline(command):
    configure("bad", each='baseline = "b.json"')
    assert command("check", "--set-baseline").status == 1
    assert not Path("b.json").exists()


def test_a_machine_with_no_store(command, store):
    configure("good", "few", each='baseline = "b.json"')
    calibrant.audit("good.csv", save_baseline="b.json")
    printed = command("check", "--no-store", "--bundle", "audit.zip", "--format", "json").out
    assert not Path(".calibrant").exists()
    history = calibrant.runs(store)
    assert len(history.import_bundle("audit.zip")) == 3
    report = history.show(json.loads(printed)["run_id"])
    assert report.render("json") == printed
    assert history.inputs(report.checks[0].run_id)[0].content == Path("good.csv").read_bytes()


def test_the_starter_works_once_it_has_data(command):
    assert command("check").status == 2
    assert command("init").status == 0
    write_csv("predictions.csv", LOGS["good"])
    assert command("check").status == 0
    assert command("init").status == 2


def test_an_alert_goes_out_only_when_a_check_does_not_pass(command, hook):
    url, received = hook
    configure("good", top=f'webhook = "{url}/200"')
    assert (command("check").status, received) == (0, [])
    configure("bad", "words", "headless", top=f'webhook = "{url}/200"')
    result = command("check", "--bundle", "audit.zip")
    [alert] = received
    assert (alert["verdict"], [check["name"] for check in alert["checks"]]) == (
        "fail",
        ["bad", "words", "headless"],
    )

    posted = json.dumps(alert) + "".join(
        p.read_text("utf-8") for p in Path("calibrant-reports").iterdir()
    )
    assert "Jane" not in posted
    assert result.err.count("Jane") == 2
    with zipfile.ZipFile("audit.zip") as bundle:
        stored = b"".join(map(bundle.read, bundle.namelist())).decode()
    assert "s3cret" not in posted + stored + result.out + result.err


@pytest.mark.parametrize(
    ("url", "attempts"),
    [
        ("{hook}/500", 2),
        ("{hook}/404", 1),
        ("{hook}/302", 1),
        ("{hook} /200", 0),
        ("{closed}", 0),
        ("file:s3cret", 0),
    ],
)
def test_a_failed_delivery_is_reported_and_changes_no_verdict(
    command, hook, closed_port, monkeypatch, url, attempts
):
    configure("few")
    closed = f"http://127.0.0.1:{closed_port}/s3cret"
    monkeypatch.setenv("CALIBRANT_WEBHOOK", url.format(hook=hook[0], closed=closed))
    result = command("check")
    assert (result.status, len(hook[1])) == (3, attempts)
    assert "not delivered" in result.err
    assert "s3cret" not in result.out + result.err


@pytest.mark.parametrize(
    "line",
    [
        "check -o calibrant-sign-offs.json",
        "check --markdown trace.md",
        "trace trace.md --sign-offs calibrant-sign-offs.json -o calibrant-sign-offs.json",
    ],
)
def test_a_report_never_takes_the_place_of_what_is_read(command, line):
    Path("calibrant.toml").write_text(
        '[checks.a]\nkind="trace"\ndata="trace.md"\nmodel="python/j.py:j"'
    )
    kept = [Path("trace.md"), Path("calibrant-sign-offs.json")]
    for path in kept:
        path.write_text("Kept.")
    done = command(*line.split())
    assert (done.status, "would be overwritten" in done.err) == (2, True)
    assert [path.read_text() for path in kept] == ["Kept."] * 2
