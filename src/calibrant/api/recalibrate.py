"""`calibrant.recalibrate`."""

from collections.abc import Sequence
from typing import Any, Unpack

from calibrant import defaults
from calibrant.api.reading import Reading, source_and_options
from calibrant.api.recording import Recorder, noted_settings
from calibrant.confidence.recalibration_report import RecalibrationReport
from calibrant.confidence.settings import AuditSettings
from calibrant.inputs.predictions import PredictionReader
from calibrant.inputs.workspace import Progress, Workspace
from calibrant.reports.verdict import Risk
from calibrant.stats.cross_validation import FOLDS
from calibrant.store.database import Location


def recalibrate(
    data: Any = None,
    /,
    correct: Any = None,
    *,
    risk: Risk = "medium",
    max_ece: float = defaults.MAX_ECE,
    target_accuracy: float | None = None,
    store: Location | None = None,
    record: bool = True,
    tags: Sequence[str] = (),
    commit: str | None = None,
    dataset: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> RecalibrationReport:
    """Fit, for each group, what its confidence should have been, and its thresholds.

    The arguments are those of `audit`. The verdict is on the corrected confidence, on held-out
    rows. `report.map` corrects and routes new confidences, and `report.map.save(path)` keeps it.

    >>> saved = recalibrate([0.99] * 500 + [0.9] * 500, [1] * 470 + [0] * 230 + [1] * 300).map
    >>> round(saved.calibrate(0.9), 2), saved.route(0.9), saved.route(0.99)
    (0.6, 'escalate', 'accept')
    """
    settings = AuditSettings.checked(risk=risk, max_ece=max_ece, target_accuracy=target_accuracy)
    source, options = source_and_options(data, correct, **reading)
    recorder = Recorder(store, record, tags, commit, dataset)
    with Workspace(progress) as workspace:
        reader = PredictionReader(
            source, options, workspace, fingerprint=recorder.is_on, folds=FOLDS
        )
        log, folds = reader.log(), reader.parts()
        read = reader.dataset() if recorder.is_on else None
    report = RecalibrationReport.of(log, folds, settings, options.columns.confidence)
    return recorder.save(report, noted_settings(settings, options), read)
