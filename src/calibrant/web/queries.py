"""The query parameters that pages and the JSON API share, and what they select."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import AwareDatetime, BaseModel, Field

from calibrant.api.review import settlement
from calibrant.keys import ItemKind
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import Verdict
from calibrant.store.queue import ItemFilter
from calibrant.store.records import Run
from calibrant.store.run_filter import RunFilter
from calibrant.store.store import Store
from calibrant.web.bodies import RunPage

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


class Paging(BaseModel):
    limit: int = Field(50, ge=1, le=500)
    offset: int = Field(0, ge=0, le=10**9)


class RunQuery(BaseModel):
    kind: str | None = None
    verdict: Verdict | None = None
    judge: str | None = None
    check: str | None = None
    tag: str | None = None
    before: AwareDatetime | None = Field(None, gt=_EARLIEST, lt=_LATEST)
    limit: int = Field(50, ge=1, le=500)

    def page(self, store: Store) -> RunPage:
        runs = store.runs(RunFilter(**self.model_dump(exclude={"limit"})), limit=self.limit + 1)
        shown = runs[: self.limit]
        return RunPage(
            shown, shown[-1].created_at.replace("+00:00", "Z") if runs[self.limit :] else None
        )


class ItemQuery(Paging):
    state: Literal["open", "decided", "all"] = "open"
    kind: ItemKind | None = None
    judge: str | None = None
    run: str | None = None
    mandatory: bool = False

    def where(self, store: Store) -> ItemFilter:
        decided = None if self.state == "all" else self.state == "decided"
        return ItemFilter(
            decided, self.kind, self.judge, self.run and store.find(self.run).id, self.mandatory
        )


Paged = Annotated[Paging, Query()]
Runs = Annotated[RunQuery, Query()]
Items = Annotated[ItemQuery, Query()]


def review_of(store: Store, run: Run) -> Settlement | None:
    found = settlement(store, run.id)
    return found if found.open_mandatory or found.open_optional or found.decided else None
