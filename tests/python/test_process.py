"""`process` on real qiskit-experiments records of asymmetric channels that are not unital."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import PTM, Choi, Kraus, Operator, SuperOp, average_gate_fidelity
from qiskit.quantum_info import process_fidelity as qiskit_fidelity
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError
from qiskit_experiments.library import MitigatedProcessTomography, ProcessTomography
from qiskit_experiments.library.tomography.basis import Pauli6PreparationBasis

import lbsda


def build_asymmetric_circuit(qubits: int) -> Any:
    """A complex gate, and then another decay on each qubit."""
    circuit = QuantumCircuit(qubits)
    for qubit in range(1, qubits):
        circuit.cx(qubit - 1, qubit)
    circuit.rx(0.7, qubits - 1)
    circuit.t(0)
    for qubit, probability in enumerate([0.3, 0.05, 0.15][:qubits]):
        decay = [
            np.diag([1, np.sqrt(1 - probability)]),
            np.array([[0, np.sqrt(probability)], [0, 0]]),
        ]
        circuit.append(Kraus(decay).to_instruction(), [qubit])
    return circuit


def write_records(experiment: Any, directory: Path, shots: int, noise: Any = None) -> str:
    backend = AerSimulator(method="density_matrix", seed_simulator=1, noise_model=noise)
    data = experiment.run(backend, shots=shots, analysis=None).block_for_results()
    path = directory / "records.json"
    path.write_text(json.dumps(data.data(), default=str))
    return str(path)


@pytest.mark.parametrize("qubits", [1, 2])
def test_matrices_match_qiskit(qubits: int, tmp_path: Path) -> None:
    circuit = build_asymmetric_circuit(qubits)
    result = lbsda.process(write_records(ProcessTomography(circuit), tmp_path, 4000))
    choi = Choi(result.estimate)
    assert choi.is_cptp()
    assert np.abs(choi.data - Choi(SuperOp(circuit)).data).max() < 0.04
    assert np.allclose(result.pauli_transfer_matrix, PTM(choi).data)
    assert not result.warnings


def test_six_state_preparation_basis(tmp_path: Path) -> None:
    circuit = build_asymmetric_circuit(1)
    experiment = ProcessTomography(circuit, preparation_basis=Pauli6PreparationBasis())
    result = lbsda.process(write_records(experiment, tmp_path, 4000))
    assert np.abs(result.estimate - Choi(SuperOp(circuit)).data).max() < 0.04


def test_readout_calibrations_are_used(tmp_path: Path) -> None:
    noise = NoiseModel()
    noise.add_readout_error(ReadoutError([[0.98, 0.02], [0.15, 0.85]]), [0])
    noise.add_readout_error(ReadoutError([[0.92, 0.08], [0.01, 0.99]]), [1])
    circuit = build_asymmetric_circuit(2)
    path = write_records(MitigatedProcessTomography(circuit), tmp_path, 8000, noise)
    result = lbsda.process(path, measurement_indices=[0, 1])
    assert np.abs(result.estimate - Choi(SuperOp(circuit)).data).max() < 0.04


@pytest.mark.parametrize(
    ("qubits", "names"),
    [
        (1, "x:0 y:0 z:0 h:0 s:0 sdg:0 t:0 tdg:0 sx:0"),
        (2, "cx:0,1 cx:1,0 cz:0,1 swap:0,1 iswap:0,1 ecr:0,1 ecr:1,0 sx:1"),
    ],
)
@pytest.mark.filterwarnings("ignore:with its qubits in the opposite order")
def test_gate_fidelities_match_qiskit(qubits: int, names: str, tmp_path: Path) -> None:
    path = write_records(ProcessTomography(build_asymmetric_circuit(qubits)), tmp_path, 200)
    for name in names.split():
        kind, operands = name.split(":")
        gate = QuantumCircuit(qubits)
        getattr(gate, kind)(*map(int, operands.split(",")))
        result = lbsda.process(path, target=name)
        choi, target = Choi(result.estimate), Operator(gate)
        assert result.process_fidelity == pytest.approx(qiskit_fidelity(choi, target), abs=1e-9)
        assert result.gate_fidelity == pytest.approx(average_gate_fidelity(choi, target), abs=1e-9)
