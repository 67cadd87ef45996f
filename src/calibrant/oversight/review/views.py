"""An item as one reviewer may see it. Every interface shows this, so that blind stays blind."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from calibrant.inputs.score_scale import ScoreScale
from calibrant.keys import ItemKind
from calibrant.oversight.review.decisions import choices, has_decided, ruling_of
from calibrant.reports.document import Block, Bullets, Column, Paragraph, Table, Verbatim, numbers
from calibrant.reports.history import minute
from calibrant.saved_files import validated
from calibrant.store.review_records import Decision, Item

TITLES: dict[ItemKind, str] = {
    "report": "Report to sign off",
    "thresholds": "Change of thresholds",
    "trace": "Reasoning trace",
    "unscored": "Row with no score",
    "wrong": "Confidently wrong answer",
    "score": "Sampled score",
    "accepted": "Sampled answer",
}
_JUDGES_OWN = ("judge_score", "confidence", "justification", "reply", "error")
_JUDGES_OWN_OF_A_TRACE = (
    *("dimension_scores", "overall_calibration_score", "calibration_score", "severity"),
    *("summary", "findings", "flags", "needs_review", "review_chance"),
)
_TEXTS = {
    "input": "The request",
    "context": "The source context",
    "reference": "The reference answer",
    "output": "The response",
    "answer": "The answer",
}
_WEB_LINK = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ItemView:
    id: str
    kind: ItemKind
    judge: str
    subject: str
    why: str
    mandatory: bool
    decided: bool
    hidden: bool
    """Whether the judge's view and other people's are withheld until this reviewer decides."""
    disputed: bool
    chance: float | None
    scale: str | None
    choices: dict[str, str]
    link: str | None
    """Only ever http or https."""
    rubric_version: str | None
    run_id: str
    created_at: str
    content: dict[str, Any]
    decisions: tuple[Decision, ...]

    @classmethod
    def of(cls, item: Item, decisions: Sequence[Decision], reviewer: str | None) -> Self:
        hidden = item.is_blind and not has_decided(decisions, reviewer)
        link, ruling = _WEB_LINK.fullmatch(item.content.get("link") or ""), ruling_of(decisions)
        return cls(
            id=item.id,
            kind=item.kind,
            judge=item.judge,
            subject=item.subject,
            why=item.why,
            mandatory=item.is_mandatory,
            decided=item.is_decided,
            hidden=hidden,
            disputed=bool(ruling and ruling.is_disputed),
            # A trace's chance would give its severity away.
            chance=None if hidden and item.kind == "trace" else item.chance,
            scale=item.scale,
            choices=choices(item),
            link=link[0] if link else None,
            rubric_version=item.rubric_version,
            run_id=item.run_id,
            created_at=item.created_at,
            content=_without_the_judge(item) if hidden else item.content,
            decisions=() if hidden else tuple(decisions),
        )

    @property
    def state(self) -> str:
        if self.decided:
            return "disputed" if self.disputed else "decided"
        return "mandatory" if self.mandatory else "optional"

    @property
    def title(self) -> str:
        return TITLES[self.kind]

    @property
    def judges_view(self) -> str | None:
        """In a sentence, for a reviewer who has just given theirs blind."""
        if severity := self.content.get("trace", {}).get("severity"):
            return f"The judge rated its overconfidence as {severity}."
        if self.scale and (score := self.content.get("judge_score")) is not None:
            return f"The judge gave it {ScoreScale.parse(self.scale).name_of(score)}."
        confidence = self.content.get("confidence")
        return None if confidence is None else f"Its confidence was {_shown(confidence)}."

    def evidence(self) -> Iterator[Block]:
        """What there is to decide on."""
        content = self.content
        for group in content.get("groups", ()):
            figures = f"ECE {group['ece']} on {group['rows']:,} rows"
            yield Bullets(f"{group['group']}: {group['verdict']}. {figures}", group["lines"])
        if more := content.get("more_groups"):
            yield Paragraph(f"The run has {more:,} more such groups. A decision covers them too.")
        columns = [Column("group"), *numbers("before", "now")]
        yield Table("Accept thresholds", columns, content.get("changes", ()))
        texts = (Verbatim(title, content.get(part) or "") for part, title in _TEXTS.items())
        if "trace" in content:
            from calibrant.traces.description import trace_blocks
            from calibrant.traces.results import TraceResult

            trace = content["trace"] | {"link": None}
            question, *rest = trace_blocks(validated(trace, TraceResult, f"Item {self.id}"))
            yield from (question, *texts, *rest)
        else:
            yield from texts
        said = [
            f"{title}: {_shown(content[part])}"
            for part, title in (
                ("judge_score", "Score"),
                ("confidence", "Confidence"),
                ("error", "Fault"),
            )
            if part in content
        ]
        yield Verbatim(
            "What the model said", "\n".join(filter(None, (*said, content.get("justification"))))
        )
        if not self.link:
            yield Verbatim("The source", content.get("link") or "")

    def background(self) -> list[Verbatim]:
        texts = (("The rubric", "rubric"), ("The judge's raw reply", "reply"))
        return [
            Verbatim(title, self.content[part]) for title, part in texts if self.content.get(part)
        ]

    def history(self) -> Table:
        rows = [
            (minute(d.decided_at), d.reviewer, answer_of(d), d.reason or "") for d in self.decisions
        ]
        titles = ("time (UTC)", "reviewer", "decision", "reason")
        return Table("Decisions", list(map(Column, titles)), rows)


def items_table(views: Sequence[ItemView]) -> Table:
    titles = ("item", "what", "subject", "judge", "state")
    rows = [(view.id, view.title, view.subject[:40], view.judge, view.state) for view in views]
    return Table("The most pressing first", list(map(Column, titles)), rows)


def answer_of(decision: Decision) -> str:
    return ", ".join(
        _shown(part) for part in (decision.outcome, decision.score) if part is not None
    )


def _shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _without_the_judge(item: Item) -> dict[str, Any]:
    # With no scale to answer on, the judge's score is the very answer that is to be checked.
    kept = ("judge_score",) if item.scale is None else ()
    content = {n: v for n, v in item.content.items() if n not in _JUDGES_OWN or n in kept}
    if trace := content.get("trace"):
        content["trace"] = {n: v for n, v in trace.items() if n not in _JUDGES_OWN_OF_A_TRACE}
    return content
