"""Results, with the keys of the commands' JSON as attributes."""

import html
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _data, _native
from ._errors import issue_warnings
from ._progress import ProgressLine

Real: TypeAlias = NDArray[np.float64]
Complex: TypeAlias = NDArray[np.complex128]
R = TypeVar("R", bound="Result")
T = TypeVar("T")


class ResultSource(Protocol):
    def json(self) -> str: ...
    def value(self, key: str) -> str | None: ...
    def text(self) -> str: ...
    def page(self) -> str | None: ...


class SerializedResult(NamedTuple):
    """A `ResultSource` that can be pickled."""

    as_json: str
    as_text: str
    as_page: str | None = None

    def json(self) -> str:
        return self.as_json

    def value(self, key: str) -> str | None:
        keys = json.loads(self.as_json)
        return json.dumps(keys[key]) if key in keys else None

    def text(self) -> str:
        return self.as_text

    def page(self) -> str | None:
        return self.as_page


# The name in the pickles of release 0.1.
Written = SerializedResult


def decode_arrays(value: Any) -> Any:
    """Converts the vectors and matrices in decoded JSON to arrays, in which null becomes NaN."""
    if isinstance(value, dict):
        if list(value) == ["re", "im"] and isinstance(value["re"], list):
            return np.array(value["re"]) + 1j * np.array(value["im"])
        return {key: decode_arrays(item) for key, item in value.items()}
    if not isinstance(value, list) or not value or isinstance(value[0], str):
        return value
    if isinstance(value[0], dict):
        return [decode_arrays(item) for item in value]
    if None in value:
        rows = [item for item in value if isinstance(item, list)]
        value = [[None] * len(rows[0]) if rows and item is None else item for item in value]
        return np.array(value, np.float64)
    return np.array(value)


class Result:
    """Prints as its command does, and in a notebook renders the HTML report.

    ``result["gap"]`` is ``result.gap``, ``dict(result)`` has all keys, and ``np.asarray(result)``
    is the estimate. A key that the command omits is ``None``.
    """

    __slots__ = ("__dict__", "_source")

    def __init__(self, source: ResultSource) -> None:
        self._source = source

    def keys(self) -> list[str]:
        """The keys of the command's JSON."""
        return list(json.loads(self.to_json()))

    def __getitem__(self, key: Any) -> Any:
        if key not in self.__dict__:
            value = self._source.value(key) if isinstance(key, str) else None
            if value is None:
                raise KeyError(key)
            self.__dict__[key] = decode_arrays(json.loads(value))
        return self.__dict__[key]

    # Type checkers then use only the declarations, and so detect a misspelt name.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            try:
                return self[name]
            except KeyError:
                if any(
                    name in result_type.__annotations__ for result_type in type(self).__mro__[:-1]
                ):
                    return None
                raise AttributeError(f"a {type(self).__name__} has no {name!r}") from None

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.keys()})

    def to_json(self) -> str:
        """What the command prints with ``--json``."""
        return self._source.json()

    def to_html(self) -> str:
        """The page that ``report=`` writes, or the text if the command has no report."""
        return self._source.page() or f"<pre>{html.escape(repr(self))}</pre>"

    def _repr_html_(self) -> str:
        head, is_page, body = self.to_html().partition("<body>")
        if not is_page:
            return head
        # Scoped to a class, the page's style does not affect the rest of the notebook.
        style = head.partition("<style>")[2].partition("</style>")[0].replace("body {", "& {")
        body = body.rpartition("</body>")[0]
        return f'<style>.lbsda {{{style}}}</style><div class="lbsda">{body}</div>'

    def __repr__(self) -> str:
        return self._source.text()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._source.value("estimate") is None:
            raise ValueError("there is no estimate")
        return np.array(self["estimate"], dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        serialized = SerializedResult(self.to_json(), repr(self), self._source.page())
        return type(self), (serialized,), self.__dict__


class Solution(Result):
    """The result of `solve`, and what every fit has."""

    estimate: NDArray[Any]
    """The density matrix, or the weights on the simplex."""
    objective: float
    """The mean loss per count."""
    gap: float
    """A proven bound on the distance to the optimum, in nats."""
    status: str
    """``certified``, ``rounding-floor`` or ``iteration-limit``; ``completed`` for a stream."""
    seconds: float
    warnings: list[str]
    instructions: int | None
    """The instruction count under QEMU."""


class State(Solution):
    """The result of `tomo` and `homodyne`. What the settings do not determine is ``None``."""

    estimate: Complex
    fidelity: float | None
    """The squared fidelity to the target."""
    intervals: dict[str, Real]
    """Two-sided, 95%: the fidelity's, and with ``errors=True`` those of the other quantities."""
    unbiased: dict[str, Any]
    purity: float | None
    entropy: float | None
    eigenvalues: Real | None
    bloch: Real | None
    concurrence: float | None
    negativity: float | None
    chsh: float | None
    mean_photons: float | None
    wigner_origin: float | None
    errors: dict[str, Any] | None
    """With ``errors=True``: the standard deviation of each number."""
    bias: dict[str, Any] | None
    resamples: int | None
    deviance: float
    expected_deviance: float
    p_value: float
    """Small if the counts scatter more than shot noise allows."""
    widening: float
    redundancy: int
    undetermined: list[str]
    iterations: int
    counts: float
    brightness: float | None
    file: str
    notes: list[str]
    conventions: str


class Channel(State):
    """The result of `process`. Its estimate is the Choi matrix, with the input on the left."""

    process_fidelity: float | None
    gate_fidelity: float | None
    pauli_transfer_matrix: Real
    kraus_weights: Real | None
    transmission: float | None
    trace_preserving: bool
    qubits: int


class Unmixing(Solution):
    """The result of `unmix`."""

    components: list[dict[str, Any]]
    """Each with its ``name``, ``decision``, ``amplitude``, ``sigma``, ``upper_limit`` and more.
    ``pandas.DataFrame(components)`` makes a table of them."""
    groups: list[dict[str, Any]]
    """Components that cannot be distinguished, with their total."""
    deviance: float | None
    expected_deviance: float | None
    p_value: float | None
    poor_fit: bool
    false_alarm: float
    channels: NDArray[np.int64]
    bins: int
    live_time: float | None
    gain: float | None
    gain_sigma: float | None
    offset: float | None
    offset_sigma: float | None
    unfolding_steps: int | None
    notes: list[str]


class Portfolio(Solution):
    """The result of `kelly`. A wealth beyond the range of floats is ``None``."""

    weights: dict[str, float]
    wealth: float
    """The final wealth in hindsight, from an initial wealth of 1."""
    wealth_bound: float
    log_wealth: float
    uniform_wealth: float
    best_asset: str
    best_asset_wealth: float
    periods: int
    notes: list[str]


class PermanentBounds(Solution):
    """The result of `permanent`. The logarithms of a permanent of 0 are ``None``."""

    lower: float
    upper: float
    log_lower: float
    log_upper: float
    log_relaxation: float
    order: int
    rank: int


class Pulses(Result):
    """The result of `count`."""

    singles: NDArray[np.int64]
    """The counts of each input."""
    coincidences: dict[str, int]
    """The counts by pattern of inputs, such as ``"0+4"``."""
    accidentals: dict[str, float]
    seconds: float
    """The live time."""
    window_ns: int
    dropped: int
    setting: str | None
    table: _data.Table | None
    """With a table of settings: all counts so far, for `tomo`."""


class Reading(Result):
    """The live estimate of a `Tracker` or of a board."""

    estimate: NDArray[Any] | None
    """The density matrix, or each component's fraction of the counts."""
    status: str | None
    gap: float | None
    fidelity: float | None
    intervals: dict[str, Real] | None
    widening: float | None
    purity: float | None
    entropy: float | None
    eigenvalues: Real | None
    bloch: Real | None
    concurrence: float | None
    negativity: float | None
    chsh: float | None
    components: list[dict[str, Any]] | None
    events: float
    brightness: float | None
    waiting: str | None
    """Why a board has no estimate yet."""
    seconds: float | None
    rate: float | None
    dropped: int | None
    singles_rates: Real | None
    counting: bool | None
    setting: str | None
    alarm: bool | None
    table: _data.Table | None
    """From `monitor`: all counts, for `tomo`."""


def call_native(function: Callable[[_data.Keywords], T], keywords: _data.Keywords) -> T:
    """Calls the native module, with a progress line."""
    with ProgressLine(keywords.get("progress")) as line:
        return function(keywords | {"progress": line})


def run_analysis(
    result_type: type[R],
    function: Callable[[_data.Keywords], _native.AnalysisResult],
    keywords: _data.Keywords,
) -> R:
    """Calls the native module, issues the result's warnings, and writes its report if requested."""
    report = _data.check_output(_native.OutputFile, "report", keywords)
    native = call_native(function, keywords)
    result = _wrap_result(result_type, native)
    issue_warnings(result["warnings"])
    if report is not None:
        report.write(result.to_html())
    return result


def run_analyses(
    result_type: type[R],
    function: Callable[[_data.Keywords], tuple[str | None, list[_native.AnalysisResult]]],
    keywords: _data.Keywords,
) -> list[R]:
    """As `run_analysis`, for a call that may have several results."""
    report = _data.check_output(_native.OutputFile, "report", keywords)
    page, natives = call_native(function, keywords)
    results = [_wrap_result(result_type, native) for native in natives]
    if "every" in keywords or len(results) == 1:
        issue_warnings(results[-1]["warnings"])
    else:
        for result in results:
            issue_warnings(f"{result['file']}: {warning}" for warning in result["warnings"])
    if report is not None and page is not None:
        report.write(page)
    return results


def _wrap_result(result_type: type[R], native: _native.AnalysisResult) -> R:
    result = result_type(native)
    # These name keywords, where the JSON names the command's options.
    result.__dict__["warnings"] = native.warnings()
    return result
