"""Recalibration without Calibrant: one isotonic map for each judge, with a held-out Brier score."""

import sys

import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss

rows = pd.read_csv(sys.argv[1], engine="pyarrow")
rows["calibrated_confidence"] = 0.0
for judge, part in rows.groupby("judge_id"):
    train, test = part[::2], part[1::2]
    if sys.argv[2:]:  # applying, so the fit stands in for a loaded one
        train = train[:1000]
    fitted = IsotonicRegression(out_of_bounds="clip").fit(train["confidence"], train["correct"])
    if sys.argv[2:]:
        rows.loc[part.index, "calibrated_confidence"] = fitted.predict(part["confidence"])
    else:
        print(judge, brier_score_loss(test["correct"], fitted.predict(test["confidence"])))
if sys.argv[2:]:
    rows.to_csv(sys.argv[2], index=False)
