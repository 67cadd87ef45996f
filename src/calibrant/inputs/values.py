"""SQL that reads a cell as people and programs write it. Each takes and returns an expression.

The usual spelling is tried first, and DuckDB evaluates the rest only for the rows that need it.
"""

from collections.abc import Iterable

from calibrant.inputs.workspace import literal

RIGHT, WRONG, UNLABELLED, UNREADABLE = 1, 0, 2, 3

_RIGHT_WORDS = "true t 1 1.0 1,0 1.00 yes y correct c right pass passed wahr vrai verdadero ✓ ✔ ✅"
_WRONG_WORDS = "false f 0 0.0 0,0 0.00 no n incorrect i wrong fail failed falsch faux falso ✗ ✘ ❌"
_NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "null")
# These could also be the name of a class, so they mean "no value" only where a class cannot stand.
_NO_VALUE_YET = (*_NO_VALUE, "none", "-", "?", "pending", "tbd", "unlabelled", "unlabeled")

_FULL_WIDTH = "".join(chr(ord(character) + 0xFEE0) for character in "0123456789.,%")


def _among(expression: str, words: Iterable[str]) -> str:
    """DuckDB turns a long IN into a join that every row pays for, whatever branch it is in."""
    pattern = "|".join(word.replace("?", "[?]").replace(".", "[.]") for word in words)
    return f"regexp_full_match({expression}, {literal(pattern)})"


def text(cell: str) -> str:
    return f"CAST({cell} AS VARCHAR)"


def word(cell: str) -> str:
    """Trimmed and in lower case. DuckDB's quick `trim` takes off spaces alone."""
    spaced = f"replace(replace(replace({text(cell)}, chr(9), ' '), chr(10), ' '), chr(13), ' ')"
    return f"lower(trim({spaced}))"


def is_blank(cell: str) -> str:
    return f"coalesce({_among(word(cell), _NO_VALUE_YET)}, true)"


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
    usual = ("true", "false", "True", "False", "1", "0", "TRUE", "FALSE")
    cases = " ".join(f"WHEN '{s}' THEN {WRONG if i % 2 else RIGHT}" for i, s in enumerate(usual))
    spelling = f"rtrim({word(cell)}, '.')"
    return f"""CASE coalesce({text(cell)}, '') {cases} WHEN '' THEN {UNLABELLED} ELSE
        CASE WHEN {_among(spelling, _RIGHT_WORDS.split())} THEN {RIGHT}
            WHEN {_among(spelling, _WRONG_WORDS.split())} THEN {WRONG}
            WHEN {is_blank(cell)} THEN {UNLABELLED} ELSE {UNREADABLE} END END"""


def agreement(prediction: str, label: str) -> str:
    """The same four codes, from whether two cells are the same text, number or yes-or-no."""
    guess, truth = word(prediction), word(label)
    exact = "DECIMAL(38, 15)"  # doubles would call two long ids equal
    yes_or_no = ("true", "false", "yes", "no", "1", "0")
    return f"""CASE
        WHEN {label} IS NULL OR {_among(truth, _NO_VALUE)} THEN {UNLABELLED}
        WHEN {prediction} IS NULL OR {guess} IN ('', 'nan') OR {truth} = 'nan' THEN {UNREADABLE}
        WHEN nfc_normalize({guess}) = nfc_normalize({truth}) THEN {RIGHT}
        WHEN TRY_CAST({guess} AS {exact}) = TRY_CAST({truth} AS {exact}) THEN {RIGHT}
        WHEN {_among(guess, yes_or_no)} AND {_among(truth, yes_or_no)}
            THEN if(TRY_CAST({guess} AS BOOLEAN) = TRY_CAST({truth} AS BOOLEAN), {RIGHT}, {WRONG})
        ELSE {WRONG} END"""
