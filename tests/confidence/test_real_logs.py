import csv

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import calibrant


def test_all_published_figures(real_logs):
    with (real_logs / "expected.csv").open() as file:
        expected = list(csv.DictReader(file))
    groups = {
        (name, group.key["model"]): group
        for name in {row["file"] for row in expected}
        for group in calibrant.audit(real_logs / name).groups
    }
    assert len(groups) == len(expected) == 55
    for row in expected:
        group = groups[row["file"], row["model"]]
        found = (group.n, group.accuracy, group.mean_confidence, group.ece.value)
        wanted = [float(row[name]) for name in ("n", "accuracy", "mean_confidence", "ece")]
        assert found == pytest.approx(wanted, abs=5.1e-7)


def test_the_untouched_csv_needs_column_options_alone(real_logs):
    path = real_logs / "stated_as_published.csv"
    report = calibrant.audit(path, confidence="stated_confidence", by="qset")
    sizes = pd.read_csv(path).groupby(["llm", "qset"]).size().to_dict()
    assert {tuple(group.key.values()): group.n for group in report.groups} == sizes


def test_token_probabilities_keep_their_ranking(real_logs):
    path = real_logs / "stated_as_published.csv"
    rows = pd.read_csv(path)
    report = calibrant.audit(path, confidence="chosen_token_confidence")
    assert report.unusable_rows == rows.chosen_token_confidence.isna().sum()
    found = {group.key["llm"]: group.auroc.value for group in report.groups if group.n}
    expected = {
        llm: roc_auc_score(part.correct, part.chosen_token_confidence)
        for llm, part in rows.dropna(subset="chosen_token_confidence").groupby("llm")
    }
    assert found == pytest.approx(expected, abs=1e-12)


def test_a_judge_that_states_the_chance_of_yes_is_called_out(real_logs):
    groups = calibrant.audit(real_logs / "relevance_judges.jsonl").groups
    [gemma] = [group for group in groups if group.summary.startswith("Backwards")]
    assert gemma.key == {"judge_id": "gemma-stated"}
    assert gemma.ece.value == pytest.approx(0.5021, abs=5e-5)
    assert "probability of 'yes'" in gemma.recommendation.text
