"""What a team would write without Calibrant: curve, Brier score and AUROC for each judge."""

import sys

import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

engine = sys.argv[2] if sys.argv[2:] else "pyarrow"  # which cannot read a field of many lines
path, columns = sys.argv[1], ["judge_id", "confidence", "correct"]
if path.endswith((".csv", ".gz")):
    rows = pd.read_csv(path, engine=engine, usecols=columns)
elif path.endswith(".jsonl"):
    rows = pd.read_json(path, lines=True, engine="pyarrow")
elif path.endswith(".json"):
    rows = pd.read_json(path)
elif path.endswith(".xlsx"):
    rows = pd.read_excel(path, engine="calamine")
else:
    rows = pd.read_parquet(path, columns=columns)

for judge, part in rows.dropna().groupby("judge_id"):
    correct, confidence = part["correct"].astype(bool), part["confidence"]
    curve = calibration_curve(correct, confidence, n_bins=10)
    print(judge, curve, brier_score_loss(correct, confidence), roc_auc_score(correct, confidence))
