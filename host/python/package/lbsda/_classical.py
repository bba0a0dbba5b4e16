"""`unmix`, `kelly`, `permanent` and `solve`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _data, _native
from ._data import Columns, Path
from ._progress import Progress
from ._results import PermanentBounds, Portfolio, Solution, Unmixing, run_analysis

Values = Literal["counts", "rates", "shape"]


def unmix(
    counts: Any,
    *,
    response: Any = None,
    template: Any = None,
    background: Any = None,
    background_level: Literal["fitted", "fixed"] | None = None,
    known_background: Any = None,
    live_time: float | Mapping[str, float] | None = None,
    real_time: float | Mapping[str, float] | None = None,
    dead_time: float | None = None,
    values: Values | Mapping[str, Values] | None = None,
    channels: tuple[int | None, int | None] | None = None,
    false_alarm: float | None = None,
    fit_gain: bool = False,
    prior: Any = None,
    report: Path | None = None,
    force: bool = False,
    column: Columns | None = None,
    decimal: Literal["point", "comma"] | None = None,
    gap: float | None = None,
    precision: Literal["f64", "f32"] = "f64",
    device: Path | None = None,
    progress: Progress = None,
) -> Unmixing:
    """Finds how much of each component a spectrum contains, with errors and detection decisions.

    A spectrum is an array of counts, a table, or a path to a file in any format of the command.

    Args:
        counts: The sample's spectrum.
        response: A matrix with a row per channel and a column per component. A data frame, a
            dictionary of columns or a file gives them names.
        template: Instead, measured spectra of single sources with the background in them: a
            dictionary or data frame by name, or a list.
        background: A spectrum measured without a source.
        background_level: Whether that is ``fitted`` (the default with templates) or ``fixed``.
        known_background: Expected counts without error: one number for all channels, or a spectrum.
        live_time: The sample's seconds, or a dictionary by spectrum. Spectra in memory are called
            ``counts``, ``background``, or as their template.
        real_time: The same for the wall-clock time, which ``dead_time`` turns into a live time.
        dead_time: The seconds for which the detector is insensitive after each count.
        values: What the sample holds, or a dictionary by spectrum: counts, rates or a shape.
        channels: The first and the last channel to fit, both included.
        false_alarm: The probability that an absent component is detected; 0.001 by default.
        fit_gain: Also fit the sample's gain and offset.
        prior: Unfold from ``flat``, or from these amplitudes, and stop at the noise level.

    The other keywords are those of `tomo`.
    """
    keywords = _data.collect_keywords(locals())

    def convert_spectrum(name: str, value: Any) -> Any:
        return _data.convert_table(name, value, index_name="axis")

    for name in ("counts", "background", "known_background"):
        keywords[name] = convert_spectrum(name, keywords.get(name))
    keywords["response"] = _data.convert_table("response", response, index_name="axis")
    if template is not None:
        keywords["template"] = [
            (name, convert_spectrum(name or "template", value))
            for name, value in _name_templates(template)
        ]
    for name in ("live_time", "real_time", "values"):
        if name in keywords:
            value = keywords[name]
            pairs = value.items() if isinstance(value, Mapping) else [(None, value)]
            keywords[name] = [(file if file is None else str(file), item) for file, item in pairs]
    if hasattr(prior, "items") and not hasattr(prior, "columns"):
        prior = {"component": list(prior.keys()), "amplitude": [item for _, item in prior.items()]}
    keywords["prior"] = _data.convert_table("prior", prior, index_name="component")
    return run_analysis(Unmixing, _native.unmix, keywords)


def _name_templates(templates: Any) -> list[tuple[str | None, Any]]:
    """Pairs each template with its name, or with `None` to use its file's name."""
    if hasattr(templates, "items"):
        return [(str(name), value) for name, value in templates.items()]
    if _data.is_path(templates) or not hasattr(templates, "__iter__"):
        templates = [templates]
    return [
        (None if _data.is_path(item) else str(index), item) for index, item in enumerate(templates)
    ]


def kelly(
    table: Any,
    *,
    prices: bool = False,
    relatives: bool = False,
    returns: bool | Literal["fraction", "percent"] = False,
    row_order: Literal["oldest-first", "newest-first"] | None = None,
    shared_dates: bool = False,
    cash: bool = False,
    cash_rate: float | None = None,
    column: Columns | None = None,
    decimal: Literal["point", "comma"] | None = None,
    gap: float | None = None,
    precision: Literal["f64", "f32"] = "f64",
    device: Path | None = None,
    progress: Progress = None,
) -> Portfolio:
    """Finds the constantly rebalanced portfolio that grew most, in hindsight.

    Args:
        table: Price relatives, prices or returns, with a row per period and a column per asset: an
            array, a data frame, a dictionary of columns or a path.
        prices: The table holds prices.
        relatives: It holds relatives, even if they look like prices.
        returns: It holds returns. A gain of 2% is the ``fraction`` 0.02, or 2 in ``percent``.
        row_order: The order of the rows, if there are no dates or they cannot be parsed.
        shared_dates: Use only the dates on which every asset has a value.
        cash: Add an asset that keeps its value.
        cash_rate: Add cash that earns this interest per period.
        gap: Stop when the logarithm of the wealth is this close to its maximum.

    The other keywords are those of `tomo`.
    """
    keywords = _data.collect_keywords(locals())
    keywords["table"] = _data.convert_table("table", table, index_name="date")
    return run_analysis(Portfolio, _native.kelly, keywords)


def permanent(
    matrix: Any,
    *,
    column: Columns | None = None,
    decimal: Literal["point", "comma"] | None = None,
    gap: float | None = None,
    precision: Literal["f64", "f32"] = "f64",
    device: Path | None = None,
    progress: Progress = None,
) -> PermanentBounds:
    """Bounds the permanent of a positive semidefinite matrix.

    Args:
        matrix: A real or complex square array, a data frame, a dictionary of columns, or a path.
        gap: Stop when the logarithm of the upper bound is this close to its best.

    The other keywords are those of `tomo`.
    """
    keywords = _data.collect_keywords(locals())
    if _data.is_path(matrix):
        keywords["matrix"] = os.fspath(matrix)
    elif isinstance(matrix, Mapping):
        keywords["matrix"] = _data.convert_table("matrix", matrix, index_name="")
    else:
        keywords["matrix"] = _data.convert_numbers("matrix", matrix)
    return run_analysis(PermanentBounds, _native.permanent, keywords)


def solve(
    problem: Any = None,
    *,
    operators: Any = None,
    kets: Any = None,
    paulis: Sequence[str] | None = None,
    weights: Any = None,
    indices: Any = None,
    domain: Literal["simplex", "symmetric", "hermitian"] | None = None,
    method: Literal["certified", "lb-sda", "stream"] = "certified",
    batch: int | None = None,
    steps: int | None = None,
    half_life: int | None = None,
    repeat: int = 1,
    gap: float | None = None,
    seed: int = 0,
    precision: Literal["f64", "f32"] = "f64",
    device: Path | None = None,
    progress: Progress = None,
) -> Solution:
    """Minimises −Σ wᵢ log tr(Aᵢρ), with the operators Aᵢ as given.

    Args:
        problem: A problem file's path, a dictionary with its keys, or the ``operators``.
        operators: A row or a square matrix for each outcome.
        kets: Instead, a row v for each operator vv*.
        paulis: Instead, strings such as ``+XZ`` for the projectors (I ± P)/2.
        weights: The wᵢ; 1 by default.
        indices: The events of a streaming method, in order. By default they are drawn.
        domain: By default the simplex for rows, and Hermitian matrices for the others.
        method: The optimum with a proven gap, the published algorithm, or the best stream.
        batch: Events per step of ``lb-sda``.
        steps: The number of batches to stream; 100,000 by default, or all ``indices``.
        half_life: In events, to let ``stream`` follow a drifting source.
        repeat: Solve this many times, and report the median time.
        seed: The seed of the events that are drawn.

    The other keywords are those of `tomo`.
    """
    keywords = _data.collect_keywords(locals(), "steps", "half_life")
    if _data.is_path(problem):
        keywords["problem"] = os.fspath(problem)
    elif isinstance(problem, Mapping):
        keywords["problem"] = _data.convert_document("problem", problem)
    elif problem is not None and operators is None:
        keywords["operators"] = keywords.pop("problem")
    elif problem is not None:
        raise ValueError("pass only one of problem and operators")
    _data.convert_arrays(keywords, "operators", "kets", "weights", "indices")
    return run_analysis(Solution, _native.solve, keywords)
