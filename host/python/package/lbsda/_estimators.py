"""Estimators that take their data as it arrives."""

import json
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _data, _native
from ._data import Columns, ReadoutError
from ._errors import issue_warnings
from ._progress import Progress, ProgressLine
from ._results import Reading, SerializedResult, call_native, decode_arrays

Domain: TypeAlias = Literal["simplex", "symmetric", "hermitian"]


class _Online:
    def __init__(self, keywords: _data.Keywords) -> None:
        self._online = _native.Online(_data.convert_arrays(keywords, "operators", "kets"))

    def push(
        self,
        events: ArrayLike | None = None,
        *,
        operators: Any = None,
        kets: Any = None,
        progress: Progress = None,
    ) -> None:
        """Takes events in order. A call that fails or is interrupted changes nothing.

        Args:
            events: The index of an outcome, or an array of them.
            operators: Instead, a row or a matrix for each event, such as a day's price relatives.
            kets: Instead, a ket for each event.
            progress: As for `tomo`.
        """
        if (events is None) == (operators is None and kets is None):
            raise ValueError("pass one of events, operators and kets")
        if events is None:
            keywords = {"operators": operators, "kets": kets, "progress": progress}
            call_native(
                self._online.push_operators, _data.convert_arrays(keywords, "operators", "kets")
            )
            return
        array = np.asarray(events)
        if array.ndim > 1 or (array.dtype.kind not in "iu" and array.size > 0):
            raise ValueError("events: expected a list of integers")
        with ProgressLine(progress) as line:
            self._online.push(np.require(array.reshape(-1), np.int64, ["C", "A"]), line)

    @property
    def estimate(self) -> NDArray[Any]:
        """The density matrix, or the weights on the simplex, after all events so far."""
        return np.asarray(decode_arrays(json.loads(self._online.estimate())))

    def save(self) -> bytes:
        """The whole state, with a version and a checksum."""
        return self._online.save()

    def restore(self, saved: bytes) -> None:
        """Restores a saved state, from which the estimator continues bit for bit."""
        self._online.restore(saved)

    def __repr__(self) -> str:
        return f"{type(self).__name__} at\n{np.array_str(self.estimate, suppress_small=True)}"


class LbSda(_Online):
    """The published algorithm, exactly: stochastic dual averaging with the logarithmic barrier.

    Args:
        operators: A row or a square matrix for each outcome.
        kets: Instead, a row v for each operator vv*.
        paulis: Instead, strings such as ``+XZ`` for the projectors (I ± P)/2.
        domain: By default the simplex for rows, and Hermitian matrices for the others.
        dim: With ``domain``, in place of outcomes: each event then brings its own operator.
        as_given: Accept operators that do not sum to a multiple of the identity. The estimate then
            minimises their log loss, but is not the state that such a detector measured.
        batch: Events per step. The paper uses the dimension for tomography.
    """

    def __init__(
        self,
        operators: Any = None,
        *,
        kets: Any = None,
        paulis: Sequence[str] | None = None,
        domain: Domain | None = None,
        dim: int | None = None,
        as_given: bool = False,
        batch: int = 1,
    ) -> None:
        keywords = _data.collect_keywords(locals())
        super().__init__({"batch": 1} | keywords)


class Stream(_Online):
    """The best streaming estimator: one pass, in the memory of one matrix.

    Events must be independent draws. If the apparatus measures one setting at a time, push whole
    cycles of settings at once, or use a `Tracker`.

    Args:
        half_life: Follow a drifting source: an event's weight halves after this many more.

    The other arguments are those of `LbSda`.
    """

    def __init__(
        self,
        operators: Any = None,
        *,
        kets: Any = None,
        paulis: Sequence[str] | None = None,
        domain: Domain | None = None,
        dim: int | None = None,
        as_given: bool = False,
        half_life: int | None = None,
    ) -> None:
        keywords = _data.collect_keywords(locals(), "half_life")
        super().__init__(keywords)

    def push_counts(self, counts: ArrayLike) -> None:
        """Takes a count for each outcome, from a time in which all were measured."""
        self._online.push_counts({"counts": _data.convert_numbers("counts", np.atleast_1d(counts))})


class Tracker:
    """The maximum-likelihood estimate of all counts so far, for any settings and detectors.

    The order of the counts does not matter, nor how long each setting is measured.

    Args:
        settings: A list such as ``["H", "V", "D", "R"]``, or anything that `tomo` takes, of up to
            four qubits. Its efficiencies and dark counts are used, and its counts are not.
        kets: Instead, a row for each outcome: the ket on which it projects.
        operators: Instead, a positive matrix for each outcome.
        response: Instead, a response matrix as for `unmix`, in counts per second.
        target: As for `tomo`. A ket gets an interval for its fidelity.
        efficiencies: One for each outcome. 0 excludes a dead detector.
        dark_rates: Counts per second without the source, for each outcome.
        half_life: Follow a drifting source: the weight of counts halves after this many seconds.
        gap: The certified gap at which a fit stops, in nats; 0.1 by default.

    The other keywords are those of `tomo`.
    """

    def __init__(
        self,
        settings: Any = None,
        *,
        kets: Any = None,
        operators: Any = None,
        response: Any = None,
        target: Any = None,
        efficiencies: ArrayLike | None = None,
        dark_rates: ArrayLike | None = None,
        half_life: float | None = None,
        gap: float | None = None,
        swap_circular: bool = False,
        half_wave_first: bool = False,
        readout_error: ReadoutError | None = None,
        crosstalk: Any = None,
        column: Columns | None = None,
        decimal: Literal["point", "comma"] | None = None,
    ) -> None:
        keywords = _data.collect_keywords(locals()) | {
            "target": _data.convert_state("target", target)
        }
        _data.convert_settings(keywords)
        _data.convert_arrays(keywords, "efficiencies", "dark_rates")
        self._tracker = _native.Tracker(keywords)
        issue_warnings(self._tracker.warnings)

    def add(
        self,
        counts: ArrayLike,
        seconds: ArrayLike = 1.0,
        *,
        accidentals: ArrayLike | None = None,
        first: int | None = None,
    ) -> None:
        """Adds a count for each outcome.

        Args:
            counts: In the order of the settings.
            seconds: The integration time: one number, or one for each.
            accidentals: The expected accidental counts of each outcome.
            first: The counts are of one setting, whose outcomes start at this index. The
                others were not measured in this time.
        """
        keywords = {"counts": np.atleast_1d(counts), "seconds": seconds, "accidentals": accidentals}
        self._tracker.add(_data.convert_arrays(keywords, *keywords) | {"first": first})

    def read(self, *, progress: Progress = None) -> Reading:
        """Fits the counts so far, starting from the last estimate.

        Until enough settings have been measured this raises a ``ValueError``.
        """
        with ProgressLine(progress) as line:
            json_text = self._tracker.read(line)
        keys = decode_arrays(json.loads(json_text))
        text = "\n".join(f"{key:<12} {value}" for key, value in keys.items() if key != "estimate")
        reading = Reading(SerializedResult(json_text, text))
        if reading.status != "certified":
            issue_warnings(
                [f"the fit has stopped early ({reading.status}), at a gap of {reading.gap} nats"]
            )
        return reading

    @property
    def estimate(self) -> NDArray[Any]:
        """The estimate of `read`."""
        return np.asarray(self.read())

    def clear(self) -> None:
        """Discards all counts."""
        self._tracker.clear()

    def save(self) -> bytes:
        """The counts and their times, with a version and a checksum."""
        return self._tracker.save()

    def restore(self, saved: bytes) -> None:
        """Replaces the counts by saved ones of the same settings."""
        self._tracker.restore(saved)
