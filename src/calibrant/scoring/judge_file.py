"""Rubric and judge files. A judge file is a rubric with a prompt, examples and their pedigree."""

import hashlib
import json
import math
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from calibrant.errors import CalibrantError
from calibrant.reports.report import plain
from calibrant.saved_files import read_text
from calibrant.scoring.examples import Example
from calibrant.scoring.judge import Calibration, Judge
from calibrant.scoring.rubric import Rubric
from calibrant.settings_files import as_settings, read_settings

RubricSource = str | os.PathLike[str] | Mapping[str, Any]

FORMAT, VERSION = "calibrant-judge", 1
_HEADING = """\
# A judge for `calibrant judge --rubric`. The examples quote your rows.
# After an edit, `calibrant align --rubric` tests it again and gives it a new calibration id.

"""


class _JudgeFile(Rubric):
    format: Literal["calibrant-judge"] | None = None
    version: int = VERSION
    template: str | None = None
    calibration: Calibration | None = None
    examples: tuple[Example, ...] = ()

    @model_validator(mode="after")
    def _has_scores_on_its_scale(self) -> Self:
        for number, each in enumerate(self.examples, 1):
            scores = (
                score for score in (each.correct_score, each.inflated_score) if score is not None
            )
            if any(math.isnan(self.score_scale.read(score)) for score in scores):
                raise ValueError(f"example {number} has a score that is off the scale {self.scale}")
        return self


def load_judge(rubric: RubricSource | None, template: str | os.PathLike[str] | None) -> Judge:
    judge = Judge(Rubric.built_in())
    if isinstance(rubric, Mapping):
        judge = _as_judge(dict(rubric), "The rubric")
    elif rubric is not None:
        judge = _as_judge(read_settings(Path(rubric)), os.fspath(rubric))
    if template is None:
        return judge
    is_text = isinstance(template, str) and "{{" in template
    return replace(judge, template=str(template) if is_text else read_text(Path(template)))


def _as_judge(found: Any, name: str) -> Judge:
    if (
        isinstance(found, dict)
        and found.get("format") == FORMAT
        and found.get("version") != VERSION
    ):
        raise CalibrantError(f"{name} has another version of its format. Upgrade Calibrant.")
    if (
        isinstance(found, dict)
        and "examples" in found
        and not found.keys() & {"dimensions", "scale"}
    ):
        found = Rubric.built_in().model_dump() | found
    file = as_settings(found, _JudgeFile, name)
    rubric = Rubric(**{key: getattr(file, key) for key in Rubric.model_fields})
    return Judge(rubric, file.template, file.examples, file.calibration)


def calibrated(
    judge: Judge, model: str, endpoint: str, distribution: Mapping[str, int], *, recommended: bool
) -> Judge:
    examples = _hash(plain(judge.examples))
    tied = [judge.prompt_version, examples, model, endpoint, dict(distribution)]
    return replace(judge, calibration=Calibration(_hash(tied), recommended, *tied))  # type: ignore[arg-type]


def calibration_in_force(judge: Judge, model: str, endpoint: str) -> tuple[str | None, str | None]:
    """The judge's calibration id if it holds for this prompt and model, and any warning."""
    if not (made := judge.calibration):
        return None, None
    now = calibrated(judge, model, endpoint, made.score_distribution, recommended=made.recommended)
    if now.calibration == made:
        warning = "`align` did not recommend this judge over the plain one."
        return made.id, None if made.recommended else warning
    change = "This judge has been edited since `align` tested it"
    if (model, endpoint) != (made.model, made.endpoint):
        change = f"`align` tested this judge with {made.model} at {made.endpoint}"
    return None, f"{change}, so these scores have no calibration_id."


def judge_file_text(judge: Judge) -> str:
    import tomli_w

    whole = {
        "format": FORMAT,
        "version": VERSION,
        **judge.rubric.model_dump(exclude_none=True, exclude={"dimensions"}),
        "template": judge.template_text,
        "calibration": plain(judge.calibration),
        "dimensions": judge.rubric.model_dump()["dimensions"],
        "examples": list(map(_stated, judge.examples)),
    }
    return _HEADING + tomli_w.dumps(whole, multiline_strings=True)


def _stated(example: Example) -> dict[str, Any]:
    return {k: v for k, v in plain(example).items() if v is not None and v is not False and v != {}}


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
