"""Auditing one group: figures, diagnosis, thresholds and verdict from its tally."""

from calibrant.confidence.advice import call_for_review, explain_ece, recommend, summarise
from calibrant.confidence.bins import flag_bins, make_bins, merge_regions
from calibrant.confidence.diagnosis import diagnose
from calibrant.confidence.doubts import (
    LOW_SAMPLE,
    ROWS_ADVISED,
    ROWS_TO_PASS,
    find_doubts,
    sample_notes,
)
from calibrant.confidence.findings import GroupAudit, Recommendation, Review
from calibrant.confidence.settings import AuditSettings
from calibrant.confidence.thresholds import set_thresholds
from calibrant.inputs.groups import LoggedGroup
from calibrant.reports.verdict import SLACK, decide, growth_to_settle, worst
from calibrant.reports.wording import counted, roughly
from calibrant.stats import calibration, ranking
from calibrant.stats.coverage import Coverage
from calibrant.stats.estimate import reaches


def audit_group(
    group: LoggedGroup, coverage: Coverage | None, settings: AuditSettings
) -> GroupAudit:
    n, unlabelled = round(group.tally.rows.sum()), round(group.unlabelled.rows.sum())
    if coverage is None:
        return _without_labels(group, unlabelled)

    binning, slack = settings.binning, SLACK[settings.risk]
    tally = coverage.tally
    effective_n, accuracy = float(tally.overall.effective_rows[0]), float(tally.overall.accuracy[0])
    bounds = binning.bounds(tally.confidence)
    curve = calibration.reliability_curve(tally, bounds)
    error = calibration.calibration_error(tally, bounds)
    ece, auroc = coverage.widen(error.ece), ranking.auroc(tally)

    bins = make_bins(curve, coverage.traffic, binning)
    flags = tuple(flag_bins(bins, curve.outcomes.effective_rows.tolist(), settings.min_bin_count))
    diagnosis = diagnose(error, curve, bins, auroc, settings.min_bin_count)
    doubts = list(find_doubts(group, coverage))
    thresholds = set_thresholds(
        group, coverage, doubts, settings.target_accuracy, settings.threshold
    )

    too_few = not reaches(effective_n, ROWS_TO_PASS)
    ece_verdict = decide(ece, settings.max_ece, slack=slack, in_doubt=too_few or bool(doubts))
    threshold_verdict = thresholds.tested.verdict if thresholds.tested else "pass"
    reasons = [explain_ece(ece, settings), *(doubt.reason for doubt in doubts)]
    if too_few and ece_verdict != "fail":
        reasons.append(
            f"A pass takes {ROWS_TO_PASS} independent labelled rows; there are {int(effective_n)}."
        )
    if thresholds.tested:
        reasons.append(thresholds.summary)
    labels_needed = None
    if ece_verdict == "inconclusive" and not doubts:
        growth = growth_to_settle(ece, settings.max_ece, slack=slack, likely=error.debiased)
        if growth is None and effective_n < ROWS_ADVISED:
            growth = ROWS_ADVISED / effective_n  # too few as yet to tell how near the limit it is
        if growth is not None:
            labels_needed = roughly(n * (max(growth, ROWS_TO_PASS / effective_n) - 1))
            reasons.append(f"About {labels_needed:,} more labels may settle it.")

    return GroupAudit(
        key=group.key,
        verdict=worst((ece_verdict, threshold_verdict)),
        summary=summarise(
            ece_verdict, diagnosis, ece, auroc, confidence=tally.mean_confidence, accuracy=accuracy
        ),
        reasons=tuple(reasons),
        recommendation=recommend(
            ece_verdict, threshold_verdict, diagnosis, auroc, doubts, labels_needed, settings.risk
        ),
        review=call_for_review(ece.value, settings.max_ece, diagnosis, flags),
        n=n,
        effective_n=effective_n,
        unlabelled=unlabelled,
        unusable=group.unusable,
        low_sample_warning=not reaches(effective_n, LOW_SAMPLE),
        labels_needed=labels_needed,
        accuracy=accuracy,
        mean_confidence=tally.mean_confidence,
        ece=ece,
        mce=error.maximum,
        overconfidence_score=error.overconfidence,
        underconfidence_score=error.underconfidence,
        equal_mass_ece=calibration.equal_mass_ece(tally, settings.bins),
        smooth_ece=calibration.smooth_ece(tally),
        brier=calibration.brier(tally, curve),
        auroc=auroc,
        pearson=ranking.pearson(tally),
        spearman=ranking.spearman(tally),
        accept_threshold=thresholds.accept,
        thresholds=thresholds,
        diagnosis=diagnosis,
        bins=bins,
        flagged_bins=flags,
        regions=tuple(merge_regions(bins, flags)),
        blind_ranges=coverage.blind,
        most_confidently_wrong=group.worst_rows,
        notes=tuple(sample_notes(effective_n, bins, coverage)),
    )


def _without_labels(group: LoggedGroup, unlabelled: int) -> GroupAudit:
    reason = (
        f"Nothing to audit: {counted(unlabelled, 'row')} without a label and "
        f"{counted(group.unusable, 'unusable row')}."
    )
    step = (
        "Label a random sample of its rows." if unlabelled else "Mend the rows that were left out."
    )
    return GroupAudit(
        key=group.key,
        verdict="inconclusive",
        summary=reason,
        reasons=(reason,),
        recommendation=Recommendation("medium", step),
        review=Review(required=False, mandatory=False, reasons=()),
        n=0,
        effective_n=0.0,
        unlabelled=unlabelled,
        unusable=group.unusable,
        low_sample_warning=True,
    )
