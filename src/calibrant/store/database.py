"""SQLite and PostgreSQL behind one small interface, for SQL that both accept."""

import os
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar, TypeVar
from urllib.parse import unquote

from calibrant.errors import StoreError

DEFAULT_FOLDER = ".calibrant"
_FILE_NAME = "history.sqlite"
_WAIT_SECONDS = 60
_CONNECT_SECONDS = 10
_PASSWORD = re.compile(r"(?<=://)[^/:@]*:(.*)@|password=([^&\s]*)")

_PAGE = 5000

Value = TypeVar("Value")
Location = str | os.PathLike[str]


class Database(ABC):
    """Statements take `?` for their parameters."""

    name: str
    """The location, less any password."""
    _connection: Any
    _failure: type[Exception]
    _begin_writing: ClassVar[tuple[str, ...]]

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    def _dialect(self, statement: str) -> str:
        return statement

    def rows(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self._explained():
            cursor = self._connection.execute(self._dialect(statement), _storable(parameters))
            return list(cursor.fetchall()) if cursor.description else []

    def insert(
        self,
        table: str,
        columns: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        if_new: bool = False,
    ) -> None:
        statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks(columns)})"
        statement += " ON CONFLICT DO NOTHING" * if_new
        remaining = iter(rows)
        # A batch costs PostgreSQL several round trips, and most have one row or none.
        if len(first := list(islice(remaining, 2))) == 1:
            self.rows(statement, *first[0])
        elif first:
            every = map(_storable, chain(first, remaining))
            with self._explained():
                self._connection.cursor().executemany(self._dialect(statement), every)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and one writer at a time, so that a check and its write cannot race."""
        try:
            for statement in self._begin_writing:
                self.rows(statement)
            yield
            self.rows("COMMIT")
        except BaseException:
            with self._explained():
                self._connection.rollback()
            raise

    def note_change(self) -> None:
        self.rows("UPDATE revision SET number = number + 1")

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (self._failure, OSError) as error:
            raise StoreError(
                f"The store {self.name} cannot be used: {self._cause(error)}"
            ) from None

    def _cause(self, error: Exception) -> str:
        return str(getattr(error, "strerror", None) or error).strip().split("\n")[0]


class Sqlite(Database):
    _failure = sqlite3.Error
    _begin_writing = ("BEGIN IMMEDIATE",)

    def __init__(self, path: Path | None, *, create: bool) -> None:
        """With no `path`, a scratch database that is gone once it is closed."""
        self.name = "(scratch)"
        with self._explained():
            self._connection = sqlite3.connect(
                self._file(path, create=create) if path else "",
                timeout=_WAIT_SECONDS,
                isolation_level=None,
                # The runner hands it to its own thread, and waits.
                check_same_thread=False,
            )
        self.rows("PRAGMA foreign_keys = ON")
        self.rows("PRAGMA secure_delete = ON")

    def _file(self, path: Path, *, create: bool) -> Path | str:
        is_folder = path.is_dir() or not (path.exists() or path.suffix)
        file = path / _FILE_NAME if is_folder else path
        self.name = str(file)
        if create and not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.parent.name == DEFAULT_FOLDER:
                (file.parent / ".gitignore").write_text("*\n")
            # The store holds users' rows. SQLite gives its journal the same permissions.
            file.touch(mode=0o600)
        return file if file.exists() else ":memory:"

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", name))


class Postgres(Database):
    # The lock's number is arbitrary, and the same in every process.
    _begin_writing = (
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'",
        "SELECT pg_advisory_xact_lock(7160569347)",
    )

    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise StoreError(
                "A PostgreSQL store needs the 'postgres' extra: in Calibrant's folder, run "
                "pip install '.[postgres]'."
            ) from None
        self._failure = psycopg.Error
        self._secrets = {
            piece
            for found in _PASSWORD.findall(url)
            for secret in filter(None, found)
            # A password with an unescaped @ or / is taken apart, and errors quote its pieces.
            for piece in (secret, unquote(secret), *re.split(r"[@/:?]", secret))
        } - {""}
        self.name = _PASSWORD.sub(lambda found: "" if found[2] is None else "password=...", url)
        options = {} if "connect_timeout" in url else {"connect_timeout": _CONNECT_SECONDS}
        with self._explained():
            self._connection = psycopg.connect(url, autocommit=True, **options)  # type: ignore[arg-type]

    def has_table(self, name: str) -> bool:
        # Unlike to_regclass, a query sees a table that another process made while this one waited.
        query = "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = current_schema()"
        return bool(self.rows(query, name))

    def _dialect(self, statement: str) -> str:
        return statement.replace("?", "%s")

    def _cause(self, error: Exception) -> str:
        cause = super()._cause(error)
        for secret in sorted(self._secrets, key=len, reverse=True):
            cause = cause.replace(secret, "...")
        return cause


def connect(location: Location | None, *, create: bool) -> Database:
    """A folder, a SQLite file or a URL. Unless `create`, a missing file reads as empty."""
    if location is None:
        return Sqlite(None, create=create)
    text = os.fspath(location)
    scheme, is_url, rest = text.partition("://")
    scheme = scheme.partition("+")[0].lower()
    if is_url and scheme in ("postgresql", "postgres"):
        return Postgres(f"postgresql://{rest}")
    if (is_url and scheme != "sqlite") or "password=" in text:
        raise StoreError("--store must be a folder, a SQLite file or a postgresql:// URL.")
    return Sqlite(Path(rest.removeprefix("/") if is_url else text).expanduser(), create=create)


def in_pages(values: Sequence[Value]) -> Iterator[Sequence[Value]]:
    """As many at a time as one statement may name."""
    return (values[start : start + _PAGE] for start in range(0, len(values), _PAGE))


def all_of(conditions: Mapping[str, object]) -> tuple[str, list[object]]:
    """The conditions that have a value, and those values."""
    chosen = {text: value for text, value in conditions.items() if value is not None}
    return " AND ".join(chosen) or "true", list(chosen.values())


def limited(limit: int | None, offset: int = 0) -> str:
    return "" if limit is None else f"LIMIT {limit:d} OFFSET {offset:d}"


def marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _storable(values: Iterable[object]) -> list[object]:
    """PostgreSQL takes no NUL in text, and neither database takes half a surrogate pair."""
    return [
        value.replace("\0", "\\x00").encode(errors="backslashreplace").decode()
        if isinstance(value, str) and not (value.isascii() and "\0" not in value)
        else value
        for value in values
    ]
