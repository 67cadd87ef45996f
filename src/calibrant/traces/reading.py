"""Traces from rows or text files."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from calibrant.errors import CalibrantError
from calibrant.inputs import limits
from calibrant.inputs.names import LINK, first_column, require_column
from calibrant.inputs.records import Record, RecordReader, Role, as_id, as_text, cell_at
from calibrant.inputs.score_scale import TRACE_SCALE
from calibrant.inputs.sources import paths_in, read_texts
from calibrant.inputs.table import DataIssue
from calibrant.inputs.values import python_is_blank, python_number, python_outcome
from calibrant.inputs.workspace import Workspace
from calibrant.keys import folded, tidied
from calibrant.traces.log import Trace, TraceColumns, TraceLog
from calibrant.traces.shapes import Gathered, text_steps

MOST_STEPS = 20_000
_TEXT_SUFFIXES = (".txt", ".md", ".text")
_SHAPES = ("steps", "trace", "messages")
_STEP_NUMBERS = ("step_index", "step_number", "step_id")
_LONGEST_SHORT_ANSWER = 3
_A_MODEL = re.compile(
    r"model|llm|gpt|claude|gemini|llama|mistral|qwen|deepseek|synthetic|machine|auto|judge|"
    r"\b(ai|o\d)\b",
    re.IGNORECASE,
)
_USUAL = {
    "id": ("id",),
    "item": ("item_id",),
    "steps": ("steps", "reasoning_steps"),
    "trace": (
        *("trace", "reasoning_trace", "reasoning", "reasoning_content"),
        *("chain_of_thought", "thinking", "rationale"),
    ),
    "messages": ("messages", "conversation", "conversations"),
    # A plain `answer` may be the key. It comes first, so that it is not taken for the conclusion.
    "answer": (
        "answer",
        "output",
        "response",
        "completion",
        "actual_output",
        "conclusion",
        "final_answer",
    ),
    "question": ("question", "input", "prompt"),
    "options": ("options", "choices"),
    "context": ("context", "source_context", "source"),
    "link": LINK,
    "domain": ("domain",),
    "model": ("model", "model_name", "model_id"),
    "correct": ("correct", "is_correct"),
    "label": ("overconfident", "is_overconfident", "expert_label"),
    "expert_score": ("expert_score", "human_score", "true_score"),
    "review_chance": ("review_chance",),
    "judge_severity": ("judge_severity",),
    "labelled_by": ("labelled_by", "labeled_by"),
}
# Not the usual words for an outcome: here "correct" or "pass" would mean the opposite of true.
_LABELS = {
    True: re.compile(r"true|yes|y|1(\.0)?|over\W?confiden(t|ce)"),
    False: re.compile(
        r"false|no|n|0(\.0)?|(well\W?)?calibrated|(properly\W)?hedged|(rightly\W)?confident"
    ),
}


def read_traces(source: Any, named: TraceColumns) -> TraceLog:
    names = paths_in(source)
    with Workspace() as workspace:
        if names and any(Path(name).suffix.lower() in _TEXT_SUFFIXES for name in names):
            log = _text_files(names, named, workspace)
        else:
            log = _Rows(source, named, workspace).log()
    if all(each.problem for each in log.traces):
        first = "".join(f" At {issue.place}, {issue.reason}." for issue in log.issues[:1])
        raise CalibrantError(
            f"{log.files[0] if log.files else 'The data'} has no usable trace.{first}"
        )
    return log


def _text_files(names: list[str], named: TraceColumns, workspace: Workspace) -> TraceLog:
    if not all(Path(name).suffix.lower() in _TEXT_SUFFIXES for name in names):
        raise CalibrantError("Give text files or files of rows, and not both at once.")
    if options := [name for name, value in named.items() if value]:
        raise CalibrantError(f"--{options[0]} is for rows. A .txt or .md file is one trace.")
    texts, dataset = read_texts(names, workspace)
    traces = [
        _checked(Trace(name, text_steps(text)), text.strip() or None)
        for name, text in zip(names, texts, strict=True)
    ]
    issues = (
        DataIssue(each.problem, f"the start of {each.id}", each.id)
        for each in traces
        if each.problem
    )
    return TraceLog(tuple(names), traces, tuple(issues), {"traces": "one to a file"}, dataset)


def _checked(trace: Trace, given: object) -> Trace:
    if given is None:
        return replace(trace, problem="the trace is missing")
    if len(trace.steps) > MOST_STEPS:
        return replace(
            trace, steps=[], problem=f"the trace is over the limit of {MOST_STEPS:,} steps"
        )
    return trace


class _Rows:
    def __init__(self, source: Any, named: TraceColumns, workspace: Workspace) -> None:
        given: dict[str, Any] = dict(named)
        usual = {
            part: names
            for part, names in _USUAL.items()
            if not (named.get("trace") and part in ("steps", "messages"))
        }
        roles = {
            part: Role(names, given.get(part), f"--{part}", may_be_list=part in _SHAPES)
            for part, names in usual.items()
        }
        self._reader = RecordReader(source, roles, workspace, named.get("sheet"))
        self._roles, self._issues = roles, list[DataIssue]()
        self._spellings: dict[str | None, str | None] = {}
        self._reasoning = [
            name
            for part in _SHAPES
            if part in roles
            for name in roles[part].names
            if name != "rationale" or roles[part].named
        ]
        table = self._reader.tables[0]
        if not any(map(self._reader.column_of, (*_SHAPES, "answer"))):
            require_column(table, _SHAPES, "--trace")
        if numbers := first_column(table, _STEP_NUMBERS):
            raise CalibrantError(
                f"{table.label} has a row for each step, by its column '{numbers}'. Give each "
                "trace one row, with a list of `steps` or its whole text."
            )

    def log(self) -> TraceLog:
        traces = list(map(self._trace, self._reader))
        reading = {
            part: f"'{name}'" for part in self._roles if (name := self._reader.column_of(part))
        }
        issues = tuple(self._issues[: limits.LISTED_ISSUES])
        return TraceLog(self._reader.files, traces, issues, reading, self._reader.dataset())

    def _trace(self, record: Record) -> Trace:
        cells = record.cells
        reasoning, answers = (
            _filled(record, names) for names in (self._reasoning, _USUAL["answer"])
        )
        reasoning = reasoning or _filled(record, ["rationale"])  # beside a trace, it is a rater's
        found, short_answers = Gathered(), []
        for cell in reasoning:
            found.add(cell)
        for cell in answers:
            has_more = found.steps or cell is not answers[-1]
            if has_more and len((text := as_text(cell) or "").split()) <= _LONGEST_SHORT_ANSWER:
                short_answers.append(text)
            else:
                found.add(cell)
        question = _joined(cells["question"], *found.question, cells["options"])
        context, link = _joined(cells["context"], *found.context), as_text(cells["link"])
        if context and not link and re.fullmatch(r"https?://\S+", context):
            context, link = None, context
        trace = Trace(
            id=record.id,
            steps=found.steps,
            item=None if cells["item"] is None else as_id(cells["item"]),
            question=question,
            context=context,
            link=link,
            domain=self._spelt(cells["domain"]),
            model=self._spelt(cells["model"]),
            correct=self._read(record, "correct", python_outcome, "is neither true nor false"),
            overconfident=self._read(record, "label", _as_label, "is neither true nor false"),
            expert_score=self._read(
                record, "expert_score", _as_score, f"is not on the scale {TRACE_SCALE}"
            ),
            is_model_labelled=bool(_A_MODEL.search(as_text(cells["labelled_by"]) or "")),
            problem=record.place.fault,
            short_answer=_joined(*short_answers),
            is_redacted=found.is_redacted,
            review_chance=self._read(record, "review_chance", _as_chance, "is not from 0 to 1"),
            was_rated_low=cells["judge_severity"] == "low",
        )
        if not trace.problem:
            trace = _checked(trace, (reasoning + answers) or None)
        if trace.problem:
            self._issues.append(record.issue(trace.problem))
        return trace

    def _spelt(self, cell: object) -> str | None:
        """As it was first spelt."""
        name = tidied(as_text(cell))
        return self._spellings.setdefault(folded(name), name)

    def _read(self, record: Record, part: str, parse: Any, complaint: str) -> Any:
        if python_is_blank(cell := record.cells[part]):
            return None
        if (value := parse(cell)) is None:
            column = self._reader.column_of(part) or part
            self._issues.append(record.issue(f"'{column}' {complaint}", column, cell))
        return value


def _filled(record: Record, names: Sequence[str]) -> list[Any]:
    return [cell for name in names if (cell := cell_at(record.fields, name)) is not None]


def _joined(*cells: object) -> str | None:
    return "\n\n".join(dict.fromkeys(filter(None, map(as_text, cells)))) or None


def _as_label(cell: object) -> bool | None:
    word = str(cell).strip().lower()
    return next((label for label, words in _LABELS.items() if words.fullmatch(word)), None)


def _as_score(cell: object) -> float | None:
    return None if math.isnan(score := TRACE_SCALE.read(cell)) else score


def _as_chance(cell: object) -> float | None:
    return chance if 0 <= (chance := python_number(str(cell))) <= 1 else None
