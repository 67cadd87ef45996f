"""The options with which every function calls a model."""

from collections.abc import Mapping
from typing import Any, TypedDict

from calibrant.errors import CalibrantError, refuse_unknown_keywords

IN_A_FILE = "python/"
"""How the name of a model starts if it is a function in a file."""


class Calling(TypedDict, total=False):
    base_url: str | None
    api_key_env: str | None
    """The environment variable that holds the key for `base_url`."""
    model_name: str | None
    """For a callable. Its replies are reused under this name, so change it when the model does."""
    concurrency: int | None
    timeout: float | None
    max_tokens: int | None
    max_cost: float | None
    price: str | tuple[float, float] | None
    """Dollars for a million input tokens and a million output tokens."""
    fresh: bool
    """Reuse no reply, except to resume an unfinished fresh run."""
    batch: bool
    """Send the calls through the provider's batch API: half the price, within 24 hours."""
    dry_run: bool


def split_options(options: Mapping[str, Any], others: Any) -> tuple[Calling, Any]:
    """Those of `Calling`, and those of the TypedDict `others`."""
    calling: Any = {key: options[key] for key in options.keys() & Calling.__optional_keys__}
    rest = {key: value for key, value in options.items() if key not in calling}
    refuse_unknown_keywords(rest, others.__optional_keys__)
    return calling, rest


def refuse_without_model(options: Mapping[str, Any]) -> None:
    """They would be ignored, and the user would think that a model had been asked."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise CalibrantError(f"--{name.replace('_', '-')} takes --model.")
