"""Shared by the tests: the command that cargo built, some states, and comparisons."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import lbsda

ROOT = Path(__file__).resolve().parents[2]
JAMES = ROOT / "firmware-example/src/james.csv"
COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/lbsda"

SQRT_HALF = np.sqrt(0.5)
KETS: dict[str, NDArray[np.complex128]] = {
    "H": np.array([1, 0j]),
    "V": np.array([0j, 1]),
    "D": np.array([SQRT_HALF, SQRT_HALF + 0j]),
    "A": np.array([SQRT_HALF, -SQRT_HALF + 0j]),
    "R": np.array([SQRT_HALF, 1j * SQRT_HALF]),
    "L": np.array([SQRT_HALF, -1j * SQRT_HALF]),
}
SIX_KETS = np.array(list(KETS.values()))
# Not invariant under transposition, conjugation or a swap of the basis states.
QUBIT = np.array([[0.7, 0.1 - 0.3j], [0.1 + 0.3j, 0.3]])


def compute_probabilities(kets: NDArray[Any], state: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(np.einsum("ni,ij,nj->n", kets.conj(), state, kets).real)


def run_command(*arguments: object) -> str:
    """The command's standard output."""
    process = subprocess.run(
        [COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def assert_matches_command(result: lbsda.Result, *arguments: object) -> None:
    """Asserts that all keys equal the command's exactly, except times, file names and notes."""
    actual, expected = json.loads(result.to_json()), json.loads(run_command(*arguments, "--json"))
    assert list(actual) == list(expected) == result.keys()
    for key in ("seconds", "file", "notes"):
        actual.pop(key, None)
        expected.pop(key, None)
    assert actual == expected


def write_csv(path: Path, array: NDArray[Any], header: str = "") -> Path:
    np.savetxt(path, array, delimiter=",", header=header, comments="")
    return path
