"""Boards: the instrument under QEMU, and the Pico's image in its emulator."""

import json
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from support import JAMES, ROOT, assert_matches_command

import lbsda

pytestmark = pytest.mark.filterwarnings("ignore:poor fit")

SOURCES = [
    {"inputs": [0, 4], "rate": 2e5},
    {"inputs": [1], "rate": 1e5},
    {"inputs": [2], "rate": 1.5e5},
]
POLARIMETER = {"setting": list("HVDR"), "inputs": ["0", "1", "4", "2"]}


@pytest.fixture(scope="module")
def pico(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    scenario = tmp_path_factory.mktemp("pico") / "scenario.json"
    scenario.write_text(json.dumps({"sources": SOURCES}))
    arguments = [ROOT / "firmware-example/pico/emulate", scenario]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as emulator:
        assert emulator.stdin
        assert emulator.stdout
        yield json.loads(emulator.stdout.readline())["device"]
        emulator.stdin.close()


def test_read_requires_load() -> None:
    with lbsda.Board("qemu") as board, pytest.raises(ValueError, match="nothing is loaded"):
        board.read()


def test_invalid_target_is_not_device_error() -> None:
    with lbsda.Board("qemu") as board, pytest.raises(ValueError, match="dimension 2"):
        board.load(JAMES, target=[1, 0])


def test_board_tracks_state() -> None:
    with lbsda.Board("qemu") as board:
        assert board.load(JAMES, target="phi+", events=20_000, half_life=100_000) == ["HH"]
        while board.read().events < 20_000:
            pass
        last, table = board.finish(), board.table()
    assert last.status == "certified"
    assert last.intervals is not None
    assert last.intervals["fidelity"][0] < last["fidelity"] < last.intervals["fidelity"][1]
    assert table["counts"].sum() == last.events == 20_000
    assert lbsda.tomo(table, target="phi+").fidelity == pytest.approx(last.fidelity, abs=0.005)


def test_device_fit_matches_command() -> None:
    state = lbsda.tomo(JAMES, device="qemu")
    assert_matches_command(state, "tomo", JAMES, "--device", "qemu")
    assert state.instructions is not None


def test_interrupted_monitor_returns_final_fit(tmp_path: Path) -> None:
    event_counts = []

    def update(reading: lbsda.Reading) -> None:
        event_counts.append(reading.events)
        if reading.events > 1000:
            signal.raise_signal(signal.SIGINT)

    file = tmp_path / "counts.csv"
    last = lbsda.monitor(device="qemu", events=10**12, interval=0.05, update=update, output=file)
    assert last.status == "certified"
    assert (
        lbsda.tomo(file).counts == lbsda.tomo(last.table).counts == last.events >= event_counts[-1]
    )


def test_monitor_saves_while_running(tmp_path: Path) -> None:
    file, saved_counts = tmp_path / "counts.csv", []

    def update(_: lbsda.Reading) -> None:
        if file.exists():
            saved_counts.append(lbsda.tomo(file).counts)
            raise KeyboardInterrupt

    lbsda.monitor(device="qemu", seconds=60, interval=0.05, update=update, output=file)
    assert saved_counts[0] > 100


def test_count_saves_while_running(
    pico: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    file, snapshots = tmp_path / "counts.csv", []

    def show(*_: object) -> None:
        if file.exists():
            snapshots.append(file.read_text())
            raise KeyboardInterrupt

    monkeypatch.setattr("lbsda._progress.ProgressLine.show", show)
    lbsda.count(POLARIMETER, device=pico, seconds=1, output=file)
    assert snapshots[0].startswith("setting,counts,")


def test_pico_counts_singles_and_coincidences(pico: str) -> None:
    with lbsda.Board(pico) as board:
        with pytest.warns(lbsda.FitWarning, match="nearest to 25 ns"):
            pulses = board.count(0.01, window=25)
        assert board.count(0.001).seconds == pytest.approx(0.001, rel=0.1)
    assert pulses.seconds == pytest.approx(0.01, rel=0.01)
    assert pulses.coincidences["0+4"] == pytest.approx(pulses.singles[4], rel=0.05)
    assert pulses.singles[:4] == pytest.approx([2000, 1000, 1500, 0], rel=0.15)


def test_interrupted_count_keeps_completed_settings(pico: str, tmp_path: Path) -> None:
    def move(setting: str) -> None:
        if setting == "R":
            raise KeyboardInterrupt

    plates: dict[str, Any] = {"setting": list("HVDARL"), "inputs": [0, 1] * 3}
    file = tmp_path / "counts.csv"
    all_pulses: Any = lbsda.count(plates, device=pico, seconds=0.005, move=move, output=file)
    assert [pulses.setting for pulses in all_pulses] == ["H", "D"]
    assert list(all_pulses[-1].table["counts"]) == [
        n for item in all_pulses for n in item.singles[:2]
    ]
    assert len(file.read_text().splitlines()) == 5


def test_interrupted_count_returns_pulses(pico: str, monkeypatch: pytest.MonkeyPatch) -> None:
    def show(_: object, text: str) -> None:
        if "0+4" in text:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("lbsda._progress.ProgressLine.show", show)
    assert lbsda.count(device=pico).coincidences["0+4"] > 0


def test_pico_tracks_state(pico: str) -> None:
    last = lbsda.monitor(POLARIMETER, device=pico, target="H", seconds=0.02, interval=0.1)
    assert last.status == "certified"
    assert last.fidelity == pytest.approx(2 / 3, abs=0.03)
    assert last.singles_rates is not None
