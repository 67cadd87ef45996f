"""DeepEval: a row for each test case, whether of one turn or a conversation."""

from collections.abc import Generator
from typing import Any

from calibrant.inputs.harnesses.json_stream import EACH, values_at
from calibrant.inputs.harnesses.log import (
    GRADER_FAILED,
    NOT_GRADED,
    WHOLE_ROW,
    Log,
    Row,
    as_list,
    as_object,
    item_named_by,
)
from calibrant.inputs.json_records import KeyPath
from calibrant.inputs.names import simplified
from calibrant.inputs.text import TextFile
from calibrant.keys import VERSIONS

CASES = ("testCases", "conversationalTestCases")


class DeepEvalLog(Log):
    tool, result_fields = "DeepEval", ("success", "metricsData")

    def __init__(self, text: TextFile, run: KeyPath) -> None:
        """`run` leads to the object that has the test cases."""
        self._text, self._cases = text, {(*run, kind, EACH) for kind in CASES}
        # These follow the cases, and so take a pass of their own.
        found = []
        if text.holds(b'"hyperparameters"'):
            found = [value for _, value in values_at(text, {(*run, "hyperparameters")})]
        settings = as_object(next(iter(found), None))
        named = {simplified(key): value for key, value in settings.items()}
        self._shared = {key: named.get(simplified(key)) for key in ("model", *VERSIONS)}
        self._shared["hyperparameters"] = settings or None

    def rows(self) -> Generator[Row]:
        for number, (_, case) in enumerate(values_at(self._text, self._cases), 1):
            place = f"test case {number}"
            if isinstance(case, dict):
                yield _with_faults(Row(place, case, _usual(case) | self._shared))
            else:
                yield Row(place, {}, {}, {WHOLE_ROW: "the test case is not a JSON object"})


def _usual(case: dict[str, Any]) -> dict[str, Any]:
    question, answer = case.get("input"), case.get("actualOutput")
    opening, messages = question, _messages(case)
    if messages:
        roles = [message["role"] for message in messages]
        last = max((at for at, role in enumerate(roles) if role == "assistant"), default=None)
        question, answer = messages[:last], None if last is None else messages[last]["content"]
        asked = [message["content"] for message in messages if message["role"] == "user"]
        opening = case.get("scenario") or asked
    return {
        # Names cannot tell items apart: by default they are numbers, or a test function's name.
        "item_id": item_named_by(opening, case.get("context"), case.get("expectedOutput")),
        "id": case.get("name"),
        "input": question,
        "output": answer,
        "messages": messages or None,
        "context": case.get("context") or case.get("retrievalContext"),
    }


def _messages(case: dict[str, Any]) -> list[dict[str, Any]]:
    """In older releases, a turn is a test case: a question with its answer."""
    messages = []
    for turn in map(as_object, as_list(case.get("turns") or case.get("testCases"))):
        said = [("user", turn.get("input")), ("assistant", turn.get("actualOutput"))]
        for role, content in [(turn["role"], turn.get("content"))] if "role" in turn else said:
            messages.append({"role": role, "content": content})
    return messages


def _with_faults(row: Row) -> Row:
    metrics = as_list(row.own.get("metricsData"))
    for index, metric in enumerate(map(as_object, metrics)):
        if metric.get("error") or metric.get("score") is None:
            metric["score"] = None
            row.strike(("metricsData", index), GRADER_FAILED)
    if row.unscored or not metrics:
        row.own["success"] = None
        row.strike(("success",), GRADER_FAILED if metrics else NOT_GRADED)
    return row
