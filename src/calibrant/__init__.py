"""Calibrant: whether to trust an LLM's confidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from calibrant.errors import CalibrantError
from calibrant.version import __version__

if TYPE_CHECKING:
    from calibrant.api.audit import audit
    from calibrant.confidence.findings import GroupAudit
    from calibrant.confidence.report import AuditReport
    from calibrant.stats.estimate import Estimate

__all__ = ["AuditReport", "CalibrantError", "Estimate", "GroupAudit", "__version__", "audit"]

# Each is imported at first use, so that `calibrant --help` loads no numerics.
_HOMES = {
    "audit": "api.audit",
    "AuditReport": "confidence.report",
    "GroupAudit": "confidence.findings",
    "Estimate": "stats.estimate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'calibrant' has no attribute {name!r}")
    return getattr(import_module(f"calibrant.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
