"""One line of progress, in a terminal or a notebook."""

import sys
import time
from collections.abc import Callable
from typing import Any, Self, TypeAlias

Callback: TypeAlias = Callable[[str, int, int | None], object]
Progress: TypeAlias = bool | Callback | None

# The delay before the progress line appears.
DISPLAY_DELAY_SECONDS = 1.0


class ProgressLine:
    """A line on standard error or in a notebook cell, updated in place and cleared at the end."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._started = time.monotonic()
        self._width = 0
        self._display_handle: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display_handle:
            self._display_handle.update({"text/plain": ""}, raw=True)
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)

    def __call__(self, unit: str, done: int, total: int | None) -> None:
        seconds = time.monotonic() - self._started
        if callable(self._progress):
            self._progress(unit, done, total)
        elif seconds >= DISPLAY_DELAY_SECONDS:
            amount = f"{done:,} of {total:,}" if total else f"{done:,}"
            self.show(f"lbsda: {seconds:.0f} s" + (f", {amount} {unit}" if unit else ""))

    def show(self, text: str) -> None:
        """Replaces the line's text, unless progress is disabled or goes to a callback."""
        if self._progress not in (None, True):
            return
        ipython = sys.modules.get("IPython")
        if self._display_handle:
            self._display_handle.update({"text/plain": text}, raw=True)
        elif ipython and hasattr(ipython.get_ipython(), "kernel"):
            self._display_handle = ipython.display.display(
                {"text/plain": text}, raw=True, display_id=True
            )
        elif self._progress or (sys.stderr is not None and sys.stderr.isatty()):
            self._width = max(self._width, len(text))
            print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
