"""`calibrant.review`."""

import getpass
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from calibrant.errors import CalibrantError, require
from calibrant.oversight.review.decisions import by_item, new_decision, rulings_of
from calibrant.oversight.review.labels import KINDS_FOR, Use, label_rows
from calibrant.oversight.review.views import ItemView
from calibrant.saved_files import Pathlike
from calibrant.store.database import DEFAULT_FOLDER, Location
from calibrant.store.queue import ItemFilter
from calibrant.store.review_records import Decision
from calibrant.store.store import Store

if TYPE_CHECKING:
    from calibrant.reports.settlement import Settlement

REVIEWER_VARIABLE = "CALIBRANT_REVIEWER"


class ItemFilters(TypedDict, total=False):
    kind: str | None
    judge: str | None
    run: str | None
    mandatory: bool


def review(store: Location = DEFAULT_FOLDER, *, reviewer: str | None = None) -> "ReviewQueue":
    """The review queue in a store, as `reviewer` sees it.

    The name defaults to `CALIBRANT_REVIEWER`, and then to the login name.
    """
    return ReviewQueue(store, reviewer or usual_reviewer())


def usual_reviewer() -> str:
    return os.environ.get(REVIEWER_VARIABLE) or getpass.getuser()


class ReviewQueue:
    """An item is named by its id, or the start of it."""

    def __init__(self, store: Location, reviewer: str) -> None:
        self._location, self.reviewer = store, reviewer

    def list(
        self,
        *,
        decided: bool | None = False,
        limit: int | None = 50,
        **filters: Unpack[ItemFilters],
    ) -> Sequence[ItemView]:
        """The most pressing first. By default, the open ones."""
        with Store(self._location) as store:
            return views(
                store, store.queue.ids(_filter(store, decided, filters), limit=limit), self.reviewer
            )

    def show(self, item: str) -> ItemView:
        with Store(self._location) as store:
            return views(store, [store.queue.find(item).id], self.reviewer)[0]

    def decide(
        self,
        item: str,
        answer: str | float,
        *,
        reason: str | None = None,
        score: float | None = None,
    ) -> ItemView:
        """`answer` is one of the item's `choices`, or a score on its `scale`.

        A trace may also take an expert's `score` from 1 to 5. The result is no longer blind.
        """
        with Store(self._location) as store:
            return decide(store, item, answer, self.reviewer, reason, score)

    def settlement(self, run: str) -> "Settlement":
        """Where a run stands now: its verdict after review, and the tests of its samples."""
        with Store(self._location) as store:
            return settlement(store, store.find(run).id)

    def labels(
        self, use: Use | None = None, **filters: Unpack[ItemFilters]
    ) -> Sequence[dict[str, Any]]:
        """Rows for `use`, which can be left out where the labels are all of one kind."""
        require(use is None or use in KINDS_FOR, "--for", " or ".join(KINDS_FOR), use)
        with Store(self._location) as store:
            where = _filter(store, None, filters)
            use = use or _only_use(store, where)
            kinds = _kinds(use, where)
            ids = [id for kind in kinds for id in store.queue.ids(replace(where, kind=kind))]
            rulings = rulings_of(store.queue.decisions_on(ids))
            return [*label_rows([*store.queue.with_ids(ids)], rulings)]

    def export_sheet(self, path: Pathlike, **filters: Unpack[ItemFilters]) -> int:
        """Write the open items as a .csv or .tsv to fill in, and count them."""
        from calibrant.inputs.row_files import write_rows
        from calibrant.oversight.review.sheets import sheet_row

        if Path(path).suffix.lower() not in (".csv", ".tsv"):
            raise CalibrantError(f"A sheet is a .csv or .tsv file, and not {path}.")
        if Path(path).exists():
            raise CalibrantError(f"{path} is already there and may hold decisions, so it was left.")
        if not (rows := [*map(sheet_row, self.list(limit=None, **filters))]):
            raise CalibrantError("No item is open.")
        write_rows(lambda: rows, Path(path), "utf-8-sig")  # Excel takes UTF-8 only with its mark
        return len(rows)

    def export_sign_offs(
        self, path: Pathlike, *, reasons: bool = False, **filters: Unpack[ItemFilters]
    ) -> int:
        """Add decisions to a file to commit, and count the new ones. Reasons may quote a row."""
        from calibrant.oversight.review.sign_offs import write_sign_offs

        with Store(self._location) as store:
            decisions: Iterable[Decision] = store.queue.decisions()
            if any(filters.values()):
                ids = set(store.queue.ids(_filter(store, True, filters)))
                decisions = (each for each in decisions if each.item_id in ids)
            return write_sign_offs(Path(path), decisions, reasons=reasons)

    def import_decisions(self, source: Any) -> int:
        """Take in all of a filled-in sheet or a sign-off file, or none. Counts the new ones."""
        from calibrant.oversight.review.sign_offs import read_sign_offs

        is_path = isinstance(source, str | os.PathLike) and Path(source).is_file()
        if is_path and Path(source).suffix.lower() == ".json":
            signed = read_sign_offs(Path(source))
            with Store(self._location, create=True) as store, store.writing():
                known = {each.id for each in store.queue.decisions()}
                store.queue.decide(new := [each for each in signed if each.id not in known])
            return len(new)
        with Store(self._location) as store:
            new = [*self._from_sheet(store, source)]
            with store.writing():
                store.queue.decide(new)
        return len(new)

    def _from_sheet(self, store: Store, source: Any) -> Iterable[Decision]:
        from calibrant.oversight.review.sheets import filled_rows

        new: dict[str, list[Decision]] = defaultdict(list)
        for row in filled_rows(source):
            try:
                item = store.queue.find(row.item)
                decision = new_decision(
                    item, row.decision, row.reviewer or self.reviewer, row.reason, row.score
                )
                if _is_news(decision, [*store.queue.decisions_on([item.id]), *new[item.id]]):
                    new[item.id].append(decision)
                    yield decision
            except CalibrantError as error:
                raise CalibrantError(f"At {row.place}: {error} Nothing was imported.") from None


def views(store: Store, item_ids: Sequence[str], reviewer: str | None) -> list[ItemView]:
    decisions = by_item(store.queue.decisions_on(item_ids))
    return [
        ItemView.of(item, decisions.get(item.id, ()), reviewer)
        for item in store.queue.with_ids(item_ids)
    ]


def decide(
    store: Store,
    item: str,
    answer: str | float,
    reviewer: str,
    reason: str | None,
    score: float | None,
) -> ItemView:
    with store.writing():
        decision = new_decision(store.queue.find(item), answer, reviewer, reason, score)
        store.queue.decide([decision])
    return views(store, [decision.item_id], decision.reviewer)[0]


def settlement(store: Store, run_id: str) -> "Settlement":
    from calibrant.oversight.review.settling import settle_in

    return settle_in(store, store.standings.of_run(run_id))


def _is_news(decision: Decision, earlier: Sequence[Decision]) -> bool:
    """A sheet may be stale, or someone else's under the importer's name. So it changes no mind."""
    own = {
        (d.outcome, d.score)
        for d in earlier
        if d.reviewer.casefold() == decision.reviewer.casefold()
    }
    if own and (decision.outcome, decision.score) not in own:
        raise CalibrantError(
            f"{decision.reviewer} has decided this item otherwise. If this is someone else's "
            "decision, give their name in `reviewer`. To change it, use `calibrant review decide`."
        )
    return not own


def _filter(store: Store, decided: bool | None, filters: ItemFilters) -> ItemFilter:
    run_id = store.find(run).id if (run := filters.get("run")) else None
    return ItemFilter(
        decided, filters.get("kind"), filters.get("judge"), run_id, bool(filters.get("mandatory"))
    )


def _kinds(use: Use, where: ItemFilter) -> list[str]:
    """Rows that were picked for being wrong are no sample of anything, and must be asked for."""
    return [k for k in KINDS_FOR[use] if k == where.kind or (where.kind is None and k != "wrong")]


def _only_use(store: Store, where: ItemFilter) -> Use:
    def has(kind: str) -> bool:
        return bool(store.queue.count(replace(where, decided=True, kind=kind)))

    uses = [use for use in KINDS_FOR if any(map(has, _kinds(use, where)))]
    if "inflation" in uses:
        uses.remove("align")
    if not uses:
        raise CalibrantError("No row has been labelled yet.")
    if uses[1:]:
        raise CalibrantError(f"There are labels for {' and '.join(uses)}. Choose with --for.")
    return uses[0]
