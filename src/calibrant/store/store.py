"""Writing and querying the run history."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import product
from operator import attrgetter
from typing import Any, Self

from calibrant.errors import CalibrantError, NotFoundError, StoreError
from calibrant.store.calls import Calls
from calibrant.store.database import Location, connect, in_pages, limited, marks
from calibrant.store.queue import ItemFilter, Queue
from calibrant.store.records import Attachment, Headline, Role, Run, WholeRun
from calibrant.store.review_records import Docket
from calibrant.store.run_filter import RunFilter, has_row
from calibrant.store.schema import migrate
from calibrant.store.standings import Standings
from calibrant.store.watches import Watches

PREVIOUS = "previous"
_RUN_COLUMNS = [field.name for field in fields(Run) if field.name not in ("tags", "groups")]
_HEADLINE_COLUMNS = [field.name for field in fields(Headline)]
_ATTACHMENT_COLUMNS = ["role", "name", "hash", "size"]
_ID_PREFIX = re.compile("[0-9a-f]{4,}")


@dataclass(frozen=True, slots=True)
class TrendPoint:
    run_id: str
    created_at: str
    group: Headline


class Store:
    def __init__(self, location: Location | None, *, create: bool = False) -> None:
        """With no `location`, a scratch store that is gone once it is closed."""
        self._database = connect(location, create=create)
        self.calls, self.writing = Calls(self._database), self._database.writing
        self.queue, self.standings = Queue(self._database), Standings(self._database)
        self.watches = Watches(self._database)
        try:
            migrate(self._database)
        except BaseException:
            self._database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def revision(self) -> int:
        """It rises whenever a run or a decision comes or goes."""
        return int(self._database.rows("SELECT number FROM revision")[0][0])

    def add(self, runs: Iterable[WholeRun]) -> list[str]:
        """Add all or none, and return the ids of those that were not there already."""
        with self._database.writing():
            self._database.note_change()
            return [whole.run.id for whole in runs if self._add(whole)]

    def _add(self, whole: WholeRun) -> bool:
        database, run = self._database, whole.run
        if database.rows("SELECT 1 FROM runs WHERE id = ?", run.id):
            return False
        values = {name: getattr(run, name) for name in _RUN_COLUMNS}
        values["settings"] = json.dumps(run.settings)
        database.insert("runs", _RUN_COLUMNS, [list(values.values())])
        database.insert(
            "run_tags",
            ["run_id", "tag", "created_at"],
            [(run.id, tag, run.created_at) for tag in set(run.tags)],
        )
        headline, attached = attrgetter(*_HEADLINE_COLUMNS), attrgetter(*_ATTACHMENT_COLUMNS)
        database.insert(
            "run_groups",
            ["run_id", "position", "created_at", *_HEADLINE_COLUMNS],
            [(run.id, at, run.created_at, *headline(group)) for at, group in enumerate(run.groups)],
        )
        database.insert(
            "attachments",
            ["run_id", "position", *_ATTACHMENT_COLUMNS],
            [(run.id, at, *attached(each)) for at, each in enumerate(whole.attachments)],
        )
        database.insert(
            "pins", ["name", "run_id"], [(name, run.id) for name in whole.pins], if_new=True
        )
        held = self.queue.add(run, whole.docket)
        self.standings.add(run, whole.docket.standings, whole.figures, held)
        self.calls.link(run.id, whole.call_ids)
        self.calls.adopt(run.id, whole.calls)
        for each in whole.attachments:
            is_new = not database.rows("SELECT 1 FROM blobs WHERE hash = ?", each.hash)
            if is_new and each.content is not None:
                packed = zlib.compress(each.content, level=1)
                database.insert("blobs", ["hash", "content"], [(each.hash, packed)])
        return True

    def whole(self, run: Run) -> WholeRun:
        ids = self.queue.ids(ItemFilter(None, run_id=run.id))
        reviewed = tuple(self.queue.with_ids(ids)), tuple(self.queue.decisions_on(ids))
        return WholeRun(
            run,
            self.attachments(run.id),
            tuple(name for name, pinned in self.pins().items() if pinned == run.id),
            calls=self.calls.of_run(run.id),
            docket=Docket(tuple(self.standings.of_run(run.id)), *reviewed),
            figures=self.standings.by_domain(run.id),
        )

    def delete(self, run_ids: Sequence[str]) -> None:
        """Delete runs, and the content, calls and items that only they hold. Not pinned ones."""
        database = self._database
        with database.writing():
            database.note_change()
            pinned = {run_id: name for name, run_id in self.pins().items()}
            for run_id in run_ids:
                if run_id in pinned:
                    raise CalibrantError(
                        f"Run {run_id} is pinned as '{pinned[run_id]}', so nothing was deleted. "
                        f"Run `calibrant runs unpin {pinned[run_id]}` first."
                    )
                held = database.rows("SELECT hash FROM attachments WHERE run_id = ?", run_id)
                self.calls.release(run_id)
                self.queue.release(run_id)
                database.rows("DELETE FROM runs WHERE id = ?", run_id)
                for (content,) in held:
                    if not database.rows(
                        "SELECT 1 FROM attachments WHERE hash = ? LIMIT 1", content
                    ):
                        database.rows("DELETE FROM blobs WHERE hash = ?", content)

    def pins(self) -> dict[str, str]:
        return dict(self._database.rows("SELECT name, run_id FROM pins ORDER BY name"))

    def pin(self, name: str, run_id: str) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,99}", name) or name == PREVIOUS or name.endswith(".json"):
            raise CalibrantError(
                f"A pin's name has letters, digits, '.', '-' and '_', and is not '{PREVIOUS}' or "
                f"a file's name; got '{name}'."
            )
        with self._database.writing():
            self._database.rows("DELETE FROM pins WHERE name = ?", name)
            self._database.insert("pins", ["name", "run_id"], [(name, run_id)])

    def unpin(self, name: str) -> None:
        with self._database.writing():
            if not self._database.rows("DELETE FROM pins WHERE name = ? RETURNING name", name):
                raise CalibrantError(f"No run is pinned as '{name}'.")

    def find(self, reference: str) -> Run:
        """The run with this pinned name or id, or whose id starts this way."""
        prefix = self.pins().get(reference, reference)
        found = []
        if _ID_PREFIX.fullmatch(prefix):
            found = self._runs("runs.id >= ? AND runs.id < ?", [prefix, prefix + "g"], limit=2)
        if len(found) > 1:
            raise CalibrantError(f"More than one run's id starts with {reference}.")
        if not found:
            raise NotFoundError(
                f"There is no run or pin '{reference}'.",
                quoting=f"The store is {self._database.name}.",
            )
        return found[0]

    def runs(self, where: RunFilter, *, limit: int | None = None) -> list[Run]:
        """Newest first."""
        if where.judge is None and where.tag is None:
            return self._runs(*where.sql(), limit=limit)
        # Walking the judge's or tag's own index is quick whether few runs have it or all do.
        table, column = ("run_tags", "tag") if where.judge is None else ("run_groups", "judge")
        condition, parameters = where.sql(clock=table)
        latest = f"""SELECT run_id FROM {table} CROSS JOIN runs
            WHERE {column} = ? AND runs.id = run_id AND {condition}
            GROUP BY {table}.created_at, run_id
            ORDER BY {table}.created_at DESC, run_id DESC {limited(limit)}"""
        return self._runs(f"id IN ({latest})", [getattr(where, column), *parameters], limit=limit)

    def trend(self, judge: str | None, where: RunFilter, *, limit: int) -> list[TrendPoint]:
        """The latest `limit` headlines of one judge, or of all, oldest first."""
        clock = "runs" if judge is None else "run_groups"
        condition, parameters = where.sql(clock=clock)
        if judge is not None:
            condition, parameters = f"judge = ? AND {condition}", [judge, *parameters]
        rows = self._database.rows(
            f"""SELECT run_id, runs.created_at, run_groups.{", run_groups.".join(_HEADLINE_COLUMNS)}
            FROM {clock} CROSS JOIN {"run_groups" if judge is None else "runs"}
            WHERE runs.id = run_id AND {condition}
            ORDER BY {clock}.created_at DESC, run_id DESC, position DESC LIMIT ?""",
            *parameters,
            limit,
        )
        return [TrendPoint(run_id, time, Headline(*rest)) for run_id, time, *rest in rows[::-1]]

    def previous(
        self, where: RunFilter, dataset: str, dataset_hash: str, judges: Sequence[str]
    ) -> Run | None:
        """The latest run with this dataset's name and one of these judges, or else with either."""
        condition, parameters = where.sql()
        others: list[tuple[str, list[str]]] = [("true", [])]
        if where.verdict and where.check:
            # What waits for review, or was turned down in it, has not passed the check.
            condition += f""" AND NOT {has_row("standings", "is_held = 1")} AND NOT EXISTS (
                SELECT 1 FROM run_items JOIN decisions USING (item_id)
                WHERE run_id = runs.id AND outcome = 'reject')"""
        if where.verdict and not where.check:
            # Outside a check, any audit may have passed with no baseline. That must clear neither
            # data that has failed before it, nor the very data that is now being gated.
            condition += """ AND NOT EXISTS (SELECT 1 FROM runs AS failed
                WHERE failed.dataset_hash = runs.dataset_hash AND failed.verdict = 'fail'
                    AND failed.created_at < runs.created_at)"""
            others.insert(0, ("dataset_hash <> ?", [dataset_hash]))
        same_judge = f"judge IN ({marks(judges)})" if judges else "judge IS NULL"
        judged = has_row("run_groups", same_judge)
        likenesses = [
            (f"dataset = ? AND {judged}", [dataset, *judges]),
            (judged, [*judges]),
            ("dataset = ?", [dataset]),
        ]
        if not self._database.rows(f"SELECT 1 FROM run_groups WHERE {same_judge} LIMIT 1", *judges):
            del likenesses[:2]  # they would walk every run to find nothing
        for (other, hashes), (alike, names) in product(others, likenesses):
            query, values = f"{condition} AND {other} AND {alike}", [*parameters, *hashes, *names]
            if found := self._runs(query, values, limit=1):
                return found[0]
        return None

    def attachments(self, run_id: str, role: Role | None = None) -> tuple[Attachment, ...]:
        rows = self._database.rows(
            f"""SELECT {", ".join(_ATTACHMENT_COLUMNS)}, content
            FROM attachments LEFT JOIN blobs USING (hash)
            WHERE run_id = ? AND role = coalesce(?, role) ORDER BY position""",
            run_id,
            role,
        )
        try:
            return tuple(
                Attachment(kind, name, digest, size, packed and zlib.decompress(packed))
                for kind, name, digest, size, packed in rows
            )
        except zlib.error as error:
            raise StoreError(f"Run {run_id} is damaged: {error}.") from None

    def content(self, run: Run, role: Role) -> bytes:
        for attachment in self.attachments(run.id, role):
            if attachment.content:
                return attachment.content
        raise CalibrantError(f"Run {run.id} is of the kind '{run.kind}', and has no {role}.")

    def _runs(
        self, condition: str, parameters: Sequence[object], *, limit: int | None
    ) -> list[Run]:
        rows = self._database.rows(
            f"""SELECT {", ".join(_RUN_COLUMNS)} FROM runs WHERE {condition}
            ORDER BY created_at DESC {limited(limit)}""",
            *parameters,
        )
        ids = [row[0] for row in rows]
        tags = self._children("run_tags", ["tag"], "tag", ids)
        groups = self._children("run_groups", _HEADLINE_COLUMNS, "position", ids)
        runs = []
        for row in rows:
            values = dict(zip(_RUN_COLUMNS, row, strict=True))
            values["settings"] = json.loads(values["settings"])
            values["tags"] = tuple(tag for (tag,) in tags[row[0]])
            values["groups"] = tuple(Headline(*group) for group in groups[row[0]])
            runs.append(Run(**values))
        return runs

    def _children(
        self, table: str, columns: Sequence[str], order: str, run_ids: Sequence[str]
    ) -> dict[str, list[list[Any]]]:
        children = defaultdict(list)
        for ids in in_pages(run_ids):
            query = (
                f"SELECT run_id, {', '.join(columns)} FROM {table} WHERE run_id IN ({marks(ids)})"
            )
            for run_id, *values in self._database.rows(f"{query} ORDER BY {order}", *ids):
                children[run_id].append(values)
        return children
