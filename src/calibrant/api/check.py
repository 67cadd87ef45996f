"""`calibrant.check`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from calibrant.api.audit import run_audit
from calibrant.api.baselines import is_file
from calibrant.api.reading import Reading, source_and_options
from calibrant.api.recording import Recorder
from calibrant.api.runs import runs, save_bundle
from calibrant.confidence.baseline import Baseline
from calibrant.confidence.report import AuditReport
from calibrant.confidence.settings import AuditSettings
from calibrant.errors import CalibrantError
from calibrant.inputs.predictions import ReadOptions
from calibrant.inputs.table import DataIssue
from calibrant.inputs.workspace import Progress
from calibrant.oversight.config import AuditCheck, Config, beside, load_config
from calibrant.oversight.report import CheckReport, CheckResult
from calibrant.saved_files import write_text
from calibrant.store.database import Location
from calibrant.store.store import PREVIOUS

WEBHOOK_VARIABLE = "CALIBRANT_WEBHOOK"
_AGAINST_BASELINE = {"pass": "no regression", "fail": "regression", "inconclusive": "unsettled"}


@dataclass(frozen=True)
class _Planned:
    name: str
    dataset: str
    source: Any
    options: ReadOptions
    settings: AuditSettings
    baseline: str | None


def check(
    config: str | os.PathLike[str] = "calibrant.toml",
    *,
    only: Sequence[str] = (),
    set_baseline: bool = False,
    bundle: str | os.PathLike[str] | None = None,
    store: Location | None = None,
    record: bool = True,
    tags: Sequence[str] = (),
    commit: str | None = None,
    progress: Progress | None = None,
) -> CheckReport:
    """May this release go out? Runs the checks in `config`; one that cannot run never passes.

    Args:
        only: The names of the checks to run, if not all.
        set_baseline: Compare with nothing, and make each passing run its check's baseline.
        bundle: Also write the runs and their inputs to this zip file.
        store, record, tags, commit, progress: As for `audit`.

    Raises:
        CalibrantError: If the configuration is wrong. No check has run by then.
    """
    path = Path(config)
    loaded = load_config(path)
    if unknown := [name for name in only if name not in loaded.checks]:
        raise CalibrantError(
            f"{path} has no check '{unknown[0]}'. It has: {', '.join(loaded.checks)}."
        )
    plans = [_plan(name, entry, loaded, path) for name, entry in loaded.checks.items()]
    if set_baseline and not any(plan.baseline for plan in plans):
        raise CalibrantError(f"No check in {path} has a `baseline` to set.")
    recorder = Recorder(store, record, tags, commit, bundle=None if bundle is None else [])

    skipped = [name for name in loaded.checks if only and name not in only]
    results: list[CheckResult] = []
    issues: list[DataIssue] = []
    for plan in plans:
        if plan.name in skipped:
            continue
        try:
            found = _run(plan, recorder, set_baseline, progress)
        except Exception as error:  # whatever stops one check, the others still run
            results.append(CheckResult.not_run(plan.name, "audit", error))
        else:
            results.append(_result(plan, found, set_baseline))
            issues += found.data_quality_issues

    report = CheckReport.of(results, issues, skipped, set_baseline)
    if report.verdict != "pass" and (url := os.environ.get(WEBHOOK_VARIABLE) or loaded.webhook):
        from calibrant.oversight import webhook

        report = replace(
            report, alert=webhook.post(url, webhook.alert_for(report, recorder.git_commit))
        )
    noted = {
        "config": str(path),
        "checks": [result.name for result in results],
        "set_baseline": set_baseline,
    }
    report = recorder.save(report, noted)
    if bundle is not None:
        save_bundle(Path(bundle), recorder.bundle or ())
    return report


def _plan(name: str, entry: AuditCheck, config: Config, path: Path) -> _Planned:
    given: dict[str, Any] = {"risk": config.risk} | entry.model_dump(exclude_none=True)
    limits = {
        field.name: given[field.name] for field in fields(AuditSettings) if field.name in given
    }
    reading: Any = {key: given[key] for key in Reading.__optional_keys__ if key in given}
    if entry.labels:
        reading["labels"] = beside(path, entry.labels)
    baseline = entry.baseline
    if baseline and is_file(baseline):
        baseline = str(path.parent / baseline)
    try:
        if entry.max_regression is not None and not baseline:
            raise CalibrantError("max_regression takes a baseline to compare with.")
        files = [beside(path, pattern) for pattern in entry.data]
        source, options = source_and_options(files, entry.correct, **reading)
        return _Planned(
            name, ", ".join(entry.data), source, options, AuditSettings.checked(**limits), baseline
        )
    except CalibrantError as error:
        raise CalibrantError(f"{path}, in [checks.{name}]: {error}") from None


def _run(
    plan: _Planned, recorder: Recorder, set_baseline: bool, progress: Progress | None
) -> AuditReport:
    report, own = run_audit(
        plan.source,
        plan.options,
        plan.settings,
        replace(recorder, check=plan.name, dataset=plan.dataset),
        None if set_baseline else plan.baseline,
        gate=True,
        keep=set_baseline,
        progress=progress,
    )
    if set_baseline and plan.baseline and own and report.verdict == "pass":
        _adopt(plan.baseline, own, report, recorder)
    return report


def _adopt(baseline: str, own: Baseline, report: AuditReport, recorder: Recorder) -> None:
    if is_file(baseline):
        write_text(Path(baseline), own.to_json())
    elif recorder.store is None or not recorder.record or report.run_id is None:
        raise CalibrantError(
            f"The baseline '{baseline}' is kept in a store, and this run was not stored."
        )
    elif baseline != PREVIOUS:
        runs(recorder.store).pin(report.run_id, baseline)


def _result(plan: _Planned, report: AuditReport, set_baseline: bool) -> CheckResult:
    answer, against, comparison = report.answer(), None, report.comparison
    if comparison:
        against = f"{_AGAINST_BASELINE[comparison.verdict]}: {comparison.baseline}"
        against += "; the judge changed" if "judge_version" in comparison.changed else ""
    elif set_baseline and plan.baseline:
        against = "set" if report.verdict == "pass" else "not set"
        answer.append(f"It was compared with nothing, and its baseline was {against}.")
    return CheckResult(
        name=plan.name,
        kind=report.kind,
        verdict=report.verdict,
        answer=tuple(answer),
        reasons=report.reasons,
        groups=report.headlines(),
        against_baseline=against,
        run_id=report.run_id,
    )
