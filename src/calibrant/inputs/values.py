"""SQL that reads a cell as people and programs write it. Each takes and returns an expression.

The usual spelling is tried first, and DuckDB evaluates the rest only for the rows that need it.
The `python_` functions at the end read one value by the same word lists.
"""

import math
import unicodedata
from collections.abc import Iterable

from calibrant.inputs.quoting import literal

RIGHT, WRONG, UNLABELLED, UNREADABLE = 1, 0, 2, 3
# What the reader of a harness's log puts in place of a failed grader's result, and of a verdict
# that is to be compared with a label, however that is spelt.
UNSCORED = "(unscored)"
GRADED: dict[bool | None, str] = {True: "(passed)", False: "(failed)"}

_RIGHT = "true t 1 1.0 1,0 1.00 yes y correct c right pass passed wahr vrai verdadero ✓ ✔ ✅"
_WRONG = "false f 0 0.0 0,0 0.00 no n incorrect i wrong fail failed falsch faux falso ✗ ✘ ❌"
_RIGHT_WORDS, _WRONG_WORDS = _RIGHT.split(), _WRONG.split()
_NO_LABEL = ("", "na", "n/a", "#n/a", "<na>", "null", "pending", "tbd", "unlabelled", "unlabeled")
# The last three could be the name of a class, so they are blank only where a class cannot stand.
_BLANK = (*_NO_LABEL, "none", "-", "?")

_FULL_WIDTH = "".join(chr(ord(character) + 0xFEE0) for character in "0123456789.,%")


def _among(expression: str, words: Iterable[str]) -> str:
    """DuckDB turns a long IN into a join that every row pays for, whatever branch it is in."""
    return f"list_contains([{', '.join(map(literal, words))}], {expression})"


def text(cell: str) -> str:
    return f"CAST({cell} AS VARCHAR)"


def on_one_line(cell: str) -> str:
    """Tabs and line ends become spaces, which are all that DuckDB's quick `trim` takes off."""
    return f"replace(replace(replace({text(cell)}, chr(9), ' '), chr(10), ' '), chr(13), ' ')"


def word(cell: str) -> str:
    return f"lower(trim({on_one_line(cell)}))"


def is_blank(cell: str) -> str:
    return f"coalesce({_among(word(cell), _BLANK)}, true)"


def plain_number(cell: str) -> str:
    return f"TRY_CAST({cell} AS DOUBLE)"


def written_number(cell: str) -> str:
    """A number with a decimal comma, a percent sign (which is dropped) or full-width digits."""
    narrow = f"translate(trim({text(cell)}), '{_FULL_WIDTH}', '0123456789.,%')"
    forms = (f"replace(rtrim({form}, '%'), ',', '.')" for form in (text(cell), narrow))
    return f"coalesce({', '.join(map(plain_number, forms))})"


def has_percent_sign(cell: str) -> str:
    return f"(contains({text(cell)}, '%') OR contains({text(cell)}, '\uff05'))"


def probability(cell: str) -> str:
    divisor = f"CASE WHEN {has_percent_sign(cell)} THEN 100 ELSE 1 END"
    return f"coalesce({plain_number(cell)}, {written_number(cell)} / {divisor})"


def count(cell: str) -> str:
    """A whole number from 0. Thousands may be set apart, but "1.000" could be one or a thousand."""
    number = f"""CASE
        WHEN regexp_full_match({text(cell)}, '\\d{{1,3}}\\.\\d{{3}}') THEN NULL
        WHEN regexp_full_match({word(cell)}, '\\d{{1,3}}([,. ]\\d{{3}})+')
            THEN {plain_number(f"regexp_replace({word(cell)}, '[,. ]', '', 'g')")}
        ELSE {plain_number(cell)} END"""
    return f"list_filter([{number}], lambda n: n BETWEEN 0 AND 1e15 AND n = floor(n))[1]"


def outcome(cell: str) -> str:
    """RIGHT, WRONG, UNLABELLED or UNREADABLE, from a cell that says whether a row was correct."""
    usual = ("true", "false", "True", "False", "1", "0", "TRUE", "FALSE", "yes", "no", "1.0", "0.0")
    cases = " ".join(f"WHEN '{s}' THEN {WRONG if i % 2 else RIGHT}" for i, s in enumerate(usual))
    spelling = f"rtrim({word(cell)}, '.')"
    return f"""CASE coalesce({text(cell)}, '') {cases} WHEN '' THEN {UNLABELLED} ELSE
        CASE WHEN {_among(spelling, _RIGHT_WORDS)} THEN {RIGHT}
            WHEN {_among(spelling, _WRONG_WORDS)} THEN {WRONG}
            WHEN {is_blank(cell)} THEN {UNLABELLED} ELSE {UNREADABLE} END END"""


def outcome_of_number(cell: str) -> str:
    """The same, where the column is typed as numbers or booleans."""
    return f"""CASE WHEN {cell} IS NULL THEN {UNLABELLED} WHEN {cell}::DOUBLE = 1 THEN {RIGHT}
        WHEN {cell}::DOUBLE = 0 THEN {WRONG} ELSE {UNREADABLE} END"""


def row_id(cell: str) -> str:
    given, trimmed = text(cell), f"trim({text(cell)})"
    is_plain = f"{trimmed} = {given} AND {given} <> '' AND NOT ends_with({given}, '.0')"
    return f"CASE WHEN {is_plain} THEN {given} ELSE nullif({_without_point_zero(trimmed)}, '') END"


def lasting_hash(cell: str) -> str:
    """Half an MD5. DuckDB's own hash may change from one release to the next."""
    return f"(md5_number({cell}) >> 64)::UBIGINT"


def _without_point_zero(cell: str) -> str:
    """A spreadsheet, or a frame's column with gaps, writes 12 as 12.0."""
    return f"if(ends_with({cell}, '.0'), regexp_replace({cell}, '^(-?\\d+)\\.0$', '\\1'), {cell})"


def as_class(cell: str) -> str:
    """What `agreement` compares. 042 and 42 stay apart: they may be two codes."""
    return f"nfc_normalize({word(cell)})"


def agreement(prediction: str, label: str) -> str:
    """The same four codes, from whether two `as_class` columns say the same."""
    guess, truth = map(_without_point_zero, (prediction, label))
    yes_or_no = ("true", "false", "yes", "no", "y", "n", "1", "0")
    sides = (guess, truth)
    passed, failed = (
        [_among(side, (*words, GRADED[verdict])) for side in sides]
        for verdict, words in ((True, _RIGHT_WORDS), (False, _WRONG_WORDS))
    )
    is_graded = " OR ".join(_among(side, GRADED.values()) for side in (prediction, label))
    return f"""CASE
        WHEN {prediction} = '{UNSCORED}' OR {label} = '{UNSCORED}' THEN {UNREADABLE}
        WHEN {label} IS NULL OR {_among(label, _NO_LABEL)} THEN {UNLABELLED}
        WHEN coalesce({prediction}, '') IN ('', 'nan') OR {label} = 'nan' THEN {UNREADABLE}
        WHEN {prediction} = {label} OR {guess} = {truth} THEN {RIGHT}
        WHEN {_among(guess, yes_or_no)} AND {_among(truth, yes_or_no)}
            THEN if(TRY_CAST({guess} AS BOOLEAN) = TRY_CAST({truth} AS BOOLEAN), {RIGHT}, {WRONG})
        WHEN {is_graded} THEN CASE
            WHEN ({passed[0]} AND {passed[1]}) OR ({failed[0]} AND {failed[1]}) THEN {RIGHT}
            WHEN ({passed[0]} AND {failed[1]}) OR ({failed[0]} AND {passed[1]}) THEN {WRONG}
            ELSE {UNREADABLE} END
        ELSE {WRONG} END"""


def python_is_blank(cell: object) -> bool:
    return cell is None or str(cell).strip().lower() in (*_BLANK, "nan")


def python_number(cell: object) -> float:
    """NaN if it is none."""
    try:
        return float(unicodedata.normalize("NFKC", str(cell)).replace(",", "."))
    except ValueError:
        return math.nan


def python_outcome(cell: object) -> bool | None:
    spelling = str(cell).strip().lower().rstrip(".")
    return True if spelling in _RIGHT_WORDS else False if spelling in _WRONG_WORDS else None
