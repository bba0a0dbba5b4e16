"""Exceptions and warnings. Bad data or a bad option is a plain ``ValueError``."""

import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class FileError(OSError, ValueError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its directory does not exist."""


class DeviceError(RuntimeError):
    """A board or its emulator is unavailable, has failed, or has rejected a request."""


class FitWarning(UserWarning):
    """The data or the fit make a result unreliable."""


def issue_warnings(messages: Iterable[str]) -> None:
    """Issues each message as a `FitWarning`, attributed to the caller of this package."""
    for message in messages:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
            frame, level = frame.f_back, level + 1
        warnings.warn(message, FitWarning, stacklevel=level)
