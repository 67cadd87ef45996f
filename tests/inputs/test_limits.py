import gzip
from pathlib import Path

import numpy as np
import pytest
from logs import write

import calibrant
from calibrant import CalibrantError
from calibrant.inputs import limits

ROW = '{"confidence": 0.5, "correct": true, "x": %s}\n'
LONG = "x" * limits.LINE_BYTES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("confidence,correct\n", "has no rows"),
        ("[]", "has no rows"),
        ("confidence,correct\n0.5,\n", "no labelled rows"),
        (f"confidence,correct,x\n0.5,1,{LONG}\n", "line longer than the limit"),
        (ROW % 1 + ROW % f'"{LONG}"', "line longer than the limit"),
        (ROW % ("[" * 100_000 + "]" * 100_000), "nested deeper"),
        ("confidence,correct\n" + "0.5,1,2\n" * 10_001, "too many lines"),
        (
            'confidence,correct,x\n0.5,1,a\n0.5,1,"open\n0.9,0,b\n0.9,0,c\n',
            "line 3: a quotation mark",
        ),
        ('[{"confidence": 0.5, "correct": true}, {"conf', "could not be read"),
        ("PAR1 and nothing more", "could not be read"),
        ("PK\x03\x04 and nothing more", "not a readable workbook"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_refusals(text, message):
    with pytest.raises(CalibrantError, match=message):
        calibrant.audit(write("log", text))


@pytest.mark.parametrize(
    ("cell", "rows"),
    [
        (LONG[:-100], 6),
        (LONG[:3_000_000], 12),
        (LONG[:250_000], 150),
        (LONG[:5000], 8000),
        (LONG[:1500], 30_000),
        ('"' + "0.1,0,looks like a row\n" * 4000 + '"', 300),
        ('"' + "0.1,0,looks like a row\n" * 300_000 + '"', 6),
        ('"a ""quoted"", one-line text"', 600_000),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_long_text_neither_loses_nor_invents_rows(cell, rows):
    report = calibrant.audit(write("log.csv", "confidence,correct,x\n" + f"0.5,1,{cell}\n" * rows))
    assert (report.rows, report.n) == (rows, rows)


def test_long_json_lines_under_the_limit():
    assert calibrant.audit(write("log.jsonl", (ROW % f'"{LONG[:-100]}"') * 6)).n == 6


def test_too_many_groups():
    n = limits.GROUPS + 1
    with pytest.raises(CalibrantError, match="10,000 groups"):
        calibrant.audit({"confidence": [0.5] * n, "correct": [1] * n, "q": np.arange(n)}, by="q")


def test_gzip_that_is_cut_off_or_unpacks_too_far(monkeypatch):
    packed = gzip.compress(b"confidence,correct\n" + b"0.5,1\n" * 500_000)
    Path("cut.gz").write_bytes(packed[:-20])
    with pytest.raises(CalibrantError, match="Cannot read"):
        calibrant.audit("cut.gz")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    Path("big.gz").write_bytes(packed)
    with pytest.raises(CalibrantError, match="200 times its size"):
        calibrant.audit("big.gz")


@pytest.mark.parametrize("source", ["absent.csv", "absent*.csv", ".", 5])
def test_what_is_no_file(source):
    with pytest.raises(CalibrantError):
        calibrant.audit(source)
