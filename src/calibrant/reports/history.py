"""The run history as tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from calibrant.reports.document import Column, Table
from calibrant.reports.wording import NOTHING, counted, cut, decimal, percent
from calibrant.store.records import Run
from calibrant.store.store import TrendPoint


def runs_table(runs: Sequence[Run], pins: Mapping[str, str]) -> Table:
    names = defaultdict(list)
    for name, run_id in pins.items():
        names[run_id].append(f"pinned as {name}")
    columns = [Column("run"), Column("time (UTC)"), Column("kind"), Column("verdict", "verdict")]
    columns += [Column("judge"), Column("highest ECE", "number"), Column("data"), Column("")]
    rows = [
        (
            run.id,
            _minute(run.created_at),
            run.kind,
            run.verdict,
            counted(len(run.groups), "group")
            if run.groups[1:]
            else "".join(g.name for g in run.groups),
            decimal(max((g.ece for g in run.groups if g.ece is not None), default=None)),
            run.dataset or "",
            ", ".join(
                [
                    *([f"check {run.check_name}"] if run.check_name else []),
                    *names[run.id],
                    *run.tags,
                ]
            ),
        )
        for run in runs
    ]
    return Table("Runs, newest first", columns, rows)


def trend_table(points: Sequence[TrendPoint]) -> Table:
    titles = ("rows", "says", "right", "ECE (95% interval)", "AUROC", "accept at")
    columns = [Column("time (UTC)"), Column("run"), Column("group"), Column("verdict", "verdict")]
    rows = [
        (
            _minute(point.created_at),
            point.run_id,
            group.name,
            group.verdict,
            f"{group.n:,}",
            percent(group.mean_confidence),
            percent(group.accuracy),
            NOTHING
            if group.ece is None
            else f"{group.ece:.3f} ({decimal(group.ece_low)} to {decimal(group.ece_high)})",
            decimal(group.auroc),
            cut(group.accept_threshold),
        )
        for point in points
        for group in [point.group]
    ]
    return Table("Oldest first", [*columns, *(Column(title, "number") for title in titles)], rows)


def _minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")
