"""An alignment from start to end: score, mine, try, and test once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from calibrant.errors import CalibrantError
from calibrant.llm.preview import CHARACTERS_A_TOKEN
from calibrant.llm.runner import Runner
from calibrant.llm.usage import Preview
from calibrant.scoring.bench import Bench, Scores
from calibrant.scoring.held_out import HeldOutTest, held_out_test
from calibrant.scoring.inflation_settings import Limits
from calibrant.scoring.judge import Judge
from calibrant.scoring.judge_file import calibrated
from calibrant.scoring.mining import Miner
from calibrant.scoring.search import MOST_TRIAL_ROWS, Search, Trial
from calibrant.scoring.splitting import Family, Split, rows_of

# More rows than this show no new kinds of mistake, and would only cost more.
_MOST_CALIBRATION_ROWS = 200


@dataclass(frozen=True, slots=True)
class Aligned:
    judge: Judge
    trials: tuple[Trial, ...]
    test: HeldOutTest
    added_tokens: int
    was_cut_short: bool


class Alignment:
    """A judge that has examples already is tested as it is."""

    def __init__(
        self, judge: Judge, split: Split, limits: Limits, runner: Runner, *, recorded: bool
    ) -> None:
        self._given, self._held_out, self._limits = judge, split.held_out, limits
        self._bench = Bench(replace(judge, examples=(), calibration=None), runner)
        self._recorded = recorded
        self._calibration = split.calibration if recorded else list(_first(split.calibration))

    def run(self) -> Aligned:
        bench, judge, rows = self._bench, self._given, rows_of(self._held_out)
        search, trials = (
            Search(bench, self._calibration, len(rows), self._limits.max_bias),
            tuple[Trial, ...](),
        )
        if not judge.examples:
            miner = Miner(self._calibration, self._plain_scores(), bench.scale)
            judge, trials = search.best_of(miner.candidates())
        plain, aligned = bench.score(bench.plain, rows), bench.score(judge, rows)
        test = held_out_test(self._held_out, plain, aligned, bench.scale, self._limits)
        counts = Counter(scored.score for scored in aligned.values())
        distribution = {bench.scale.name_of(score): counts[score] for score in sorted(counts)}
        model = bench.runner.model
        judge = calibrated(
            judge, model.name, model.place, distribution, recommended=not test.objections
        )
        return Aligned(
            judge, trials, test, self._added_tokens(judge, plain, aligned), search.was_cut_short
        )

    def _plain_scores(self) -> Scores:
        rows = rows_of(self._calibration)
        scores = (
            self._recorded_scores()
            if self._recorded
            else self._bench.score(self._bench.plain, rows)
        )
        if len(scores) < len(rows) / 2:
            raise CalibrantError(
                f"Only {len(scores):,} of {len(rows):,} calibration rows have a score from "
                "the plain "
                "judge, so there is too little to learn from. `calibrant judge` shows why."
            )
        return scores

    def _recorded_scores(self) -> Scores:
        return {row: row.recorded for row in rows_of(self._calibration) if row.recorded}

    def _added_tokens(self, judge: Judge, plain: Scores, aligned: Scores) -> int:
        """As the endpoint counted them, or else from the length of the examples."""
        counts = (
            (plain[row].input_tokens, aligned[row].input_tokens) for row in plain if row in aligned
        )
        added = round(median([new - old for old, new in counts if old and new] or [0]))
        characters = len(judge.task.instructions) - len(self._bench.plain.task.instructions)
        return added if added > 0 else characters // CHARACTERS_A_TOKEN

    def preview(self) -> Preview:
        """Until the judge has made its mistakes, rows raised on purpose stand in for them."""
        bench, held_out = self._bench, rows_of(self._held_out)
        work = [(bench.plain, held_out), (self._given, held_out)]
        if not self._given.examples:
            rows = rows_of(self._calibration)
            picks = Miner(self._calibration, self._recorded_scores(), bench.scale).candidates()[0]
            judges = [bench.judge_with(picks[at:] + picks[:at]) for at in range(3)]
            tried = rows[:MOST_TRIAL_ROWS]
            work[1:] = [
                (each, tried[: len(tried) * (3 - at) // 3]) for at, each in enumerate(judges)
            ]
            work += [(judges[0], held_out), (bench.plain, [] if self._recorded else rows)]
        return bench.runner.preview(
            q for judge, rows in work[::-1] for q in bench.questions(judge, rows)
        )


def _first(families: Sequence[Family]) -> Iterator[Family]:
    rows = 0
    for family in families:
        if rows < _MOST_CALIBRATION_ROWS:
            rows += len(family)
            yield family
