"""What each run says of each judge: its verdict, and its figures for trends."""

import json
from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import astuple, dataclass, fields
from operator import attrgetter, itemgetter

from calibrant.store.database import Database
from calibrant.store.records import Figure, Headline, Run, main_of
from calibrant.store.review_records import Ask, Sample, SampledRow, Standing, Terms

_FIGURE = [field.name for field in fields(Figure)]
_HEADLINE = [field.name for field in fields(Headline)]
_STANDING = [
    "run_id",
    "judge",
    "kind",
    "stream",
    "created_at",
    "verdict",
    "is_held",
    "terms",
    "summary",
]
# These runs find a map or sum up others, and give no verdict on a judge as it is.
_NO_STANDING = ("recalibration", "check")


@dataclass(frozen=True, slots=True)
class Stream:
    """Runs that take each other's place. `name` is their check's, or empty."""

    judge: str
    kind: str
    name: str


@dataclass(frozen=True, slots=True)
class DatedStanding:
    run_id: str
    created_at: str
    is_held: bool
    standing: Standing


@dataclass(frozen=True, slots=True)
class DatedFigure:
    run_id: str
    created_at: str
    kind: str
    figure: Figure


class Standings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, run: Run, standings: Sequence[Standing], by_domain: Sequence[Figure], held: Set[str]
    ) -> None:
        lapses = ((run.id, name, run.created_at) for name in run.settings.get("not_run", ()))
        self._database.insert("lapses", ["run_id", "check_name", "created_at"], lapses)
        if run.kind in _NO_STANDING:
            return
        groups = defaultdict(list)
        for group in run.groups:
            groups[run.judge_of(group)].append(group)
        stream = run.check_name or ""
        rows = [
            (
                run.id,
                each.judge,
                run.kind,
                stream,
                run.created_at,
                each.verdict,
                int(each.judge in held),
                _dumped(each),
                each.summary or run.summary,
            )
            for each in standings or [Standing(judge, run.verdict) for judge in groups]
        ]
        self._database.insert("standings", _STANDING, rows, if_new=True)
        figures = [*filter(None, map(_main_figure, groups, groups.values())), *by_domain]
        values = attrgetter(*_FIGURE)
        self._database.insert(
            "figures",
            ["run_id", "created_at", "kind", *_FIGURE],
            [(run.id, run.created_at, run.kind, *values(each)) for each in figures],
        )

    def of_run(self, run_id: str) -> list[Standing]:
        query = (
            "SELECT judge, verdict, terms, summary FROM standings WHERE run_id = ? ORDER BY judge"
        )
        return [_standing(*row) for row in self._database.rows(query, run_id)]

    def lapses(self) -> dict[str, str]:
        """When each check last could not run."""
        return dict(
            self._database.rows("SELECT check_name, max(created_at) FROM lapses GROUP BY 1")
        )

    def streams(self) -> list[Stream]:
        query = "SELECT judge, kind, stream FROM standings GROUP BY judge, kind, stream"
        return [Stream(*row) for row in sorted(self._database.rows(query))]

    def latest(self, stream: Stream) -> list[DatedStanding]:
        """The latest that is held and the latest that is not, if any. Newest first."""
        sides = (
            f"""SELECT * FROM (
                SELECT run_id, created_at, is_held, judge, verdict, terms, summary FROM standings
                WHERE judge = ? AND kind = ? AND stream = ? AND is_held = {held}
                ORDER BY created_at DESC LIMIT 1) AS newest"""
            for held in (0, 1)
        )
        key = stream.judge, stream.kind, stream.name
        rows = self._database.rows(" UNION ALL ".join(sides), *key, *key)
        found = (
            DatedStanding(id, at, bool(held), _standing(*rest)) for id, at, held, *rest in rows
        )
        return sorted(found, key=attrgetter("created_at"), reverse=True)

    def runs_of(self, stream: Stream) -> list[tuple[str, str]]:
        """Each one's id and time, oldest first."""
        query = (
            "SELECT run_id, created_at FROM standings WHERE judge = ? AND kind = ? AND stream = ?"
        )
        return sorted(self._database.rows(query, *astuple(stream)), key=itemgetter(1))

    def groups(self, run_id: str, judge: str) -> list[Headline]:
        query = f"""SELECT {", ".join(_HEADLINE)} FROM run_groups
            WHERE run_id = ? AND coalesce(judge, ?) = ? ORDER BY position"""
        return [Headline(*row) for row in self._database.rows(query, run_id, judge, judge)]

    def series(self) -> list[tuple[str, str, str]]:
        """Each domain, judge and kind of run that has a trend. A judge's own has no domain."""
        return sorted(
            self._database.rows("SELECT domain, judge, kind FROM figures GROUP BY 1, 2, 3")
        )

    def trend(self, domain: str, judge: str, kind: str, *, limit: int) -> list[DatedFigure]:
        """The latest, oldest first."""
        rows = self._database.rows(
            f"""SELECT run_id, created_at, {", ".join(_FIGURE)} FROM figures
            WHERE domain = ? AND judge = ? AND kind = ? ORDER BY created_at DESC LIMIT ?""",
            *(domain, judge, kind, limit),
        )
        return [DatedFigure(id, time, kind, Figure(*rest)) for id, time, *rest in rows[::-1]]

    def by_domain(self, run_id: str) -> list[Figure]:
        query = f"SELECT {', '.join(_FIGURE)} FROM figures WHERE run_id = ? AND domain <> ''"
        return [Figure(*row) for row in self._database.rows(query, run_id)]


def _main_figure(judge: str, groups: Sequence[Headline]) -> Figure | None:
    if not (found := main_of(groups)):
        return None
    name, group = found
    low, high = (getattr(group, name + end, None) for end in ("_low", "_high"))
    versions = group.model_version, group.prompt_version
    return Figure(judge, "", name, getattr(group, name), low, high, group.n, *versions)


def _dumped(standing: Standing) -> str:
    """`dataclasses.asdict` takes ten times as long."""
    return json.dumps(
        standing.terms, default=lambda part: {name: getattr(part, name) for name in part.__slots__}
    )


def _standing(judge: str, verdict: str, text: str, summary: str) -> Standing:
    terms = json.loads(text)
    terms["asks"] = tuple(Ask(**ask) for ask in terms.get("asks", ()))
    terms["samples"] = tuple(
        Sample(**sample | {"rows": tuple(SampledRow(**row) for row in sample["rows"])})
        for sample in terms.get("samples", ())
    )
    return Standing(judge, verdict, Terms(**terms), summary)
