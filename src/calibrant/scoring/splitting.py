"""Dividing human-scored rows into those that may shape a judge and those that test it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from calibrant.errors import CalibrantError, require
from calibrant.keys import bare_text
from calibrant.scoring.examples import Example
from calibrant.scoring.labelled import Labelled

Family = list[Labelled]
"""Rows that share an item, an input, a response or a reference. They never fall on both sides."""

USUAL_MOST_HELD_OUT = 500
_FEWEST_ON_A_SIDE = 15
# A short response, such as "Yes." or "B", is the same in rows that have nothing else in common.
_TELLING_CHARACTERS = 20
# An input that more of the rows share is an instruction, and not an item.
_LARGEST_FAMILY = 0.25
_SKETCH = 32


@dataclass(frozen=True, slots=True)
class Split:
    calibration: list[Family]
    """Any stretch of it from the start is a fair sample."""
    held_out: list[Family]

    @property
    def shares_inputs(self) -> bool:
        """Only an input that is very common can stand on both sides."""
        sides = (
            {bare_text(row.texts.get("input")) for row in rows_of(side)}
            for side in (self.calibration, self.held_out)
        )
        return bool(set.intersection(*sides) - {""})

    def sketch(self) -> list[str]:
        """A few hashes, by which a later run can tell that it holds out the same rows."""
        return sorted(_hash(0, row)[:8] for row in rows_of(self.held_out))[:_SKETCH]


def rows_of(families: Sequence[Family]) -> list[Labelled]:
    return [row for family in families for row in family]


def split(
    rows: Sequence[Labelled], held_out: float | None, seed: int, shown: Sequence[Example]
) -> Split:
    """Stratified by category and human score. No row like an example in `shown` is held out."""
    wanted = min(len(rows) / 2, USUAL_MOST_HELD_OUT) if held_out is None else held_out
    require(wanted < len(rows), "--held-out", f"fewer than the {len(rows):,} rows", held_out)
    share = wanted if wanted < 1 else wanted / len(rows)
    rows = sorted(rows, key=lambda row: _hash(seed, row))
    common = _common_texts(rows)
    families = _families(rows, common)
    seen = {
        tie for each in shown for tie in _text_ties(each.input, each.output, each.reference, common)
    }

    def stratum(family: Family) -> tuple[str, float]:
        kinds = {row.category or "" for row in family}
        return kinds.pop() if len(kinds) == 1 else "", fmean(row.human for row in family)

    held: set[int] = set()
    # Where the count starts is seeded too, or the lowest row of all would never be held out.
    behind = int(_hash(seed, rows[0])[-4:], 16) / 0xFFFF - 0.5
    for family in sorted(families, key=stratum):
        behind += share * len(family)
        if behind >= len(family) / 2:
            held.add(id(family))
            behind -= len(family)
    for family in families:
        if any(seen.intersection(_text_ties(*_texts(row), ())) for row in family):
            held.discard(id(family))
    found = Split(
        [f for f in families if id(f) not in held], [f for f in families if id(f) in held]
    )
    if min(len(rows_of(found.calibration)), len(rows_of(found.held_out))) < _FEWEST_ON_A_SIDE:
        raise CalibrantError(
            f"The split leaves under {_FEWEST_ON_A_SIDE} rows on one side: these rows belong to "
            f"{len(families):,} items. Add items, or change --held-out."
        )
    return found


def _hash(seed: int, row: Labelled) -> str:
    return hashlib.sha256(ascii((seed, _texts(row)[:2], row.category)).encode()).hexdigest()


def _texts(row: Labelled) -> tuple[str | None, str | None, str | None]:
    return row.texts.get("input"), row.texts.get("output"), row.texts.get("reference")


def _common_texts(rows: Sequence[Labelled]) -> set[str]:
    counts = Counter(
        bare_text(row.texts.get(part)) for row in rows for part in ("input", "reference")
    )
    return {
        text for text, count in counts.items() if not text or count > _LARGEST_FAMILY * len(rows)
    }


def _text_ties(
    input: str | None, output: str | None, reference: str | None, common: Collection[str]
) -> Iterator[tuple[str, ...]]:
    request, response = bare_text(input), bare_text(output)
    yield "both", request, response
    if request and request not in common:
        yield "input", request
    for answer in (response, bare_text(reference)):
        if len(answer) >= _TELLING_CHARACTERS and answer not in common:
            yield "answer", answer


def _families(rows: Sequence[Labelled], common: Collection[str]) -> list[Family]:
    """In the order of their first rows."""
    parent: dict[object, object] = {}

    def root(node: object) -> object:
        while parent.setdefault(node, node) != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for at, row in enumerate(rows):
        ties = [("id", row.id), *_text_ties(*_texts(row), common)]
        for tie in ties if row.item is None else [*ties, ("item", row.item)]:
            parent[root(tie)] = root(at)
    families = defaultdict(list)
    for at, row in enumerate(rows):
        families[root(at)].append(row)
    return list(families.values())
