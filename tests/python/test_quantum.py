"""`tomo`, `process`, `homodyne` and `simulate` match their commands."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import qutip
from numpy.testing import assert_allclose
from support import (
    JAMES,
    KETS,
    QUBIT,
    SIX_KETS,
    assert_matches_command,
    compute_probabilities,
    run_command,
    write_csv,
)

import lbsda

FRAME = pd.read_csv(JAMES, comment="#")
BY_LABEL = dict(zip(FRAME["setting"], FRAME["counts"].to_numpy(), strict=True))


@pytest.mark.parametrize(
    "counts",
    [
        JAMES,
        str(JAMES),
        [JAMES],
        FRAME,
        FRAME.set_index("setting"),
        FRAME.iloc[::-1].iloc[::-1],
        FRAME.to_dict("list"),
        FRAME.to_records(index=False),
        BY_LABEL,
        pd.Series(BY_LABEL),
    ],
    ids=type,
)
@pytest.mark.filterwarnings("ignore:poor fit")
def test_count_forms_match_command(counts: Any) -> None:
    state = lbsda.tomo(counts, target="phi+")
    assert_matches_command(state, "tomo", JAMES, "--target", "phi+")
    assert state.fidelity == pytest.approx(0.9597, abs=1e-4)
    assert state.estimate.shape == (4, 4)


def test_keywords_match_options(tmp_path: Path) -> None:
    file = tmp_path / "counts.csv"
    counts = lbsda.simulate("RD", noise=0.1, readout_error=0.03, dark_rate=5, output=file)
    state = lbsda.tomo(
        {"setting": counts["setting"], "C4": counts["counts"], "C5": counts["counts"] * 2},
        column={"counts": "C4", "ignore": ["C5"]},
        target="LD",
        swap_circular=True,
        resamples=20,
        seed=3,
        integration_time=2,
        dark_rate=2.5,
        readout_error=[(0.03, 0.031), 0.03],
        gap=0.01,
    )
    options = "--column ignore=background --target LD --swap-circular --resamples 20 --seed 3 "
    options += "--integration-time 2 --dark-rate 2.5 --readout-error 0.03:0.031,0.03 --gap 0.01"
    assert_matches_command(state, "tomo", file, *options.split())
    assert state.errors is not None
    assert state.errors["estimate"].dtype == complex
    assert state.intervals["eigenvalues"].shape == (4, 2)


def test_pauli_counts_with_ket_target() -> None:
    ket = np.array([2, 1j, 0, 1 + 1j]) / np.sqrt(7)
    counts = lbsda.simulate(ket, format="pauli", noise=0.1)
    state = lbsda.tomo(counts, target=ket, errors=True)
    low, high = state.intervals["fidelity"]
    assert low < 0.925 < high < low + 0.05
    assert state.intervals["concurrence"].shape == (2,)


def test_pauli_counts_match_command(tmp_path: Path) -> None:
    counts = lbsda.simulate("random", format="pauli", noise=0.1, output=tmp_path / "counts.json")
    assert_matches_command(lbsda.tomo(counts), "tomo", tmp_path / "counts.json")


def test_kets_keep_phases() -> None:
    counts = 1e6 * compute_probabilities(SIX_KETS, QUBIT)
    assert_allclose(lbsda.tomo(counts, kets=SIX_KETS), QUBIT, atol=1e-5)
    assert_allclose(lbsda.tomo(counts, kets=list(map(qutip.Qobj, SIX_KETS))), QUBIT, atol=1e-5)


def test_operators_keep_phases() -> None:
    mixed_operators = [
        0.6 * np.outer(ket, ket.conj()) + 0.05 * index * np.eye(2)
        for index, ket in enumerate(SIX_KETS)
    ]
    counts = 1e6 * np.einsum("nij,ji->n", mixed_operators, QUBIT).real
    assert_allclose(lbsda.tomo(counts, operators=mixed_operators), QUBIT, atol=1e-5)


@pytest.mark.filterwarnings("ignore:poor fit")
def test_product_kets_are_qubits() -> None:
    kets = [np.kron(KETS[first], KETS[second]) for first, second in BY_LABEL]
    state, labelled = lbsda.tomo(FRAME["counts"], kets=kets), lbsda.tomo(BY_LABEL)
    assert_allclose(state.estimate, labelled.estimate, atol=1e-6)
    assert state.concurrence == pytest.approx(labelled.concurrence, abs=1e-5)


def test_qutip_state_as_target() -> None:
    counts = dict(zip(KETS, 1e6 * compute_probabilities(SIX_KETS, QUBIT), strict=True))
    ket = qutip.Qobj(KETS["R"])
    for target, fidelity in [(ket, 0.8), (ket.dag(), 0.8), (ket.proj(), 0.8), (QUBIT, 1.0)]:
        assert lbsda.tomo(counts, target=target).fidelity == pytest.approx(fidelity, abs=1e-4)
    assert lbsda.tomo(counts, target=lbsda.tomo(counts)).fidelity == pytest.approx(1)


def test_undetermined_quantity_is_none() -> None:
    with pytest.warns(lbsda.FitWarning, match="incomplete"):
        state = lbsda.tomo({"H": 500, "V": 500}, target="D", errors=True)
    assert state.fidelity is None
    assert_allclose(state.intervals["fidelity"], [0, 1], atol=0.01)
    assert state.bloch is not None
    assert list(np.isnan(state.bloch)) == [True, True, False]


def test_several_files_return_list(tmp_path: Path) -> None:
    files = [tmp_path / f"{name}.csv" for name in "HV"]
    for file in files:
        lbsda.simulate(file.stem, noise=0.1, output=file)
    both: Any = lbsda.tomo(files, target="H", report=tmp_path / "both.html")
    assert both[0].fidelity > 0.9 > 0.1 > both[1].fidelity
    assert "of 2 files" in (tmp_path / "both.html").read_text()


def test_process_of_photon_counts(tmp_path: Path) -> None:
    gate = np.array([[1, 1j], [1, -1j]]) / np.sqrt(2)
    counts = {
        prepared: {
            name: round(1e4 * abs(ket.conj() @ gate @ KETS[prepared]) ** 2)
            for name, ket in KETS.items()
        }
        for prepared in "HVDR"
    }
    rows = [(prepared, *row) for prepared in counts for row in counts[prepared].items()]
    frame = pd.DataFrame(rows, columns=["input", "setting", "counts"])
    frame.to_csv(tmp_path / "plate.csv", index=False)
    for form in (counts, frame, tmp_path / "plate.csv"):
        assert_matches_command(
            lbsda.process(form, target="h"), "process", tmp_path / "plate.csv", "--target", "h"
        )
    for target in (gate, qutip.Qobj(gate), qutip.to_super(qutip.Qobj(gate))):
        channel = lbsda.process(counts, target=target)
        assert channel.process_fidelity == pytest.approx(1, abs=1e-3)
    assert channel.pauli_transfer_matrix.shape == (4, 4)


def test_homodyne_forms_match_command(tmp_path: Path) -> None:
    file = tmp_path / "events.csv"
    light = {"efficiency": 0.8, "target": "coherent:0.5+0.5i", "max_photons": 5}
    events = lbsda.simulate(
        "coherent:0.5+0.5i", format="homodyne", counts=3000, efficiency=0.8, output=file
    )
    options = [
        argument
        for key, value in light.items()
        for argument in (f"--{key}".replace("_", "-"), value)
    ]
    array = np.column_stack(list(events.values()))
    for forms in [(file,), (events,), (pd.DataFrame(events),), (array,), tuple(array.T)]:
        state = lbsda.homodyne(*forms, **light)  # type: ignore[arg-type]
        assert_matches_command(state, "homodyne", file, *options)
    target = qutip.coherent(20, 0.5 + 0.5j)
    by_qutip = lbsda.homodyne(array, max_photons=5, efficiency=0.8, target=target)
    assert by_qutip.fidelity == pytest.approx(state.fidelity)
    assert state["fidelity"] > 0.95


def test_homodyne_stream_matches_command(tmp_path: Path) -> None:
    file = tmp_path / "events.csv"
    events = lbsda.simulate("coherent:0.5", format="homodyne", counts=3000, output=file)
    states: Any = lbsda.homodyne(events, max_photons=5, stream=True, every=1200)
    lines = run_command(
        "homodyne", file, *["--max-photons", "5", "--stream", "--every", "1200", "--json"]
    )
    assert [state.counts for state in states] == [1200, 2400, 3000]
    assert [state.purity for state in states] == [
        json.loads(item)["purity"] for item in lines.splitlines()
    ]


def test_degrees_need_column_unit(tmp_path: Path) -> None:
    events = lbsda.simulate("fock:1", format="homodyne", counts=2000)
    array = np.column_stack([np.degrees(events["phase"]), events["quadrature"]])
    with pytest.raises(ValueError, match="look like degrees"):
        lbsda.homodyne(array, max_photons=3)
    state = lbsda.homodyne(array, max_photons=3, column={"phase(deg)": 1})
    file = write_csv(tmp_path / "events.csv", array, "phase (deg),quadrature")
    assert_matches_command(state, "homodyne", file, "--max-photons", 3)


def test_simulated_table_matches_command(tmp_path: Path) -> None:
    counts = lbsda.simulate("w", qubits=2, counts=50, drift=0.1, minimal=True, seed=7)
    options = "--qubits 2 --counts 50 --drift 0.1 --minimal --seed 7"
    run_command("simulate", "w", *options.split(), "--output", tmp_path / "w.csv")
    assert pd.DataFrame(counts).equals(pd.read_csv(tmp_path / "w.csv", comment="#"))


def test_simulated_pauli_counts_match_command() -> None:
    expected = json.loads(run_command("simulate", "random", "--format", "pauli"))
    del expected["comment"]
    assert lbsda.simulate("random", format="pauli") == expected
