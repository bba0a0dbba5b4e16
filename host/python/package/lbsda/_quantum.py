"""`tomo`, `process`, `homodyne` and `simulate`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from . import _data, _native
from ._data import Columns, Path, ReadoutError
from ._progress import Progress
from ._results import Channel, State, call_native, run_analyses


def tomo(
    counts: Any,
    *,
    kets: Any = None,
    operators: Any = None,
    target: Any = None,
    errors: bool = False,
    resamples: int | None = None,
    report: Path | None = None,
    force: bool = False,
    swap_circular: bool = False,
    half_wave_first: bool = False,
    window: float | None = None,
    integration_time: float | None = None,
    dark_rate: float | None = None,
    readout_error: ReadoutError | None = None,
    crosstalk: Any = None,
    measurement_indices: Sequence[int] | None = None,
    column: Columns | None = None,
    decimal: Literal["point", "comma"] | None = None,
    gap: float | None = None,
    seed: int = 0,
    precision: Literal["f64", "f32"] = "f64",
    device: Path | None = None,
    progress: Progress = None,
) -> State | Any:
    """Estimates the state of qubits or qudits from counts.

    Args:
        counts: ``{"HV": 12, ...}``; Pauli counts, ``{"XZ": {"00": 12, ...}, ...}``; a data frame
            or a dictionary of columns; Qiskit's ``ExperimentData``; a path, or a list of paths;
            or a count for each of the ``kets`` or ``operators``.
        kets: A row for each outcome: the ket on which it projects.
        operators: A positive matrix for each outcome. Its trace is the outcome's efficiency.
        target: ``phi+``, ``phi-``, ``psi+``, ``psi-``, ``ghz``, ``w``, letters such as ``HV``, bits
            such as ``01``, a path, a ket, a density matrix, or a state of QuTiP or Qiskit.
        errors: Also give intervals for all quantities, and standard deviations.
        resamples: The number of resamples for those standard deviations. Implies ``errors``.
        report: Write the HTML report to this file.
        force: Replace an existing file, even if it is not a report, export or simulation of lbsda.
        swap_circular: R is (H − iV)/√2.
        half_wave_first: The light passes the half-wave plate before the quarter-wave plate.
        window: The coincidence window in ns, which turns singles into accidentals.
        integration_time: The seconds of each row, if the data do not state them.
        dark_rate: Dark counts per second in every outcome.
        readout_error: The bit-flip probability, or a list of them with the left qubit first. An
            entry may be a pair: the probabilities that 0 is read as 1, and that 1 is read as 0.
        crosstalk: A matrix whose entry (k, l) is the fraction of ideal outcome l that is seen as k.
        measurement_indices: For Qiskit's data with a readout calibration of several qubits: the
            experiment's ``measurement_indices``, which its records do not contain. The
            ``ExperimentData`` of a mitigated tomography provides them.
        column: Which column of a table holds what, such as ``{"counts": "C4"}``.
        decimal: A file's decimal mark, if it is ambiguous.
        gap: Stop this many nats from the optimum. By default 0.1, or less if the digits need it.
        seed: The seed of the resamples.
        precision: The floating-point precision of the fit.
        device: Fit on a board: ``qemu``, ``qemu:BOARD`` or a serial port.
        progress: Whether to show progress (by default on a terminal and in a notebook), or a
            function ``(unit, done, total)`` that is called ten times a second.

    Returns:
        A `State`, or a list of them if the data hold several experiments.
    """
    keywords = _data.collect_keywords(locals()) | {"target": _data.convert_state("target", target)}
    _data.convert_counts("counts", keywords)
    return _unwrap_single(run_analyses(State, _native.tomo, keywords))


def process(
    counts: Any,
    *,
    target: Any = None,
    errors: bool = False,
    resamples: int | None = None,
    report: Path | None = None,
    force: bool = False,
    swap_circular: bool = False,
    half_wave_first: bool = False,
    window: float | None = None,
    integration_time: float | None = None,
    dark_rate: float | None = None,
    readout_error: ReadoutError | None = None,
    crosstalk: Any = None,
    measurement_indices: Sequence[int] | None = None,
    column: Columns | None = None,
    decimal: Literal["point", "comma"] | None = None,
    gap: float | None = None,
    seed: int = 0,
    precision: Literal["f64", "f32"] = "f64",
    device: Path | None = None,
    progress: Progress = None,
) -> Channel | Any:
    """Estimates the channel of one to three qubits from counts.

    Args:
        counts: Qiskit's ``ExperimentData`` or its records; photon counts by input and setting,
            ``{"H": {"H": 2, "V": 998, ...}, ...}``; a table with the columns ``input``,
            ``setting`` and ``counts``; a path, or a list of paths.
        target: A gate such as ``identity``, ``x``, ``h``, ``cz``, ``cnot`` or ``swap``; a path; a
            unitary or Choi matrix; or a circuit, operator or channel of Qiskit or QuTiP.

    The other keywords are those of `tomo`.

    Returns:
        A `Channel`, or a list of them if the data hold several experiments.
    """
    keywords = _data.collect_keywords(locals()) | {"target": _data.convert_gate("target", target)}
    if isinstance(counts, Mapping) and all(isinstance(item, Mapping) for item in counts.values()):
        rows = [
            (prepared, *row)
            for prepared, output_counts in counts.items()
            for row in output_counts.items()
        ]
        names = ("input", "setting", "counts")
        keywords["counts"] = {
            name: [row[index] for row in rows] for index, name in enumerate(names)
        }
    _data.convert_counts("counts", keywords)
    return _unwrap_single(run_analyses(Channel, _native.process, keywords))


def homodyne(
    events: Any,
    quadratures: Any = None,
    *,
    max_photons: int,
    efficiency: float = 1.0,
    target: Any = None,
    stream: bool = False,
    every: int | None = None,
    errors: bool = False,
    resamples: int | None = None,
    report: Path | None = None,
    force: bool = False,
    column: Columns | None = None,
    decimal: Literal["point", "comma"] | None = None,
    gap: float | None = None,
    seed: int = 0,
    precision: Literal["f64", "f32"] = "f64",
    device: Path | None = None,
    progress: Progress = None,
) -> State | Any:
    """Estimates the state of one mode of light from quadratures, in the Fock basis.

    Args:
        events: An array, table or file with a row for each event: its phase in radians, and its
            quadrature with vacuum variance 1/2. Or only the phases.
        quadratures: The quadratures, if ``events`` are the phases.
        max_photons: The highest Fock state.
        efficiency: The fraction of the light that is detected. The estimate excludes that loss.
        target: ``vacuum``, ``fock:N``, ``coherent:α``, ``cat:α``, ``odd-cat:α``, ``squeezed:r``, a
            path, a ket, a density matrix, or a state of QuTiP.
        stream: Fit a fine histogram of the events, which takes a file of any length.
        every: Also fit the stream after each block of this many events.

    The other keywords are those of `tomo`.

    Returns:
        A `State`, or with ``every`` a list of them.
    """
    keywords = _data.collect_keywords(locals(), "every") | {
        "target": _data.convert_state("target", target)
    }
    if quadratures is not None:
        columns = [
            _data.convert_numbers("events", events),
            _data.convert_numbers("quadratures", quadratures),
        ]
        if any(not isinstance(column, np.ndarray) or column.ndim != 1 for column in columns) or len(
            columns[0]
        ) != len(columns[1]):
            raise ValueError("expected as many phases as quadratures, in two lists")
        events = np.column_stack(columns)
    keywords["events"] = _data.convert_table("events", events, index_name="phase")
    results = run_analyses(State, _native.homodyne, keywords)
    return results if every is not None else results[0]


def simulate(
    state: Any,
    *,
    format: Literal["csv", "pauli", "homodyne"] = "csv",
    qubits: int | None = None,
    counts: float | None = None,
    noise: float | None = None,
    readout_error: ReadoutError | None = None,
    minimal: bool = False,
    dark_rate: float | None = None,
    drift: float | None = None,
    efficiency: float | None = None,
    seed: int = 0,
    output: Path | None = None,
    force: bool = False,
    progress: Progress = None,
) -> dict[str, Any]:
    """Simulates the counts of an experiment on a chosen state.

    Args:
        state: ``random``, or a state in any form that ``target`` takes in `tomo` or `homodyne`.
        format: ``csv`` for photon counts, ``pauli`` for shots in all Pauli bases, or ``homodyne``.
        qubits: The number of qubits of ``ghz`` and ``w`` (3 by default), or of ``random`` (2).
        counts: Counts or shots per basis (1,000 by default), or homodyne events (50,000).
        noise: The fraction of white noise in the state of the qubits.
        readout_error: As for `tomo`.
        minimal: Measure only the 4ⁿ settings of H, V, D and R instead of all 6ⁿ.
        dark_rate: Dark counts per setting, which lasts a second.
        drift: The fraction by which the brightness falls from the first setting to the last.
        efficiency: The fraction of the light that the homodyne detector gets.
        seed: The same seed gives the same counts.
        output: Also write them to this file.
        force: Replace an existing file, even if it is not a report, export or simulation of lbsda.
        progress: As for `tomo`.

    Returns:
        Input for `tomo` or `homodyne`: Pauli counts by basis, or else an array for each column.
    """
    keywords = _data.collect_keywords(locals()) | {"state": _data.convert_state("state", state)}
    file = _data.check_output(_native.OutputFile, "output", keywords)
    data, text = call_native(_native.simulate, keywords)
    if file is not None:
        file.write(f"{text}\n")
    if format.lower() == "pauli":
        return {basis: dict(shots) for basis, shots in data}
    return _data.build_table(data)


def _unwrap_single(results: list[Any]) -> Any:
    return results[0] if len(results) == 1 else results
