import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from logs import exactly, records
from markdown_it import MarkdownIt
from matplotlib import pyplot

import calibrant

HOSTILE = "<script>x</script> \x1b[2J|[a](http://e.example) @team\n# ]]> $\\frac$ {{ 7*7 }} \0"


@pytest.fixture
def fleet():
    rows = (
        records(1500, gap=0.2, judge=HOSTILE) + records(3000, judge="sound") + records(judge="few")
    )
    rows.append({"id": HOSTILE, "judge": "sound", "confidence": "Jane Doe, 54", "correct": True})
    rows.append({"id": "x", "judge": "waiting", "confidence": 0.5, "correct": None})
    return calibrant.audit(rows)


def tags_in(markup):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(markup)
    return tags


def test_the_answer_comes_first():
    lines = str(calibrant.audit(*exactly((0.95, 400, 384), (0.9, 600, 396)))).splitlines()
    assert lines[0].startswith("FAIL")
    assert lines[2:4] == [
        "Overconfident: says 92% on average, is right 78% of the time.",
        "Accept answers at 0.95 or above: 40% of them, at least 90% right.",
    ]


def test_a_fleet_is_one_table_worst_first(fleet):
    verdicts = re.findall(r"  (fail|inconclusive|pass)  ", fleet.render("text"))
    assert verdicts == ["fail", "inconclusive", "inconclusive", "pass"]
    assert "Where it misleads" not in fleet.render("text")
    assert fleet.render("text", details=True).count("Where it misleads") == 3


@pytest.mark.parametrize("format", calibrant.AuditReport.formats)
def test_no_format_carries_control_characters(fleet, format):
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", fleet.render(format, details=True))


def test_markdown_keeps_text_as_text(fleet):
    markdown = fleet.render("markdown", details=True)
    page = MarkdownIt("commonmark").enable("table").render(markdown)
    assert not {"script", "a", "h1"} & set(tags_in(page))
    assert "@team" not in markdown
    assert re.search(r"\$\\frac\$ \{\{ 7\*7 \}\} \\x00</td>\n<td[^>]*>❌ fail", page)


def test_what_gets_posted_quotes_no_row(fleet):
    assert "Jane Doe" in fleet.render("text")
    assert "Jane Doe" not in fleet.render("markdown", details=True) + fleet.render("junit")


def test_html_stands_alone(fleet):
    page = fleet.render("html")
    tags = tags_in(page)
    assert tags.count("svg") == 9
    assert not {"script", "link", "img", "a"} & set(tags)
    assert "{{ 7*7 }}" in page
    assert "html" not in tags_in(fleet._repr_html_())


def test_junit_never_shows_inconclusive_as_green(fleet):
    suite = ElementTree.fromstring(fleet.render("junit").encode()).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("4", "3")
    assert sorted(f.get("type") for f in suite.iter("failure")) == ["fail", *["inconclusive"] * 2]


def test_json(fleet):
    report = json.loads(fleet.render("json"))
    assert report == fleet.to_dict()
    assert {"verdict", "reasons", "data_quality_issues"} <= set(report)
    group = report["groups"][0]
    assert group["key"] == {"judge": HOSTILE}
    assert set(group["ece"]) == set(group["auroc"]) == {"value", "low", "high"}
    assert report["groups"][-1]["ece"] is None


def test_plot(fleet):
    figure = fleet.plot()
    figure.canvas.draw()
    assert len(figure.axes) == 9
    pyplot.close(figure)


def test_model_report():
    report = calibrant.audit(*exactly((0.95, 300, 200), (0.85, 100, 60), (0.25, 100, 60)))
    found = json.loads(report.render("model-report"))
    assert found["summary"] == {
        "total_predictions": 500,
        "accuracy": 0.64,
        "average_confidence": 0.79,
        "expected_calibration_error": 0.29,
        "ece_interpretation": "severely miscalibrated",
    }
    assert found["bins"][9] == {
        "bin_range": "0.9-1.0",
        "count": 300,
        "average_confidence": 0.95,
        "accuracy": 0.6667,
        "gap": 0.2833,
        "diagnosis": "overconfident",
    }
    assert found["overconfidence_regions"] == [{"confidence_range": "0.8-1.0", "severity": "high"}]
    assert found["underconfidence_regions"] == [{"confidence_range": "0.2-0.3", "severity": "high"}]
    assert found["overall_diagnosis"]["worst_bin"] == "0.2-0.3"
    assert list(map(len, found["calibration_curve"].values())) == [11, 10, 10, 10]
    assert (found["data_quality_issues"], found["low_sample_warning"]) == ([], False)


def test_judge_report(fleet):
    assert len([json.loads(line) for line in fleet.render("judge-report").splitlines()]) == 4
    report = calibrant.audit(*exactly((0.987612, 300, 297), (0.85, 100, 50)))
    found = json.loads(report.render("judge-report"))
    assert found["calibration_curve"][8] == {
        "confidence_bin": "0.8-0.9",
        "bin_center": 0.85,
        "sample_count": 100,
        "accuracy_in_bin": 0.5,
        "average_confidence_in_bin": 0.85,
    }
    assert found["maximum_calibration_error"] == 0.35
    assert found["escalation_threshold_recommendation"]["high_confidence_threshold"] == 0.9877
    assert found["overconfidence_detection"] == {
        "flagged_bins": found["flagged_bins"],
        "severity": "high",
    }
