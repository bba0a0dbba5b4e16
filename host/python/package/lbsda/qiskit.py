"""A fitter for the tomography of qiskit-experiments.

>>> experiment.analysis.set_options(fitter=lbsda.qiskit.fitter)  # doctest: +SKIP

It serves ``StateTomography``, ``ProcessTomography`` and their mitigated forms, with any bases.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _data, _native
from ._progress import Progress
from ._results import State, run_analysis

__all__ = ["fitter"]

# The keys of a fit that go into the analysis result's ``fitter_metadata``.
_METADATA_KEYS = ("status", "gap", "p_value", "deviance", "expected_deviance", "warnings")


class _Parties(NamedTuple):
    """The tensor factors that a basis measures or prepares, the left one first."""

    povms: list[list[Any]]
    """For each party and each index, a matrix for each outcome."""
    indices: NDArray[np.int64]
    """For each circuit, an index for each party."""


def fitter(
    outcome_data: NDArray[Any],
    shot_data: NDArray[Any] | None,
    measurement_data: NDArray[Any],
    preparation_data: NDArray[Any],
    measurement_basis: Any = None,
    preparation_basis: Any = None,
    measurement_qubits: Sequence[int] | None = None,
    preparation_qubits: Sequence[int] | None = None,
    conditional_measurement_indices: Sequence[int] | None = None,
    conditional_preparation_indices: Sequence[int] | None = None,
    *,
    target: Any = None,
    gap: float | None = None,
    progress: Progress = False,
) -> tuple[list[NDArray[np.complex128]], dict[str, Any]]:
    """Returns the maximum-likelihood state, or the trace-preserving channel as its Choi matrix.

    qiskit-experiments supplies the positional arguments. The keywords come from its option
    ``fitter_options``, and are those of `lbsda.tomo`. With a ``target``, the result's
    ``extra["fitter_metadata"]["intervals"]`` has the fidelity's 95% interval.
    """
    if measurement_basis is None:
        raise ValueError("measurement_basis is required")
    qubits = list(measurement_qubits or range(measurement_data.shape[1]))
    conditional = list(conditional_measurement_indices or [])
    free = [position for position in range(len(qubits)) if position not in conditional]
    if not free:
        raise ValueError("every measurement is a condition, which leaves no state to fit")
    shots = outcome_data.sum(axis=(0, 2)) if shot_data is None else np.asarray(shot_data)
    measured = _split_parties(
        measurement_basis, [qubits[position] for position in free], measurement_data[:, free]
    )
    metadata: dict[str, Any] = {
        "fitter": "lbsda",
        "input_dims": (1,),
        "output_dims": measurement_basis.matrix_shape([qubits[position] for position in free]),
    }
    options: dict[str, Any] = {"gap": gap, "progress": progress}

    if preparation_data.size > 0:
        if conditional or conditional_preparation_indices or len(outcome_data) > 1:
            raise ValueError("a conditional channel does not preserve the trace, and is not fitted")
        inputs = list(preparation_qubits or range(preparation_data.shape[1]))
        prepared = _split_parties(preparation_basis, inputs, preparation_data)
        metadata["input_dims"] = preparation_basis.matrix_shape(inputs)
        measured = _Parties(
            prepared.povms + measured.povms, np.hstack([prepared.indices, measured.indices])
        )
        options["inputs"] = len(np.unique(preparation_data, axis=0))
        options["target"] = _data.convert_gate("target", target)
    else:
        options["target"] = _data.convert_state("target", target)

    if not conditional and len(outcome_data) == 1:
        state = _fit_circuits(measured, outcome_data[0], shots, options)
        intervals = {key: bounds.tolist() for key, bounds in state.intervals.items()}
        fit_metadata = {key: state[key] for key in _METADATA_KEYS}
        return [state.estimate], metadata | fit_metadata | {"intervals": intervals}

    fits = []
    shape = measurement_basis.outcome_shape(qubits)
    for labels, circuits, counts in _iterate_conditions(
        outcome_data, measurement_data, shape, conditional
    ):
        for key, label in labels.items():
            metadata.setdefault(key, []).append(label)
        if counts.any():
            part = _Parties(measured.povms, measured.indices[circuits])
            state = _fit_circuits(part, counts, shots[circuits], options)
            # Qiskit reads the probability of the condition from the trace.
            fits.append(state.estimate * (state.brightness or 1.0))
        else:
            fits.append(np.zeros((prod(metadata["output_dims"]),) * 2, complex))
    return fits, metadata


def _fit_circuits(
    parties: _Parties, counts: NDArray[Any], shots: NDArray[Any], options: dict[str, Any]
) -> State:
    keywords = options | {
        "povms": [
            [_data.convert_numbers("the basis", povm) for povm in party] for party in parties.povms
        ],
        "indices": parties.indices.tolist(),
        "counts": _data.convert_numbers("outcome_data", counts),
        "shots": _data.convert_numbers("shot_data", shots),
    }
    return run_analysis(State, _native.fit_circuits, keywords)


def _split_parties(basis: Any, qubits: list[int], indices: NDArray[Any]) -> _Parties:
    """A party for each qubit if the basis is a tensor product, and else one for all."""
    is_measurement = hasattr(basis, "outcome_shape")
    # Only this private attribute shows that a local basis has no joint operators for these qubits.
    joint_operators = getattr(basis, "_qubit_povms" if is_measurement else "_qubit_states", None)
    is_product = joint_operators is not None and tuple(qubits) not in joint_operators
    groups = (
        [[position] for position in range(len(qubits))][::-1]
        if is_product
        else [list(range(len(qubits)))]
    )

    povms, circuit_indices = [], []
    for group in groups:
        group_qubits = [qubits[position] for position in group]
        rows = [tuple(row) for row in indices[:, group].tolist()]
        povm_indices = {index: povm_index for povm_index, index in enumerate(dict.fromkeys(rows))}
        circuit_indices.append([povm_indices[row] for row in rows])
        if is_measurement:
            outcomes = range(prod(basis.outcome_shape(group_qubits)))
            povms.append(
                [
                    [basis.matrix(index, outcome, group_qubits) for outcome in outcomes]
                    for index in povm_indices
                ]
            )
        else:
            # An input ρ enters the Choi matrix's contraction as ρᵀ.
            povms.append(
                [[np.transpose(basis.matrix(index, group_qubits))] for index in povm_indices]
            )
    return _Parties(povms, np.array(circuit_indices).T)


def _iterate_conditions(
    outcomes: NDArray[Any], indices: NDArray[Any], shape: Sequence[int], conditional: list[int]
) -> Iterator[tuple[dict[str, Any], NDArray[np.bool_], NDArray[Any]]]:
    """For each condition: Qiskit's labels, the circuits, and the counts of the other qubits."""
    bases = [tuple(row) for row in indices[:, conditional].tolist()]
    # Qubit 0 is the last axis, and the first conditional qubit the lowest digit.
    axes = [len(shape) - position for position in reversed(conditional)]
    outcome_count = prod(shape[position] for position in conditional)
    for (clbits, counts), basis in product(enumerate(outcomes), dict.fromkeys(bases)):
        circuits = np.array([basis == other for other in bases])
        by_qubit = counts[circuits].reshape(-1, *reversed(shape))
        by_outcome = np.moveaxis(by_qubit, axes, range(len(axes)))
        for outcome, part in enumerate(by_outcome.reshape(outcome_count, len(by_qubit), -1)):
            labels: dict[str, Any] = {}
            if len(outcomes) > 1:
                labels["conditional_circuit_outcome"] = clbits
            if conditional:
                labels["conditional_measurement_index"] = basis
                labels["conditional_measurement_outcome"] = outcome
            yield labels, circuits, part
