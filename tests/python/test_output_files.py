"""When `report=` and `output=` may replace a file, and how counts are saved."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import lbsda

COUNTS = {"H": 900, "V": 100, "D": 500, "R": 500}
MEASURED = "setting,counts\nH,900\nV,100\nD,500\nR,500\n"

Writer = Callable[..., object]
WRITERS: dict[str, Writer] = {
    "tomo": lambda path, **options: lbsda.tomo(COUNTS, report=path, **options),
    "unmix": lambda path, **options: lbsda.unmix(
        [5, 6], response=np.eye(2), report=path, **options
    ),
    "simulate": lambda path, **options: lbsda.simulate("H", output=path, **options),
}
for_each_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=list(WRITERS))


@pytest.fixture
def measured_file(tmp_path: Path) -> Path:
    path = tmp_path / "counts.csv"
    path.write_text(MEASURED)
    return path


@for_each_writer
def test_unmarked_file_is_preserved(write: Writer, measured_file: Path) -> None:
    with pytest.raises(ValueError, match=r"replace it with force$"):
        write(measured_file)
    assert measured_file.read_text() == MEASURED


@for_each_writer
def test_force_replaces_unmarked_file(write: Writer, measured_file: Path) -> None:
    write(measured_file, force=True)
    assert "Written by `lbsda" in measured_file.read_text()


@for_each_writer
def test_marked_file_is_replaced(write: Writer, tmp_path: Path) -> None:
    path = tmp_path / "output"
    write(path)
    path.write_text(path.read_text() + "stale")
    write(path)
    assert not path.read_text().endswith("stale")


def test_force_preserves_input(measured_file: Path) -> None:
    with pytest.raises(ValueError, match="is an input"):
        lbsda.tomo(measured_file, report=measured_file, force=True)
    assert measured_file.read_text() == MEASURED


def test_report_matches_to_html(tmp_path: Path) -> None:
    path = tmp_path / "state.html"
    assert lbsda.tomo(COUNTS, report=path).to_html() == path.read_text()


@pytest.mark.parametrize(
    ("function", "keyword", "options"),
    [
        (lbsda.tomo, "report", {}),
        (lbsda.process, "report", {}),
        (lbsda.homodyne, "report", {"max_photons": 3}),
        (lbsda.unmix, "report", {"response": np.eye(2)}),
        (lbsda.simulate, "output", {}),
        (lbsda.count, "output", {}),
        (lbsda.monitor, "output", {}),
    ],
)
def test_output_path_is_checked_before_input_is_read(
    function: Any, keyword: str, options: dict[str, Any], tmp_path: Path
) -> None:
    with pytest.raises(lbsda.FileError, match="cannot write"):
        function(tmp_path / "missing.csv", **{keyword: tmp_path / "typo/output"}, **options)


def test_failed_forced_run_preserves_earlier_counts(measured_file: Path, tmp_path: Path) -> None:
    with pytest.raises(lbsda.DeviceError):
        lbsda.monitor(device=tmp_path / "no-port", output=measured_file, force=True)
    assert measured_file.read_text() == MEASURED


def test_monitor_rejects_output_of_default_simulation(tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="output would save simulated counts"):
        lbsda.monitor(output=tmp_path / "counts.csv")
