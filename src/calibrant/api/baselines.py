"""From what `--baseline` names to a comparison."""

import os
from pathlib import Path

from calibrant.api.recording import Recorder
from calibrant.confidence.baseline import Baseline
from calibrant.confidence.comparison import Comparison, compare_with, without_baseline
from calibrant.confidence.settings import AuditSettings
from calibrant.errors import CalibrantError, StoreError
from calibrant.keys import judge_of
from calibrant.saved_files import read_file
from calibrant.store.store import PREVIOUS, RunFilter, Store

Reference = str | os.PathLike[str]


def is_file(reference: Reference) -> bool:
    """No run's id or pin looks like this."""
    return not isinstance(reference, str) or reference.endswith(".json") or os.sep in reference


def compare_to(
    reference: Reference,
    current: Baseline,
    dataset: str,
    settings: AuditSettings,
    recorder: Recorder,
    *,
    gate: bool,
) -> Comparison:
    """In a gate, a baseline that cannot be had is a finding. Elsewhere it is bad usage."""
    try:
        name, baseline = _load(reference, current, dataset, recorder, gate=gate)
    except CalibrantError as error:
        is_broken = isinstance(error, StoreError)
        if (recorder.check and is_broken) or not (gate or reference == PREVIOUS):
            raise
        advice = " Take one with `calibrant check --set-baseline`." if recorder.check else ""
        return without_baseline(os.fspath(reference), error.postable + advice, gate=gate)
    return compare_with(baseline, name, current, settings, gate=gate)


def _load(
    reference: Reference, current: Baseline, dataset: str, recorder: Recorder, *, gate: bool
) -> tuple[str, Baseline]:
    name = os.fspath(reference)
    if is_file(reference):
        return name, Baseline.parse(read_file(Path(name)), name)
    if recorder.store is None:
        raise CalibrantError(f"Finding the run '{name}' takes a store.")
    with Store(recorder.store) as store:
        if name != PREVIOUS:
            run = store.find(name)
        else:
            where = RunFilter("audit", "pass" if gate else None, check=recorder.check)
            judges = sorted({judge for group in current.groups if (judge := judge_of(group.key))})
            if not (found := store.previous(where, dataset, current.dataset_hash, judges)):
                whose = (
                    "this check on this judge or data" if recorder.check else "this judge or data"
                )
                raise CalibrantError(f"There is no earlier {'passing ' * gate}run of {whose}.")
            run = found
        return f"run {run.id}", Baseline.parse(store.content(run, "baseline"), f"run {run.id}")
