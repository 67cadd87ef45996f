"""Imports keep one core busy for a quarter of a second. This gives the other some work."""

from collections.abc import Iterable


def use_idle_core(files_to_hash: Iterable[str]) -> None:
    from calibrant.digests import start_early

    start_early(files_to_hash)

    from calibrant.inputs.workspace import open_database_early

    open_database_early()
