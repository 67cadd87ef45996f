"""Text files, brought to the one form that DuckDB reads in place: UTF-8, one kind of line end."""

import codecs
import shutil
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import IO

from calibrant.errors import CalibrantError
from calibrant.inputs import limits
from calibrant.inputs.workspace import Workspace

BLOCK = 256 * 1024
_SAMPLE = 4096


@dataclass(frozen=True)
class TextFile:
    name: str
    path: Path
    size: int
    estimated_lines: int
    longest_line: int
    """In bytes. Exact only for lines longer than a block, which is all that the limits need."""
    has_quotes: bool
    is_cut: bool
    """It ends in part of a character, as a log may whose writer was killed."""

    def open(self) -> IO[str]:
        return self.path.open(encoding="utf-8-sig", errors="replace")

    def holds(self, part: bytes) -> bool:
        with self.path.open("rb") as file:
            blocks = iter(lambda: file.read(BLOCK), b"")
            return any(part in a[-len(part) :] + b for a, b in pairwise(chain([b""], blocks)))

    def check_line_length(self) -> None:
        if self.longest_line > limits.LINE_BYTES:
            raise CalibrantError(
                f"{self.name} has a line longer than the limit of {limits.LINE_BYTES >> 20} MB."
            )


def as_text(name: str, path: Path, workspace: Workspace) -> TextFile:
    """The file itself if it is in that form, else a converted copy in the workspace."""
    try:
        text, is_in_form = _survey(name, path)
    except UnicodeDecodeError:
        return as_text(name, _recoded(name, path, workspace), workspace)
    if is_in_form:
        return text
    copy = workspace.fresh_path()
    with text.open() as source, copy.open("w", encoding="utf-8", newline="\n") as target:
        shutil.copyfileobj(source, target)
    return replace(_survey(name, copy)[0], is_cut=text.is_cut)


def _survey(name: str, path: Path) -> tuple[TextFile, bool]:
    decoder = codecs.getincrementaldecoder("utf-8")()
    size = longest = line = 0
    lines, has_quotes = 1.0, False
    ends: set[str] = set()
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            if block.endswith(b"\r"):
                block += file.read(1)
            if not block.isascii() or decoder.getstate()[0]:
                decoder.decode(block)
            size += len(block)
            lines += block.count(b"\n", 0, _SAMPLE) * max(1, len(block) / _SAMPLE)
            ends |= _line_ends(block)
            has_quotes = has_quotes or b'"' in block
            first = block.find(b"\n")
            longest = max(longest, line + (len(block) if first < 0 else first))
            line = line + len(block) if first < 0 else len(block) - block.rfind(b"\n") - 1
    is_cut = bool(decoder.getstate()[0])
    text = TextFile(name, path, size, round(lines), max(longest, line), has_quotes, is_cut)
    return text, len(ends) < 2 and "other" not in ends and not is_cut


def _line_ends(block: bytes) -> set[str]:
    if b"\r" not in block:
        return {"unix"} if b"\n" in block else set()
    paired = block.count(b"\r\n") * 2 == len(block) - len(block.translate(None, b"\r\n"))
    return {"windows" if paired else "other"}


def _recoded(name: str, path: Path, workspace: Workspace) -> Path:
    import charset_normalizer

    check_whole_file_size(name, path.stat().st_size, "Save it as UTF-8.")
    match = charset_normalizer.from_path(path).best()
    if match is None:
        raise CalibrantError(f"{name} is not CSV, TSV, JSON, JSON Lines, Parquet or xlsx.")
    copy = workspace.fresh_path()
    copy.write_bytes(str(match).encode("utf-8", "replace"))
    return copy


def check_whole_file_size(name: str, size: int, remedy: str) -> None:
    if size > limits.WHOLE_FILE_BYTES:
        raise CalibrantError(
            f"{name} is over the limit of {limits.WHOLE_FILE_BYTES >> 20} MB for a file that has "
            f"to be read whole. {remedy}"
        )
