"""Times lbsda through Python, beside the same work in Rust and beside other fitters.

usage: OMP_NUM_THREADS=1 RAYON_NUM_THREADS=1 python benchmark.py [--peers SCRIPT] [--cvxpy 5]

Every time is the minimum of several runs. The Qiskit rows need qiskit-experiments.
"""

import argparse
import json
import runpy
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import lbsda

QUBIT_KETS = {"H": [1, 0], "V": [0, 1], "D": [1, 1], "A": [1, -1], "R": [1, 1j], "L": [1, -1j]}


def measure_cpu_seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The CPU time of all threads, which other load disturbs less than the wall-clock time."""
    times: list[float] = []
    while sum(times) < budget:
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def print_row(name: str, ours: float, theirs: float | None, other: str) -> None:
    comparison = f"{theirs * 1e3:10.3f} ms for {other}: {theirs / ours:.3g} times" if theirs else ""
    print(f"{name:<36}{ours * 1e3:10.3f} ms{comparison}", flush=True)


def build_kets(labels: Any) -> Any:
    kets = np.ones((len(labels), 1))
    for letters in zip(*labels, strict=True):
        factors = np.array([QUBIT_KETS[letter] for letter in letters])
        kets = np.einsum("ni,nj->nij", kets, factors).reshape(len(labels), -1)
    return kets / np.linalg.norm(kets, axis=1, keepdims=True)


def estimate_and_interval(counts: Any) -> object:
    state = lbsda.tomo(counts, target="phi+")
    return state.estimate, state.fidelity, state.intervals


def benchmark_two_qubits(peers: str | None) -> None:
    pauli = lbsda.simulate("phi+", format="pauli", noise=0.05)
    table = lbsda.simulate("phi+", noise=0.05)
    labelled = dict(zip(table["setting"].tolist(), table["counts"].tolist(), strict=True))
    kets = build_kets(labelled)
    problem = {
        "domain": "hermitian",
        "kets": [{"re": ket.real.tolist(), "im": ket.imag.tolist()} for ket in kets],
        "weights": list(labelled.values()),
    }
    for name, counts, for_peer in [
        ("Pauli counts", pauli, pauli),
        ("36 settings", labelled, problem),
    ]:
        ours, theirs = measure_cpu_seconds(partial(estimate_and_interval, counts)), None
        if peers:
            peer = runpy.run_path(peers)
            peer_problem = peer["read"](json.loads(json.dumps(for_peer)))
            theirs = min(
                measure_cpu_seconds(partial(peer[solver], peer_problem))
                for solver in peer["race"](peer_problem)
            )
        print_row(f"tomo, two qubits, {name}", ours, theirs, "the peer's bare fit")


def benchmark_streams() -> None:
    for qubits, (estimator_type, method) in product(
        (1, 2, 4), [(lbsda.Stream, "stream"), (lbsda.LbSda, "lb-sda")]
    ):
        table = lbsda.simulate("random", qubits=qubits, noise=0.1)
        kets, probabilities = build_kets(table["setting"]), table["counts"] / table["counts"].sum()
        count = 10**6 if method == "stream" else 10**5
        events = np.random.default_rng(0).choice(len(kets), count, p=probabilities)
        # Rust times its own loop by the wall clock, so both sides do, alternately.
        ours, in_rust = [], []
        for _ in range(15):
            estimator, started = estimator_type(kets=kets), time.perf_counter()
            estimator.push(events)
            ours.append(time.perf_counter() - started)
            options: dict[str, Any] = {"method": method}
            in_rust.append(lbsda.solve(kets=kets, indices=events, **options).seconds)
        print_row(
            f"{estimator_type.__name__}, d = {2**qubits}, {count:,} events",
            min(ours),
            min(in_rust),
            "Rust",
        )


def benchmark_fitters(qubits: int, others: list[str]) -> None:
    from qiskit_experiments.library.tomography import basis, fitters

    for state in ("random", "ghz"):
        counts = lbsda.simulate(state, qubits=qubits, format="pauli", noise=0.1)
        outcomes = np.zeros((1, len(counts), 2**qubits), int)
        for circuit, basis_counts in enumerate(counts.values()):
            outcomes[0, circuit, [int(bits, 2) for bits in basis_counts]] = list(
                basis_counts.values()
            )
        indices = np.array([["ZXY".index(axis) for axis in name[::-1]] for name in counts])
        data = (outcomes, outcomes.sum(axis=(0, 2)), indices, np.zeros((len(counts), 0), int))
        keywords = {"measurement_basis": basis.PauliMeasurementBasis()}
        ours = measure_cpu_seconds(partial(lbsda.qiskit.fitter, *data, **keywords))
        for other in others:
            theirs = measure_cpu_seconds(partial(getattr(fitters, other), *data, **keywords))
            print_row(f"fitter, {qubits} qubits, {state}", ours, theirs, other)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peers", help="a script with NumPy solvers: read(problem), race(problem)")
    parser.add_argument("--qubits", type=int, nargs="*", default=[4, 5, 6])
    parser.add_argument("--cvxpy", type=int, nargs="*", default=[], help="the qubits for cvxpy too")
    arguments = parser.parse_args()
    benchmark_two_qubits(arguments.peers)
    benchmark_streams()
    for qubits in arguments.qubits:
        benchmark_fitters(
            qubits, ["linear_inversion"] + ["cvxpy_gaussian_lstsq"] * (qubits in arguments.cvxpy)
        )


if __name__ == "__main__":
    main()
