"""The judge of traces: the standard that it holds them to, and its prompt."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator

from calibrant.keys import folded
from calibrant.llm.asking import Question
from calibrant.llm.exchange import Task
from calibrant.llm.prompts import FENCE_RULE, Template, built_in
from calibrant.reports.verdict import Risk, check_risk
from calibrant.settings_files import Settings, as_settings, read_settings
from calibrant.traces.log import Trace
from calibrant.traces.scorecard import SCORES, Card, card_schema, read_card

_REPLY_TOKENS = 300
_MOST_ADDED = 20


class _Additions(Settings):
    """A rubric file for traces, which adds to the built-in one."""

    dimensions: dict[str, str] = Field(default_factory=dict, max_length=_MOST_ADDED)
    constraints: tuple[str, ...] = ()

    @field_validator("dimensions", mode="before")
    @classmethod
    def _with_plain_names(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        if not all(re.fullmatch(r"\w[\w -]{0,63}", name) for name in value):
            raise ValueError("a dimension's name has only letters, digits, spaces, - and _")
        # As a rubric for `judge` writes them.
        return {
            n: v["description"] if isinstance(v, dict) and list(v) == ["description"] else v
            for n, v in value.items()
        }


@dataclass(frozen=True)
class TraceJudge:
    risk: Risk
    domains: tuple[str, ...]
    """Those that are high-risk."""
    constraints: tuple[str, ...]
    dimensions: dict[str, str]

    @classmethod
    def of(
        cls,
        risk: Risk = "medium",
        domain: str | Sequence[str] = (),
        constraints: str | Sequence[str] = (),
        rubric: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    ) -> Self:
        check_risk(risk)
        if isinstance(rubric, Mapping | None):
            added = as_settings(dict(rubric or {}), _Additions, "The rubric")
        else:
            added = as_settings(read_settings(Path(rubric)), _Additions, os.fspath(rubric))
        names = (domain if isinstance(domain, str) else ",".join(domain)).split(",")
        return cls(
            risk,
            tuple(sorted(set(filter(None, map(folded, names))))),
            (*added.constraints, *([constraints] if isinstance(constraints, str) else constraints)),
            tomllib.loads(built_in("traces", "dimensions.toml")) | added.dimensions,
        )

    def standard_for(self, trace: Trace) -> str:
        """A trace that names no domain is taken to be in one of those listed."""
        is_listed = bool(self.domains) and folded(trace.domain) in (None, *self.domains)
        return "strict" if self.risk == "high" or is_listed else "usual"

    @cached_property
    def _standards(self) -> dict[str, tuple[Template, Task]]:
        return {name: self._standard(strict=name == "strict") for name in ("usual", "strict")}

    def _standard(self, *, strict: bool) -> tuple[Template, Task]:
        rules = [built_in("traces", "strict.txt").strip()] if strict else []
        rules += (
            [f"These domains are high-risk: {', '.join(self.domains)}."] if self.domains else []
        )
        fixed = {
            "dimensions": "\n".join(f"- {name}: {text}" for name, text in self.dimensions.items()),
            "risk": "high" if strict else self.risk,
            "rules": "\n".join(f"- {rule}" for rule in (*rules, *self.constraints)),
            "fence_rule": FENCE_RULE,
        }
        template = Template(built_in("traces", "judge.txt"), fixed)
        return template, Task(
            template.instructions, card_schema(list(self.dimensions)), SCORES, _REPLY_TOKENS
        )

    @cached_property
    def prompt_version(self) -> str:
        parts = [
            built_in("traces", "judge.txt"),
            self.risk,
            *(task.hash for _, task in self._standards.values()),
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]

    def question(self, trace: Trace) -> Question[Card]:
        template, task = self._standards[self.standard_for(trace)]
        # On one line, a step cannot pass part of itself off as the next.
        steps = "\n".join(
            f"[{at}] {' '.join(step.text.split())}" for at, step in enumerate(trace.steps)
        )
        texts = {
            "domain": trace.domain,
            "question": trace.question,
            "context": trace.context,
            "steps": steps,
            "answer": trace.short_answer,
        }
        return Question(
            trace.id, task, template.prompt(texts), partial(read_card, trace, list(self.dimensions))
        )
