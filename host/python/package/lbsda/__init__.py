"""Certified maximum-likelihood estimates from photon counts.

Each function has the name of a command of ``lbsda``, and that command's options as keywords. Its
result has the keys of the command's JSON as attributes, and renders as a report in a notebook.

>>> state = tomo({"H": 900, "V": 100, "D": 500, "R": 500}, target="H")
>>> round(state.fidelity, 3)
0.9
"""

from . import qiskit
from ._board import Board, count, monitor
from ._classical import kelly, permanent, solve, unmix
from ._errors import DeviceError, FileError, FitWarning, MissingFileError
from ._estimators import LbSda, Stream, Tracker
from ._native import VERSION
from ._quantum import homodyne, process, simulate, tomo
from ._results import (
    Channel,
    PermanentBounds,
    Portfolio,
    Pulses,
    Reading,
    Result,
    Solution,
    State,
    Unmixing,
)

__version__ = VERSION

__all__ = [
    "Board",
    "Channel",
    "DeviceError",
    "FileError",
    "FitWarning",
    "LbSda",
    "MissingFileError",
    "PermanentBounds",
    "Portfolio",
    "Pulses",
    "Reading",
    "Result",
    "Solution",
    "State",
    "Stream",
    "Tracker",
    "Unmixing",
    "count",
    "homodyne",
    "kelly",
    "monitor",
    "permanent",
    "process",
    "qiskit",
    "simulate",
    "solve",
    "tomo",
    "unmix",
]
