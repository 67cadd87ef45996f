"""Decisions as rows that `audit`, `inflation`, `align` and the golden check read unchanged."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from calibrant.keys import ItemKind
from calibrant.oversight.review.decisions import Ruling
from calibrant.oversight.review.samples import is_right
from calibrant.store.review_records import Item

Use = Literal["audit", "inflation", "align", "golden"]

KINDS_FOR: dict[Use, tuple[ItemKind, ...]] = {
    "audit": ("accepted", "wrong"),
    "inflation": ("score",),
    "align": ("score", "unscored"),
    "golden": ("trace",),
}
_PASSED_ON = (
    *("id", "judge_id", "model_version", "prompt_version", "input", "output", "reference"),
    *("category", "link", "judge_score"),
)


def label_rows(items: Sequence[Item], rulings: Mapping[str, Ruling]) -> Iterator[dict[str, Any]]:
    """`items` are the open ones too: where a sample is half done, each label stands for two."""
    asked, done = Counter(map(_draw, items)), Counter(_draw(i) for i in items if i.id in rulings)
    unfinished = {draw[0] for draw in asked - done}
    for item in (item for item in items if item.id in rulings):
        ruling, chance = rulings[item.id], item.chance * done[_draw(item)] / asked[_draw(item)]
        if item.kind == "trace":
            # A judge's misses are among the traces that it rates low, which are read last.
            row, chance = _trace(item, ruling), 0.0 if item.run_id in unfinished else chance
        else:
            row = {name: item.content[name] for name in _PASSED_ON if name in item.content}
            row |= (
                _score(item, ruling) if item.kind in KINDS_FOR["align"] else _answer(item, ruling)
            )
        if row:
            yield row | {"review_chance": chance, "review_item": item.id}


def _draw(item: Item) -> tuple[str, str, str, float]:
    return item.run_id, item.judge_hash, item.kind, item.chance


def _answer(item: Item, ruling: Ruling) -> dict[str, Any]:
    right = is_right(ruling, item.content.get("judge_score"))
    return {"confidence": item.content["confidence"], "correct": right}


def _score(item: Item, ruling: Ruling) -> dict[str, Any]:
    return {
        "judge_scale": item.scale,
        "judge_justification": item.content.get("justification"),
        "human_score": ruling.score,
        "human_scores": ruling.scores,
        "human_note": next(filter(None, (each.reason for each in ruling.decisions)), None),
    }


def _trace(item: Item, ruling: Ruling) -> dict[str, Any]:
    trace = item.content["trace"]
    if not trace["steps"]:
        return {}
    return {
        **{name: trace[name] for name in ("id", "question", "domain", "model", "link")},
        "context": item.content["context"],
        "steps": [step["text"] for step in trace["steps"]],
        "final_answer": item.content["answer"],
        "overconfident": ruling.outcome != "sound",
        "expert_score": ruling.score,
        "judge_severity": trace["severity"],
    }
