"""Recalibration without Calibrant: one isotonic map for each judge, with a held-out Brier score."""

import sys

import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss

rows = pd.read_csv(sys.argv[1], engine="pyarrow")
stated, outcome = ("confidence", "correct") if "correct" in rows else ("judge_score", "human_score")
rows["corrected"] = 0.0
for judge, part in rows.groupby("judge_id"):
    train, test = part[::2], part[1::2]
    if sys.argv[2:]:  # applying, so the fit stands in for a loaded one
        train = train[:1000]
    fitted = IsotonicRegression(out_of_bounds="clip").fit(train[stated], train[outcome])
    if sys.argv[2:]:
        rows.loc[part.index, "corrected"] = fitted.predict(part[stated])
    else:
        print(judge, brier_score_loss(test[outcome], fitted.predict(test[stated])))
if sys.argv[2:]:
    rows.to_csv(sys.argv[2], index=False)
