"""What an audit asks of people: sign-offs on its report and its thresholds, and labels on rows."""

from collections.abc import Callable, Mapping, Sequence

from calibrant.confidence.findings import GroupAudit
from calibrant.confidence.report import AuditReport
from calibrant.keys import VERSIONS, judge_of
from calibrant.oversight.review.asking import (
    Asking,
    by_judge,
    joined,
    judged_by,
    version_hash,
    version_of,
)
from calibrant.oversight.review.from_answers import AuditRows, ask_about_rows
from calibrant.reports.wording import counted, cut, group_name, with_interval
from calibrant.store.review_records import Docket, Priority, hash_of

AcceptThresholds = dict[str, float | None]
_GROUPS_SHOWN = 50


def audit_docket(
    report: AuditReport,
    rows: AuditRows,
    dataset: str,
    dataset_hash: str,
    in_force: Callable[[str, str], AcceptThresholds],
) -> Docket:
    """`in_force` gives a judge's earlier thresholds, by its name in a store and in a baseline."""
    dockets, settings = [], report.settings
    for judge, groups in by_judge(report.groups, dataset).items():
        asking, versions = Asking(judge), dict.fromkeys(version_of(g.key) for g in groups)
        hashes = version_hash(versions), _findings_hash(groups, dataset_hash)
        _ask_sign_off(asking, groups, hashes, dataset)
        now = _accept_thresholds(groups)
        before: AcceptThresholds = {}
        if settings.risk == "high":
            before = in_force(judge, judge_of(groups[0].key) or "")
            _ask_about_thresholds(asking, before, now, hashes)
        samples = []
        for version in versions:
            own = [group for group in groups if version_of(group.key) == version]
            samples += ask_about_rows(asking, version, own, rows, settings)
        dockets.append(
            asking.docket(
                *judged_by(groups, report.comparison),
                samples=tuple(samples),
                at_best=report.comparison.verdict if report.comparison else "pass",
                thresholds=now,
                thresholds_before=before,
            )
        )
    return joined(dockets)


def thresholds_by_judge(groups: Sequence[GroupAudit]) -> dict[str, AcceptThresholds]:
    return {judge: _accept_thresholds(own) for judge, own in by_judge(groups, "").items()}


def _accept_thresholds(groups: Sequence[GroupAudit]) -> AcceptThresholds:
    """By names that a new version leaves as they are, unless it stands beside the old one."""
    left_out = () if len({version_of(group.key) for group in groups}) > 1 else VERSIONS
    return {
        group_name(
            {n: v for n, v in group.key.items() if n not in left_out}
        ): group.accept_threshold
        for group in groups
    }


def _findings_hash(groups: Sequence[GroupAudit], dataset_hash: str) -> str:
    """Other columns, limits or another window of the same file are not what was signed."""
    return hash_of(
        dataset_hash, [(g.key, g.n, g.verdict, g.reasons, g.review.reasons) for g in groups]
    )


def _ask_sign_off(
    asking: Asking, groups: Sequence[GroupAudit], hashes: tuple[str, str], dataset: str
) -> None:
    if not (needing := [group for group in groups if group.review.required]):
        return
    # An override lifts every group's verdict, so each one that does not pass is shown.
    shown = [g for g in groups if g.review.required or g.verdict != "pass"]
    findings = [
        {
            "group": group_name(g.key),
            "verdict": g.verdict,
            "rows": g.n,
            "ece": with_interval(g.ece),
            "lines": list(dict.fromkeys((g.summary, *g.reasons, *g.review.reasons))),
        }
        for g in shown[:_GROUPS_SHOWN]
    ]
    asking.ask(
        "report",
        *hashes,
        subject=dataset,
        why=" ".join(needing[0].review.reasons),
        priority=Priority.URGENT
        if any(g.review.mandatory for g in needing)
        else Priority.MANDATORY,
        rubric_version=needing[0].key.get("prompt_version"),
        content={"groups": findings, "more_groups": len(shown) - len(findings)},
    )


def _ask_about_thresholds(
    asking: Asking,
    before: Mapping[str, float | None],
    now: AcceptThresholds,
    hashes: tuple[str, str],
) -> None:
    changes = [
        [name, *("none" if each is None else cut(each) for each in (before.get(name), value))]
        for name, value in now.items()
        if before and before.get(name) != value
    ]
    if changes:
        name, old, new = changes[0]
        asking.ask(
            "thresholds",
            hashes[0],
            hash_of(hashes[1], changes),
            subject=name if len(changes) == 1 else counted(len(changes), "group"),
            why=f"At high risk, the accept threshold changed from {old} to {new}.",
            priority=Priority.MANDATORY,
            content={"changes": changes},
        )
