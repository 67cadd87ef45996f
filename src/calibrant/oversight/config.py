"""`calibrant.toml`: the checks that a release must pass."""

import glob
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    field_validator,
)

from calibrant import defaults
from calibrant.errors import CalibrantError
from calibrant.reports.verdict import Risk
from calibrant.scoring.inflation_settings import Sampling
from calibrant.settings_files import first_error, nearest, read_settings
from calibrant.stats.binning import Closed

FILE_KEYS = ("labels", "rubric", "template")
USUAL_REPORTS = ("calibrant-reports/junit.xml", "calibrant-reports/summary.md")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    @field_validator("risk", "kind", "sampling", mode="before", check_fields=False)
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value


class _Check(_Strict):
    """Each key is an option of its kind's command, with the same default."""

    data: list[str] = Field(min_length=1)
    risk: Risk | None = None
    id: str | None = None
    item: str | None = None
    sheet: str | None = None

    @field_validator("data", "by", "domain", "constraints", mode="before", check_fields=False)
    @classmethod
    def _one_or_more(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @property
    def files(self) -> list[str]:
        """All that it reads."""
        named = (getattr(self, key, None) for key in (*FILE_KEYS, "baseline"))
        return [*self.data, *filter(None, named)]


class _LogCheck(_Check):
    baseline: str | None = None
    max_regression: float | None = None
    review_power: float | None = None
    labels: str | None = None
    count: str | None = None
    label_probability: str | None = None
    by: list[str] = []
    time: str | None = None
    since: str | datetime | date | None = None


class _Calling(_Strict):
    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    max_tokens: int | None = None
    max_cost: float | None = None
    price: str | None = None
    batch: bool | None = None


class _Scores(_Strict):
    max_bias: float | None = None
    max_error_rate: float | None = None
    rubric: str | None = None
    human_score: str | None = None
    category: str | None = None


class AuditCheck(_LogCheck):
    kind: Literal["audit"] = "audit"
    max_ece: float | None = None
    target_accuracy: float | None = None
    threshold: float | None = None
    bins: int | None = None
    bins_closed: Closed | None = None
    min_bin_count: int | None = None

    confidence: str | None = None
    correct: str | None = None
    prediction: str | None = None
    label: str | None = None
    scale: str | float | None = None


class InflationCheck(_LogCheck, _Scores):
    kind: Literal["inflation"]
    judge_score: str | None = None
    scale: str | None = None
    sampling: Sampling | None = None


class AlignCheck(_Check, _Scores, _Calling):
    kind: Literal["align"]
    template: str | None = None
    judge_id: str | None = None
    recorded: bool | None = None
    held_out: float | None = None
    seed: int | None = None
    input: str | None = None
    response: str | None = None
    reference: str | None = None
    note: str | None = None


class TraceCheck(_Check, _Calling):
    kind: Literal["trace", "golden"]
    baseline: str | None = None
    rubric: str | None = None
    domain: list[str] = []
    constraints: list[str] = []
    judge_id: str | None = None
    review_share: float | None = None
    seed: int | None = None
    min_recall: float | None = None
    max_false_alarms: float | None = None
    max_move: float | None = None
    trace: str | None = None
    question: str | None = None
    context: str | None = None
    correct: str | None = None
    label: str | None = None


KINDS: dict[str, type[_Check]] = {
    "audit": AuditCheck,
    "inflation": InflationCheck,
    "align": AlignCheck,
    "trace": TraceCheck,
    "golden": TraceCheck,
}


def _kind_of(table: object) -> str:
    return str(table.get("kind", "audit")).lower() if isinstance(table, dict) else "audit"


Check = Annotated[
    Annotated[AuditCheck, Tag("audit")]
    | Annotated[InflationCheck, Tag("inflation")]
    | Annotated[AlignCheck, Tag("align")]
    | Annotated[TraceCheck, Tag("trace")]
    | Annotated[TraceCheck, Tag("golden")],
    Discriminator(_kind_of),
]


class Config(_Strict):
    risk: Risk = "medium"
    junit: str = USUAL_REPORTS[0]
    markdown: str = USUAL_REPORTS[1]
    sign_offs: str = defaults.SIGN_OFFS
    webhook: str | None = Field(None, repr=False)
    checks: dict[str, Check] = Field(min_length=1)


def load_config(path: Path) -> Config:
    if not path.exists():
        raise CalibrantError(f"There is no {path}. `calibrant init` writes a starter.")
    try:
        return Config.model_validate(read_settings(path))
    except ValidationError as error:
        raise CalibrantError(f"{path}: {_explain(first_error(error))}") from None


def beside(config: Path, pattern: str) -> str:
    """A file or pattern in the configuration, as seen from the working folder."""
    path = config.parent / Path(pattern).expanduser()
    return str(
        path if path.exists() else glob.escape(str(config.parent)) / Path(pattern).expanduser()
    )


def _explain(error: Any) -> str:
    where = [str(part) for part in error["loc"][:4]]
    if error["type"] == "union_tag_invalid":
        return f"'kind' in [checks.{where[1]}] is wrong. It must be one of {', '.join(KINDS)}."
    key, table = where[-1], f" in [checks.{where[1]}]" if len(where) == 4 else ""
    if error["type"] == "extra_forbidden":
        kinds = [kind for kind, shape in KINDS.items() if key in shape.model_fields]
        if table and kinds:
            return f"'{key}'{table} is for a check with kind = \"{kinds[0]}\"."
        if kinds:
            return f"'{key}' belongs in a check's table, under [checks.NAME]."
        if table and key in Config.model_fields:
            return f"'{key}'{table} belongs at the top of the file, above the first table."
        allowed = (KINDS[where[2]] if table else Config).model_fields
        return f"unknown key '{key}'{table}. {nearest(key, allowed)}"
    if where[0] == "checks" and not table:
        return "it needs one or more checks, each a table named [checks.NAME]."
    if error["type"] == "missing":
        return f"'{key}' is missing{table}."
    return f"'{key}'{table} is wrong. {error['msg']}."
