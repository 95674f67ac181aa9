"""How long computations report progress."""

from collections.abc import Callable

# Called with the share done, 0 to 1. It may raise to cancel the work, so never swallow its errors.
Progress = Callable[[float], None]


def silent(share: float) -> None:
    """Report to nobody."""
