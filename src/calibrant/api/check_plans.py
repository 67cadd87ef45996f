"""From a check's table in `calibrant.toml` to work that is ready to run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from calibrant.api.baselines import is_file
from calibrant.api.recording import Recorder
from calibrant.errors import CalibrantError
from calibrant.inputs.table import DataIssue
from calibrant.inputs.workspace import Progress
from calibrant.llm.calling import IN_A_FILE, Calling
from calibrant.llm.usage import OnProgress
from calibrant.oversight.config import FILE_KEYS, Config, beside
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import Verdict
from calibrant.store.records import Headline

if TYPE_CHECKING:
    from calibrant.llm.model import Model


class Checked(Protocol):
    """What a check needs of a report."""

    @property
    def verdict(self) -> Verdict: ...
    @property
    def reasons(self) -> tuple[str, ...]: ...
    @property
    def data_quality_issues(self) -> tuple[DataIssue, ...]: ...
    @property
    def run_id(self) -> str | None: ...
    @property
    def queue(self) -> Settlement | None: ...
    def answer(self) -> list[str]: ...
    def headlines(self) -> tuple[Headline, ...]: ...


class Savable(Protocol):
    def to_json(self) -> str: ...


@dataclass(frozen=True)
class Occasion:
    recorder: Recorder
    set_baseline: bool
    progress: Progress | None
    on_progress: OnProgress | None
    golden_checks: list[Any] = field(default_factory=list)
    """Their reports so far, which validate the judge of a trace check even with no store."""


Work = Callable[[Occasion, str | None], tuple[Checked, Savable | None]]
"""Takes the baseline to compare with, and gives the report and the run's own baseline."""


@dataclass(frozen=True)
class Planned:
    name: str
    kind: str
    dataset: str
    baseline: str | None
    run: Work


def plan_check(name: str, config: Config, path: Path) -> Planned:
    """A wrong key shows here, before any check has run."""
    entry = config.checks[name]
    given: dict[str, Any] = {"risk": config.risk} | entry.model_dump(exclude_none=True)
    given |= {key: beside(path, given[key]) for key in FILE_KEYS if key in given}
    if (model := given.get("model", "")).startswith(IN_A_FILE):
        given["model"] = f"{IN_A_FILE}{path.parent / model.removeprefix(IN_A_FILE)}"
    baseline = given.get("baseline")
    if baseline and is_file(baseline):
        baseline = given["baseline"] = str(path.parent / baseline)
    try:
        if "max_regression" in given and not baseline:
            raise CalibrantError("max_regression takes a baseline to compare with.")
        work = _PLANNERS[entry.kind]([beside(path, pattern) for pattern in entry.data], given)
    except CalibrantError as error:
        raise CalibrantError(f"{path}, in [checks.{name}]: {error}") from None
    return Planned(name, entry.kind, ", ".join(entry.data), baseline, work)


def _among(given: dict[str, Any], keys: Iterable[str]) -> Any:
    return {key: given[key] for key in keys if key in given}


def _fields_of(shape: Any, given: dict[str, Any]) -> Any:
    return _among(given, (each.name for each in fields(shape)))


def _audit(files: list[str], given: dict[str, Any]) -> Work:
    from calibrant.api.audit import run_audit
    from calibrant.api.reading import Reading, source_and_options
    from calibrant.confidence.settings import AuditSettings

    source, options = source_and_options(
        files, given.get("correct"), **_among(given, Reading.__optional_keys__)
    )
    settings = AuditSettings.checked(**_fields_of(AuditSettings, given))
    return lambda now, baseline: run_audit(
        source,
        options,
        settings,
        now.recorder,
        baseline,
        gate=True,
        keep=now.set_baseline,
        progress=now.progress,
        replacing=given.get("baseline") if now.set_baseline else None,
    )


def _inflation(files: list[str], given: dict[str, Any]) -> Work:
    from calibrant.api.inflation import ScoreReading, run_inflation, score_options
    from calibrant.scoring.inflation_settings import InflationSettings

    options = score_options(
        given.get("human_score"), **_among(given, ScoreReading.__optional_keys__)
    )
    settings = InflationSettings(**_fields_of(InflationSettings, given))
    return lambda now, baseline: run_inflation(
        files,
        options,
        settings,
        now.recorder,
        baseline,
        gate=True,
        keep=now.set_baseline,
        progress=now.progress,
    )


def _align(files: list[str], given: dict[str, Any]) -> Work:
    from calibrant.api.align import AlignJob
    from calibrant.scoring.inflation_settings import InflationSettings
    from calibrant.scoring.items import ItemColumns
    from calibrant.scoring.judge_file import load_judge

    judge = load_judge(given.get("rubric"), given.get("template"))
    settings = InflationSettings(**_fields_of(InflationSettings, given))
    others = _among(given, ("judge_id", "recorded", "held_out", "seed", "item", "note"))

    def run(now: Occasion, baseline: str | None) -> tuple[Checked, None]:
        model = replace(_model(given), fresh=True)
        job = AlignJob(
            judge, model, settings, _among(given, ItemColumns.__optional_keys__), **others
        )
        return job.run(files, now.recorder, None, now.on_progress), None

    return run


def _trace(files: list[str], given: dict[str, Any]) -> Work:
    from calibrant.api.trace_judging import NO_BASELINE, TraceJob
    from calibrant.traces.gate import TraceLimits
    from calibrant.traces.judge import TraceJudge
    from calibrant.traces.log import TraceColumns

    judge = TraceJudge.of(**_among(given, ("risk", "domain", "constraints", "rubric")))
    limits, columns = (
        TraceLimits(**_fields_of(TraceLimits, given)),
        _among(given, TraceColumns.__optional_keys__),
    )

    def run(now: Occasion, baseline: str | None) -> tuple[Checked, Savable | None]:
        job = TraceJob(
            judge,
            _model(given),
            limits,
            columns,
            now.recorder,
            True,
            given.get("judge_id"),
            now.on_progress,
            tuple(now.golden_checks),
        )
        if given["kind"] == "trace":
            return job.run(files, None, baseline)
        report, own = job.run(None, files, NO_BASELINE if now.set_baseline else baseline)
        now.golden_checks.append(report)
        return report, own

    return run


def _model(given: dict[str, Any]) -> "Model":
    """Only as its check runs, so that a missing key stops that check alone."""
    from calibrant.llm.model import Model

    return Model.checked(given["model"], **_among(given, Calling.__optional_keys__))


_PLANNERS = {
    "trace": _trace,
    "golden": _trace,
    "audit": _audit,
    "inflation": _inflation,
    "align": _align,
}
