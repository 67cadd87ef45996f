"""The review queue in a store: items, and the decisions that are only ever added to them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Any

from calibrant.errors import NotFoundError
from calibrant.store.database import Database, all_of, in_pages, limited, marks
from calibrant.store.records import Run
from calibrant.store.review_records import Decision, Docket, Item, Priority

_ITEM = [field.name for field in fields(Item)]
_DECISION = [field.name for field in fields(Decision)]
_ORDER = "priority, created_at, id"
_SHORTEST_PREFIX = 4
_WAITS = """SELECT 1 FROM run_items JOIN items ON items.id = item_id
    WHERE run_items.run_id = standings.run_id AND run_items.judge = standings.judge
        AND is_mandatory = 1 AND is_decided = 0"""


@dataclass(frozen=True, slots=True)
class ItemFilter:
    """An item must match every field that is set."""

    decided: bool | None = False
    kind: str | None = None
    judge: str | None = None
    run_id: str | None = None
    mandatory: bool = False

    def sql(self) -> tuple[str, list[object]]:
        return all_of(
            {
                "is_decided = ?": None if self.decided is None else int(self.decided),
                "kind = ?": self.kind,
                "judge = ?": self.judge,
                "id IN (SELECT item_id FROM run_items WHERE run_id = ?)": self.run_id,
                "priority < ?": int(Priority.OPTIONAL) if self.mandatory else None,
            }
        )


class Queue:
    """Methods that write are for use inside `Database.writing`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, run: Run, docket: Docket) -> set[str]:
        """Returns the judges whose standings now wait for a mandatory item.

        An item that is there already stays as it is, unless this run makes it more pressing.
        """
        database, ids = self._database, [item.id for item in docket.items]
        if docket.decisions:
            self.decide(docket.decisions)
        known = {item.id: item for item in self.with_ids(ids)}
        decided = {each.item_id for each in self.decisions_on(ids)}
        rows = []
        for item in docket.items:
            if (old := known.get(item.id)) and (old.is_decided or old.priority <= item.priority):
                continue
            if old:
                database.rows("DELETE FROM items WHERE id = ?", item.id)
            content = (old.content if old else {}) | item.content
            noted = {"run_id": run.id, "created_at": run.created_at, "content": json.dumps(content)}
            noted_flags = {"is_blind": int(item.is_blind), "is_decided": int(item.id in decided)}
            values = {name: getattr(item, name) for name in _ITEM} | noted | noted_flags
            rows.append(list((values | {"priority": int(item.priority)}).values()))
        database.insert("items", _ITEM, rows, if_new=True)
        links = (
            (run.id, ask.item_id, standing.judge, int(ask.is_mandatory))
            for standing in docket.standings
            for ask in standing.terms.asks
        )
        columns = ["run_id", "item_id", "judge", "is_mandatory"]
        database.insert("run_items", columns, links, if_new=True)
        return {
            standing.judge
            for standing in docket.standings
            if any(ask.is_mandatory and ask.item_id not in decided for ask in standing.terms.asks)
        }

    def release(self, run_id: str) -> None:
        """Delete the items that only this run asked for."""
        self._database.rows(
            """DELETE FROM items WHERE id IN (SELECT item_id FROM run_items WHERE run_id = ?)
            AND NOT EXISTS (SELECT 1 FROM run_items WHERE item_id = items.id AND run_id <> ?)""",
            run_id,
            run_id,
        )

    def decide(self, decisions: Sequence[Decision]) -> None:
        database = self._database
        database.insert("decisions", _DECISION, map(attrgetter(*_DECISION), decisions), if_new=True)
        for ids in in_pages(sorted({each.item_id for each in decisions})):
            database.rows(f"UPDATE items SET is_decided = 1 WHERE id IN ({marks(ids)})", *ids)
            asking = f"SELECT run_id FROM run_items WHERE item_id IN ({marks(ids)})"
            database.rows(
                f"""UPDATE standings SET is_held = 0
                WHERE run_id IN ({asking}) AND is_held = 1 AND NOT EXISTS ({_WAITS})""",
                *ids,
            )
        database.note_change()

    def find(self, reference: str) -> Item:
        """The item whose id this is, or is the start of."""
        query = "SELECT id FROM items WHERE id >= ? AND id < ? LIMIT 2"
        found = self._database.rows(query, reference, reference + "g")
        ids = [id for (id,) in found if id.startswith(reference)]
        if len(ids) != 1 or len(reference) < _SHORTEST_PREFIX:
            raise NotFoundError(f"No one item has the id '{reference[:40]}'.")
        return next(self.with_ids(ids))

    def ids(self, where: ItemFilter, *, limit: int | None = None, offset: int = 0) -> list[str]:
        """The most pressing first, and then the oldest."""
        condition, parameters = where.sql()
        query = f"SELECT id FROM items WHERE {condition} ORDER BY {_ORDER} {limited(limit, offset)}"
        return [id for (id,) in self._database.rows(query, *parameters)]

    def neighbour(self, item: Item, where: ItemFilter, *, after: bool) -> str | None:
        condition, parameters = where.sql()
        order = _ORDER if after else "priority DESC, created_at DESC, id DESC"
        found = self._database.rows(
            f"""SELECT id FROM items
            WHERE {condition} AND ({_ORDER}) {">" if after else "<"} (?, ?, ?)
            ORDER BY {order} LIMIT 1""",
            *parameters,
            *attrgetter("priority", "created_at", "id")(item),
        )
        return found[0][0] if found else None

    def with_ids(self, ids: Sequence[str]) -> Iterator[Item]:
        """In the order of `ids`."""
        for page in in_pages(ids):
            query = f"SELECT {', '.join(_ITEM)} FROM items WHERE id IN ({marks(page)})"
            found = {row[0]: row for row in self._database.rows(query, *page)}
            yield from (_item(found[id]) for id in page if id in found)

    def count(self, where: ItemFilter) -> int:
        condition, parameters = where.sql()
        query = f"SELECT count(*) FROM items WHERE {condition}"
        return int(self._database.rows(query, *parameters)[0][0])

    def open_counts(self) -> Counter[tuple[str, bool]]:
        """By judge, and by whether the items are mandatory."""
        query = "SELECT judge, priority, count(*) FROM items WHERE is_decided = 0 GROUP BY 1, 2"
        counts = Counter[tuple[str, bool]]()
        for judge, priority, items in self._database.rows(query):
            counts[judge, priority < Priority.OPTIONAL] += items
        return counts

    def last_decided(self, judge: str, kind: str, judge_hash: str, limit: int) -> Iterator[Item]:
        found = self._database.rows(
            """SELECT items.id FROM items JOIN decisions ON item_id = items.id
            WHERE is_decided = 1 AND judge = ? AND items.kind = ? AND items.judge_hash = ?
            GROUP BY items.id ORDER BY min(decided_at) DESC LIMIT ?""",
            *(judge, kind, judge_hash, limit),
        )
        return self.with_ids([id for (id,) in found])

    def decisions_on(self, item_ids: Sequence[str]) -> list[Decision]:
        pages = (
            self._decisions(f"WHERE item_id IN ({marks(ids)})", ids) for ids in in_pages(item_ids)
        )
        return [decision for page in pages for decision in page]

    def decisions(self, *, limit: int | None = None, offset: int = 0) -> list[Decision]:
        """Oldest first."""
        return self._decisions("", (), limited(limit, offset))

    def _decisions(self, where: str, values: Sequence[str], extent: str = "") -> list[Decision]:
        query = f"SELECT {', '.join(_DECISION)} FROM decisions {where} ORDER BY decided_at, id"
        return [Decision(*row) for row in self._database.rows(f"{query} {extent}", *values)]


def _item(row: tuple[Any, ...]) -> Item:
    item = Item(*row)
    return replace(
        item,
        is_blind=bool(item.is_blind),
        is_decided=bool(item.is_decided),
        content=json.loads(row[-1]),
    )
