"""The fitter, in the real qiskit-experiments on Aer."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qiskit import QuantumCircuit
from qiskit.circuit.library import UGate
from qiskit.quantum_info import Choi, DensityMatrix, Kraus, Operator, Statevector, state_fidelity
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, amplitude_damping_error
from qiskit_experiments.library import (
    MitigatedProcessTomography,
    MitigatedStateTomography,
    ProcessTomography,
    StateTomography,
)
from qiskit_experiments.library.tomography import basis
from support import assert_matches_command

import lbsda


def build_asymmetric_circuit(qubits: int) -> Any:
    """A circuit whose state changes under conjugation, and under any swap of qubits."""
    circuit = QuantumCircuit(qubits)
    for qubit in range(qubits):
        circuit.u(0.6 + 0.7 * qubit, 0.9 - qubit, 0.3, qubit)
    for qubit in range(qubits - 1):
        circuit.cx(qubit, qubit + 1)
    return circuit


def build_readout_noise() -> Any:
    noise = NoiseModel()
    noise.add_readout_error(ReadoutError([[0.95, 0.05], [0.15, 0.85]]), [0])
    noise.add_readout_error(ReadoutError([[0.88, 0.12], [0.02, 0.98]]), [1])
    return noise


def run_experiment(experiment: Any, noise: Any = None, shots: int = 20_000, **options: Any) -> Any:
    experiment.analysis.set_options(**{"fitter": lbsda.qiskit.fitter} | options)
    backend = AerSimulator(
        method="density_matrix", noise_model=noise, seed_simulator=1, max_parallel_threads=1
    )
    data = experiment.run(backend, shots=shots).block_for_results()
    assert not data.errors(), data.errors()
    return data


def get_result(data: Any, name: str = "state") -> Any:
    return data.analysis_results(name, dataframe=True).iloc[0]


def test_state_tomography_matches_command(tmp_path: Path) -> None:
    circuit = build_asymmetric_circuit(3)
    data = run_experiment(StateTomography(circuit), fitter_options={"target": Statevector(circuit)})
    assert get_result(data, "state_fidelity").value > 0.995
    assert get_result(data, "positive").value
    metadata = get_result(data).fitter_metadata
    assert metadata["status"] == "certified"
    assert metadata["intervals"]["fidelity"][0] > 0.99

    file = tmp_path / "records.json"
    file.write_text(json.dumps(data.data(), default=str))
    state = lbsda.tomo(data)
    assert_matches_command(state, "tomo", file)
    assert_allclose(get_result(data).value.data, state.estimate, atol=1e-5)
    for target in (circuit, Statevector(circuit), DensityMatrix(circuit)):
        fidelity = lbsda.tomo(data, target=target).fidelity
        assert fidelity == pytest.approx(get_result(data, "state_fidelity").value, abs=1e-4)


def test_permuted_qubit_subset() -> None:
    data = run_experiment(
        StateTomography(
            build_asymmetric_circuit(3), physical_qubits=[2, 0, 1], measurement_indices=[2, 0]
        )
    )
    assert get_result(data, "state_fidelity").value > 0.995


def test_readout_errors_are_mitigated() -> None:
    data = run_experiment(
        MitigatedStateTomography(build_asymmetric_circuit(2)),
        build_readout_noise(),
        unmitigated_fit=True,
    )
    results = data.analysis_results("state_fidelity", dataframe=True)
    fidelities = dict(zip(results["mitigated"], results["value"], strict=True))
    assert fidelities[True] > 0.99 > 0.9 > fidelities[False]


def test_tomo_maps_calibration_to_permuted_qubits() -> None:
    experiment = MitigatedStateTomography(
        build_asymmetric_circuit(3), measurement_indices=[2, 0, 1]
    )
    data = run_experiment(experiment, build_readout_noise())
    assert_allclose(lbsda.tomo(data).estimate, get_result(data).value.data, atol=1e-3)


def test_custom_basis() -> None:
    rotations = [UGate(0.2, 0, 0), UGate(1.4, 0, 0.3), UGate(1.7, 0, 2.0), UGate(2.2, 0, 4.1)]
    skewed = basis.LocalMeasurementBasis("skewed", rotations)
    data = run_experiment(StateTomography(build_asymmetric_circuit(2), measurement_basis=skewed))
    assert get_result(data, "state_fidelity").value > 0.995


def test_basis_with_joint_operators() -> None:
    """A readout error that flips both bits together is no tensor product."""
    confusion = 0.8 * np.eye(4) + 0.2 * np.eye(4)[::-1]
    pauli, state = basis.PauliMeasurementBasis(), DensityMatrix(build_asymmetric_circuit(2)).data
    indices = np.array([(a, b) for a in range(3) for b in range(3)])
    povms = {
        tuple(index): [
            DensityMatrix(
                sum(fraction * pauli.matrix(index, item) for item, fraction in enumerate(row))
            )
            for row in confusion
        ]
        for index in indices.tolist()
    }
    joint = basis.LocalMeasurementBasis(
        "joint", default_povms=[[[1, 0], [0, 1]]] * 3, qubit_povms={(0, 1): povms}
    )
    probabilities = [[np.trace(item.data @ state).real for item in povm] for povm in povms.values()]
    counts = np.round(1e6 * np.array([probabilities]))
    (fit,), _ = lbsda.qiskit.fitter(counts, None, indices, np.zeros((9, 0)), joint)
    assert_allclose(fit, state, atol=2e-3)


@pytest.mark.parametrize(
    "condition", [{"conditional_measurement_indices": [2, 0]}, {"conditional_circuit_clbits": True}]
)
def test_conditional_states_agree_with_linear_inversion(condition: dict[str, Any]) -> None:
    circuit, options = build_asymmetric_circuit(3), dict(condition)
    if "conditional_circuit_clbits" in condition:
        circuit = QuantumCircuit(3, 1).compose(circuit)
        circuit.measure(1, 0)
        options = {}
    experiment_options = {key: value for key, value in condition.items() if key not in options}
    experiment = StateTomography(circuit, **experiment_options)
    data = run_experiment(experiment, shots=2000, **options)
    actual = data.analysis_results("state", dataframe=True)
    experiment.analysis.set_options(fitter="linear_inversion")
    reanalysed = experiment.analysis.run(data, replace_results=True).block_for_results()
    expected = reanalysed.analysis_results("state", dataframe=True)
    assert len(actual) == len(expected) > 1
    for key in [column for column in expected if column.startswith("conditional")]:
        if key == "conditional_probability":
            assert_allclose(actual[key].astype(float), expected[key].astype(float), atol=0.02)
        else:
            assert list(actual[key]) == list(expected[key])
    for a, b, probability in zip(
        actual["value"], expected["value"], expected["conditional_probability"], strict=True
    ):
        assert probability < 0.05 or state_fidelity(a, b) > 0.9


def test_non_unital_process_tomography(tmp_path: Path) -> None:
    damping = Kraus(amplitude_damping_error(0.3).to_quantumchannel())
    circuit = build_asymmetric_circuit(2)
    circuit.append(damping.to_instruction(), [1])
    data = run_experiment(ProcessTomography(circuit))
    assert_allclose(get_result(data).value.data, Choi(circuit).data, atol=0.03)
    partial_trace = np.einsum("iaja->ij", get_result(data).value.data.reshape(4, 4, 4, 4))
    assert_allclose(partial_trace, np.eye(4), atol=1e-9)

    file = tmp_path / "records.json"
    file.write_text(json.dumps(data.data(), default=str))
    assert_matches_command(lbsda.process(data), "process", file)
    assert lbsda.process(data, target=circuit)["process_fidelity"] > 0.99
    channel = lbsda.process(data, target=Operator(build_asymmetric_circuit(2)))
    assert_allclose(channel.estimate, get_result(data).value.data, atol=1e-3)
    assert channel.process_fidelity == pytest.approx((1 + np.sqrt(0.7)) ** 2 / 4, abs=0.01)


def test_process_with_six_inputs() -> None:
    six = basis.Pauli6PreparationBasis()
    assert (
        get_result(
            run_experiment(ProcessTomography(build_asymmetric_circuit(1), preparation_basis=six)),
            "process_fidelity",
        ).value
        > 0.995
    )


def test_mitigated_process() -> None:
    data = run_experiment(
        MitigatedProcessTomography(build_asymmetric_circuit(1)), build_readout_noise()
    )
    assert get_result(data, "process_fidelity").value > 0.98
