"""Files that Calibrant saves: written whole or not at all, and read by format and version."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from calibrant.errors import CalibrantError

Shape = TypeVar("Shape")
Pathlike = str | os.PathLike[str]

FILE_BYTES = 256 << 20
_SQLITE = b"SQLite format 3\0"


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > FILE_BYTES:
            raise CalibrantError(f"{path} is over the limit of {FILE_BYTES >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise CalibrantError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    try:
        return read_file(path).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise CalibrantError(f"{path} is not UTF-8 text. Save it as that.") from None


def dump_versioned(
    format: str, version: int, entries: Iterable[object], name: str = "groups", **fields: object
) -> str:
    """JSON with a line for each entry, so that a diff shows which ones changed."""
    head = json.dumps({"format": format, "version": version, **fields})
    lines = ",\n".join(map(json.dumps, entries))
    return f'{head[:-1]}, "{name}": [\n{lines}\n]}}\n'


def is_saved_by_calibrant(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"format":"calibrant-' in b"".join(file.read(200).split())


def parse_json(content: bytes, name: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise CalibrantError(f"{name} is not valid JSON: {error}.") from None


def load_versioned(content: bytes, format: str, version: int, name: str) -> dict[str, Any]:
    """The JSON object, if it is of this format and no newer than `version`."""
    found = parse_json(content, name)
    if not isinstance(found, dict) or found.get("format") != format:
        raise CalibrantError(f"{name} is not a {format.replace('calibrant-', 'Calibrant ')} file.")
    if found.get("version") not in range(1, version + 1):
        raise CalibrantError(
            f"{name} has version {found.get('version')!r} of its format, and this Calibrant reads "
            f"up to {version}. Upgrade Calibrant."
        )
    return found


def parse_versioned(
    content: bytes, shape: type[Shape], format: str, version: int, name: str
) -> Shape:
    return validated(load_versioned(content, format, version, name), shape, name)


def validated(found: object, shape: type[Shape], name: str) -> Shape:
    """Dataclasses from parsed JSON. Pydantic is loaded only here, as it is slow to import."""
    from pydantic import ValidationError

    try:
        return cast(Shape, _validator(cast(type, shape))(found))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise CalibrantError(f"{name} is damaged at {where}: {first['msg']}.") from None


@cache
def _validator(shape: type) -> Callable[[object], object]:
    from pydantic import TypeAdapter

    return TypeAdapter(shape).validate_python


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole."""
    is_device = path.exists() and not path.is_file()
    draft = path if is_device else path.resolve().with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        if path.is_file():
            with path.open("rb") as file:
                if file.read(len(_SQLITE)) == _SQLITE:
                    raise CalibrantError(f"{path} is a database, and would be overwritten.")
        draft.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if not is_device:
            draft.replace(path.resolve())
    except OSError as error:
        raise CalibrantError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if not is_device and draft.exists():
            draft.unlink()


def check_writable(path: Path) -> None:
    """For a file that is written only after costly work."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise CalibrantError(f"Cannot write {path}: it is a folder, or has none to be written in.")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
