"""The report of an alignment. Its verdict is on the judge that it says to use."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from calibrant.errors import CalibrantError
from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.table import DataIssue
from calibrant.keys import judge_key
from calibrant.llm.usage import Preview, Usage
from calibrant.reports.data_quality import input_section, left_out
from calibrant.reports.document import Bullets, Case, Document, Section
from calibrant.reports.model_calls import preview_answer, preview_section, usage_bullets
from calibrant.reports.report import Report
from calibrant.reports.verdict import Verdict
from calibrant.reports.wording import of_files, points
from calibrant.saved_files import write_text
from calibrant.scoring.align_description import example_sections, held_out_blocks, trial_table
from calibrant.scoring.examples import Example
from calibrant.scoring.held_out import HeldOutTest
from calibrant.scoring.inflation_findings import GroupInflation
from calibrant.scoring.inflation_report import score_headline
from calibrant.scoring.inflation_settings import Limits
from calibrant.scoring.search import Trial
from calibrant.store.records import Headline


@dataclass(frozen=True, slots=True)
class Plan:
    seed: int
    calibration_rows: int
    held_out_rows: int
    smallest_gain: float
    """About the least fall in MAE that so many held-out rows are likely to show."""
    held_out_uses: int
    """Stored runs that held out many of the same rows, this one included."""

    def sentence(self, scale: ScoreScale) -> str:
        return (
            f"{self.held_out_rows:,} rows are held out, and {self.calibration_rows:,} calibrate. "
            f"That can show a fall in mean error of about {points(self.smallest_gain, scale)} or "
            "more; a smaller gain will look like noise."
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class AlignReport(Report):
    kind: ClassVar[str] = "align"

    verdict: Verdict = "inconclusive"
    reasons: tuple[str, ...] = ("Nothing was sent.",)
    recommended: bool = False
    """Whether the new judge is to be used in place of the plain one."""
    judge_id: str
    calibration_id: str | None = None
    prompt_version: str
    """Of the judge that is to be used."""
    scale: str
    settings: Limits
    plan: Plan
    held_out: HeldOutTest | None = None
    examples: tuple[Example, ...] = ()
    trials: tuple[Trial, ...] = ()
    added_tokens: int | None = None
    """In each call's prompt."""
    notes: tuple[str, ...] = ()
    judge_file: str | None = None
    prompt: str | None = None
    """For any other harness, with {{ name }} where a row's text goes."""
    usage: Usage | None = None
    dry_run: Preview | None = None
    files: tuple[str, ...]
    rows: int
    unusable_rows: int
    data_quality_issues: tuple[DataIssue, ...]
    reading: dict[str, str]
    run_id: str | None = None

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the judge file, and its prompt beside it. Returns where the judge went.

        A judge that is not recommended never replaces a file, and goes to NAME.rejected.toml.
        """
        if self.judge_file is None or self.prompt is None:
            raise CalibrantError("A dry run makes no judge.")
        target = Path(path)
        if target.exists() and not self.recommended:
            target = target.with_suffix(".rejected.toml")
        write_text(target, self.judge_file)
        write_text(target.with_suffix(".prompt.txt"), self.prompt)
        return target

    @property
    def in_use(self) -> GroupInflation | None:
        test = self.held_out
        return None if test is None else test.aligned if self.recommended else test.plain

    def headlines(self) -> tuple[Headline, ...]:
        if self.in_use is None or self.usage is None:
            return ()
        key = judge_key(self.judge_id, self.usage.model_version, self.prompt_version)
        return (score_headline(replace(self.in_use, key=key, verdict=self.verdict)),)

    def answer(self) -> list[str]:
        scale = ScoreScale.parse(self.scale)
        lines = (
            [*preview_answer(self.dry_run), self.plan.sentence(scale)]
            if self.dry_run
            else self._outcome(scale)
        )
        return [*lines, *self.notes, *left_out(self.unusable_rows, self.rows)]

    def _outcome(self, scale: ScoreScale) -> Iterator[str]:
        assert self.held_out
        assert self.in_use
        test, which = self.held_out, "new" if self.recommended else "plain"
        moves = [
            f"{name} went from {points(each.before, scale, signed=signed)} to "
            f"{points(each.after, scale, signed=signed)}"
            for name, signed in (("bias", True), ("MAE", False))
            if (each := test.changes.get(name.lower()))
        ]
        found = (
            f"On {self.plan.held_out_rows:,} held-out rows, {', and '.join(moves)}."
            if moves
            else ""
        )
        if self.recommended:
            yield f"Use the new judge. {found}"
        else:
            yield f"Keep the plain judge, and not the new one. {test.objections[0]}"
            yield from filter(None, [found])
        if self.recommended or self.trials:
            yield f"The verdict is on the {which} judge. {self.in_use.summary}"
        else:
            yield (
                "The verdict is the worse of the two judges'. With your examples: "
                f"{test.aligned.summary}"
            )
        if self.verdict == "inconclusive" and self.in_use.labels_needed:
            yield "Next: score more labelled rows with it, and run `inflation` on them."
        elif self.verdict == "fail":
            yield (
                "Next: try a stronger model or a sharper rubric. Until then, correct its scores "
                "with `inflation`."
            )

    def describe(self, *, details: bool) -> Document:
        scale, answer = ScoreScale.parse(self.scale), self.answer()
        sections = [preview_section(self.dry_run)] if self.dry_run else []
        if self.held_out:
            facts = (
                f"calibration id: {self.calibration_id}",
                f"the examples add about {self.added_tokens:,} tokens to each call",
            )
            blocks = [
                Bullets("Why", self.reasons),
                *held_out_blocks(self.held_out, scale),
                trial_table(self.trials),
            ]
            sections = [
                Section(
                    "", [*blocks, usage_bullets(self.usage, *facts, self.plan.sentence(scale))]
                ),
                *example_sections(self.examples, self.held_out, scale, details=details),
            ]
        sections.append(
            input_section(
                self.reading, self.data_quality_issues, self.unusable_rows, details=details
            )
        )
        cases = [Case(self.judge_id, self.verdict, [*answer, *self.reasons])]
        return Document(
            f"Alignment{of_files(self.files)} ({self.judge_id})",
            self.verdict,
            answer,
            sections,
            cases,
        )
