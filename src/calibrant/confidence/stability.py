"""How much ECE varies across the files or seeds of one set-up."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import scipy

from calibrant.inputs.predictions import Part, PredictionLog
from calibrant.reports.document import Column, Table, numbers
from calibrant.reports.wording import decimal, group_name
from calibrant.stats.binning import Binning
from calibrant.stats.calibration import brier_score, reliability_curve
from calibrant.stats.coverage import cover
from calibrant.stats.estimate import ALPHA
from calibrant.stats.tally import dot


@dataclass(frozen=True, slots=True)
class Repeat:
    name: str
    n: int
    ece: float


@dataclass(frozen=True, slots=True)
class Stability:
    key: dict[str, str | None]
    across: str
    """`file` or `seed`."""
    repeats: tuple[Repeat, ...]
    mean: float
    standard_deviation: float
    sampling_noise: float
    """The standard deviation that drawing fresh rows would give, at most."""
    is_stable: bool


def stability(
    log: PredictionLog, parts: Sequence[Part], across: str, binning: Binning
) -> Iterator[Stability]:
    setups = defaultdict(list)
    for part in sorted(parts, key=lambda part: part.group):
        if len(part.tally.confidence):
            key = log.groups[part.group].key
            # With `--by seed`, the repeats are groups of their own and still one set-up.
            setups[tuple(item for item in key.items() if item[0].lower() != across)].append(part)

    for setup, members in setups.items():
        if len(members) < 2:
            continue
        repeats, variances = [], []
        for part in members:
            tally = cover(part.tally, part.unlabelled, binning, weighted=log.weights_known).tally
            curve, n = reliability_curve(tally, binning.bounds(tally.confidence)), tally.rows.sum()
            repeats.append(
                Repeat(part.name, round(n), dot(curve.outcomes.mass, abs(curve.gap)) / tally.total)
            )
            variances.append(brier_score(tally) / n)
        values, freedom = [repeat.ece for repeat in repeats], len(repeats) - 1
        spread, noise = statistics.stdev(values), statistics.fmean(variances) ** 0.5
        is_stable = freedom * spread**2 <= scipy.special.chdtri(freedom, ALPHA) * noise**2
        mean = statistics.fmean(values)
        yield Stability(dict(setup), across, tuple(repeats), mean, spread, noise, bool(is_stable))


def stability_table(found: Sequence[Stability]) -> Table:
    across = found[0].across
    titles = (f"{across}s", "mean ECE", "lowest", "highest", "deviation", "noise")
    rows = []
    for setup in found:
        low, high = (pick(setup.repeats, key=lambda repeat: repeat.ece) for pick in (min, max))
        figures = (setup.mean, low.ece, high.ece, setup.standard_deviation, setup.sampling_noise)
        finding = "stable" if setup.is_stable else f"varies beyond noise; worst is {high.name}"
        rows.append(
            (group_name(setup.key), f"{len(setup.repeats):,}", *map(decimal, figures), finding)
        )
    columns = [Column("group"), *numbers(*titles), Column("")]
    return Table(f"ECE across {across}s", columns, rows)
