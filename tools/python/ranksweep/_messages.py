"""Errors, warnings and progress, as the C++ code hands them to Python."""
import inspect
import sys
import warnings


class InputError(ValueError):
    """Bad input. The message is the command line's: where, what, and what would work."""

    __module__ = "ranksweep"


class RunError(OSError):
    """The input was fine, but the work could not be done, as on a full disk."""

    __module__ = "ranksweep"


class RanksweepWarning(UserWarning):
    """What the command line prints after `warning:`."""

    __module__ = "ranksweep"


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RanksweepWarning, stacklevel=level)


class ProgressLine:
    """One line of standard error, rewritten in a way that terminals and notebooks both follow."""

    def __init__(self) -> None:
        self._width = 0

    def show(self, line: str) -> None:
        print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)
        self._width = max(self._width, len(line))

    def clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)
