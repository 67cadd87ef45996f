"""One pass of a judge over a file. Rows wait on disk, so memory does not grow with their text."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from calibrant.errors import CalibrantError
from calibrant.inputs.row_files import Row, RowSpool
from calibrant.inputs.workspace import Workspace
from calibrant.llm.asking import Answer, Question
from calibrant.llm.runner import Runner
from calibrant.llm.usage import Usage
from calibrant.reports.wording import counted
from calibrant.scoring.items import ItemReader
from calibrant.scoring.judge import Judge
from calibrant.scoring.judge_report import JudgedItem, JudgeReport, figures_of
from calibrant.scoring.scorecard import Scorecard
from calibrant.scoring.scored_rows import passed_through, verdict_fields

Waiting = tuple[int, Row, float | None]
"""A row's index, its own fields and its human score."""


class ScoringRun:
    def __init__(
        self,
        reader: ItemReader,
        judge: Judge,
        judge_id: str,
        calibration: tuple[str | None, str | None],
        tolerance: float,
        workspace: Workspace,
    ) -> None:
        """Reads all of the input, so that a fault in it shows before anything is spent."""
        self._reader, self._judge, self._judge_id = reader, judge, judge_id
        (self._calibration_id, self._warning), self._tolerance = calibration, tolerance
        self._waiting, self._done = RowSpool(workspace), RowSpool(workspace)
        self._replies = RowSpool(workspace)
        self._items: dict[int, JudgedItem] = {}
        self._sums: Counter[str] = Counter()
        self._weighed = self._above_its_parts = self._fractional = 0
        columns = {
            part: reader.records.column_of(part) for part in ("id", "category", "human_score")
        }
        for index, item in enumerate(reader):
            waiting = (index, passed_through(item, columns), item.human_score)
            self._fractional += not (item.human_score or 0.0).is_integer()
            if item.problem:
                self._take(waiting, Answer("unusable", error=item.problem))
            else:
                self._waiting.put(len(self._waiting), [waiting, item.texts])
        self._rows = len(self._waiting) + len(self._items)
        if not len(self._waiting):
            first = "".join(f" At {issue.place}, {issue.reason}." for issue in reader.issues[:1])
            raise CalibrantError(f"{reader.records.tables[0].label} has no rows to judge.{first}")

    def _questions(self) -> Iterator[tuple[Waiting, Question[Scorecard]]]:
        for waiting, texts in self._waiting:
            yield waiting, self._judge.question(waiting[1]["id"], texts)

    def _take(self, waiting: Waiting, answer: Answer[Scorecard]) -> None:
        index, row, human_score = waiting
        if self._reader.people_used_another_scale:
            human_score = None
        added = verdict_fields(answer, human_score, self._tolerance)
        if "human_score" not in row:
            del added["correct"]
        self._done.put(index, row | self._identity | added)
        self._replies.put(index, answer.reply)
        self._items[index] = JudgedItem(
            row["id"],
            answer.status,
            added["judge_score"],
            added["confidence"],
            added.get("correct"),
        )
        if card := answer.value:
            for name, each in card.scores.items():
                self._sums[name] += each.score
            self._weighed += card.weighted_score is not None
            self._above_its_parts += all(card.overall_score > s.score for s in card.scores.values())

    @property
    def _identity(self) -> Row:
        return {
            "judge_id": self._judge_id,
            "judge_scale": self._judge.rubric.scale,
            "prompt_version": self._judge.prompt_version,
        } | ({"calibration_id": self._calibration_id} if self._judge.calibration else {})

    def run(self, runner: Runner) -> JudgeReport:
        if runner.model.dry_run:
            preview = runner.preview(question for _, question in self._questions())
            left_out = {"unusable": len(self._items)} if self._items else {}
            return self._report(
                dry_run=preview,
                reasons=("Nothing was sent.",),
                statuses=left_out,
                notes=tuple(self._notes_on_input()),
            )
        runner.run(self._questions(), len(self._waiting), self._take)
        figures, usage = figures_of([self._items[at] for at in range(self._rows)]), runner.usage()
        return self._report(
            **figures,
            dimension_means={name: total / figures["scored"] for name, total in self._sums.items()},
            with_log_probabilities=self._weighed,
            notes=(*self._notes_on_input(), *self._notes_on_scores(usage)),
            usage=usage,
        )

    def _report(self, **figures: Any) -> JudgeReport:
        return JudgeReport(
            judge_id=self._judge_id,
            prompt_version=self._judge.prompt_version,
            calibration_id=self._calibration_id,
            scale=self._judge.rubric.scale,
            files=self._reader.records.files,
            rows=self._rows,
            data_quality_issues=tuple(self._reader.issues),
            reading=self._reader.reading(),
            **figures,
        )

    def _notes_on_scores(self, usage: Usage) -> Iterator[str]:
        if len(usage.model_versions) > 1:
            yield (
                "More than one version of the model answered, and `audit` and `inflation` will "
                "take them apart. --fresh scores every row again."
            )
        if any(item.status == "no_reply" for item in self._items.values()):
            yield "Running again, without --fresh, makes only the calls that got no reply."
        if self._above_its_parts:
            rows = counted(self._above_its_parts, "row")
            yield f"In {rows}, the overall score is above that of every dimension."

    def _notes_on_input(self) -> Iterator[str]:
        if self._warning:
            yield self._warning
        if self._reader.people_used_another_scale:
            yield (
                "People seem to have scored on another scale than the rubric's, "
                "so `correct` is empty in every row. Give the rubric their scale."
            )
        elif self._reader.unreadable_human_scores:
            scores = counted(self._reader.unreadable_human_scores, "human score")
            yield f"{scores} could not be read on the rubric's scale; `correct` is empty there."
        if self._fractional and not self._tolerance:
            scores = counted(self._fractional, "human score")
            yield f"The judge can never equal {scores} between levels. Try --tolerance 0.5."

    def rows(self, model_version: str | None) -> Iterator[Row]:
        """A row that no version answered counts against the one that answered most."""
        for row in self._done:
            row["model_version"] = row["model_version"] or model_version
            yield row

    def judged(self, model_version: str | None) -> Iterator[tuple[Row, dict[str, str | None]]]:
        """Each row that went to the judge, with the texts that it was shown and its `reply`."""
        asked = iter(self._waiting)
        for row, reply in zip(self.rows(model_version), self._replies, strict=True):
            if row["status"] != "unusable":
                yield row, next(asked)[1] | {"reply": reply}
