"""Errors, warnings, displays, threads and Ctrl-C."""

import doctest
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from importlib.metadata import requires
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import JAMES, ROOT, SIX_KETS, run_command

import lbsda

COUNTS = {"H": 900, "V": 100, "D": 500, "R": 500}


def solve_endlessly(progress: Any) -> None:
    lbsda.solve(kets=SIX_KETS, method="lb-sda", steps=10**13, progress=progress)


def resample_endlessly(progress: Any) -> None:
    lbsda.tomo(lbsda.simulate("ghz", noise=0.2), resamples=10**6, progress=progress)


def push_many_events(progress: Any) -> None:
    lbsda.LbSda(kets=np.eye(32)).push(np.zeros(10**8, np.int64), progress=progress)


INVALID_CALLS: dict[str, Callable[[], object]] = {
    "negative": lambda: lbsda.tomo(COUNTS | {"H": -1}),
    "not finite": lambda: lbsda.tomo(COUNTS | {"H": float("nan")}),
    "no counts": lambda: lbsda.tomo({"H": 0, "V": 0}),
    "outcomes are not specified": lambda: lbsda.tomo([1, 2, 3]),
    "expected numbers": lambda: lbsda.tomo(object()),
    "5 counts for 6 outcomes": lambda: lbsda.tomo([1] * 5, kets=SIX_KETS),
    "2-dimensional": lambda: lbsda.tomo([1], kets=[1, 0]),
    "kets is empty": lambda: lbsda.tomo([], kets=np.zeros((0, 2))),
    "negative eigenvalue": lambda: lbsda.tomo([1], operators=[np.diag([2, -1])]),
    "only one of kets and operators": lambda: lbsda.tomo([1], kets=SIX_KETS, operators=[np.eye(2)]),
    "nor one of phi": lambda: lbsda.tomo(COUNTS, target="bell"),
    "has dimension 3": lambda: lbsda.tomo(COUNTS, target=[1, 0, 0]),
    "^gap: expected a number above 0": lambda: lbsda.tomo(COUNTS, gap=float("nan")),
    "resamples: expected": lambda: lbsda.tomo(COUNTS, resamples=1),
    "^seed": lambda: lbsda.tomo(COUNTS, seed=-1),
    " dark_rate: expected": lambda: lbsda.tomo(COUNTS, dark_rate=-1),
    "^readout_error": lambda: lbsda.tomo(COUNTS, readout_error=2),
    "same length": lambda: lbsda.tomo({"setting": ["H", "V"], "counts": [1]}),
    "max_photons must be": lambda: lbsda.homodyne([[0, 0.1]], max_photons=10**6),
    "^every needs stream": lambda: lbsda.homodyne([[0, 0.1]], max_photons=1, every=5),
    "^qubits: expected": lambda: lbsda.simulate("ghz", qubits=70),
    "^noise: expected": lambda: lbsda.simulate("H", noise=2),
    "response or templates": lambda: lbsda.unmix([1, 2]),
    "2 channels, but response has 3": lambda: lbsda.unmix([1, 2], response=np.ones((3, 1))),
    "masked": lambda: lbsda.unmix(np.ma.array([1, 2], mask=[False, True]), response=np.eye(2)),
    "only one of prices and returns": lambda: lbsda.kelly([[1]], prices=True, returns="percent"),
    "not square": lambda: lbsda.permanent(np.ones((2, 3))),
    "not positive semidefinite": lambda: lbsda.permanent([[1, 2], [2, 1]]),
    "integer from 0 to 5": lambda: lbsda.solve(kets=SIX_KETS, indices=[6], method="stream"),
    "2 weights for 6": lambda: lbsda.solve(kets=SIX_KETS, weights=[1, 2]),
    "pass a problem": lbsda.solve,
    "domain and dim": lbsda.Stream,
    "^batch": lambda: lbsda.LbSda(kets=SIX_KETS, batch=0),
    "do not determine": lambda: lbsda.Tracker(["H", "V"]),
    "size does not match": lambda: lbsda.Tracker(kets=SIX_KETS).add([1, 2]),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_raises_value_error(message: str) -> None:
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()


def test_missing_file_raises_file_not_found(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match=r"absent\.csv") as caught:
        lbsda.kelly(tmp_path / "absent.csv")
    assert isinstance(caught.value, ValueError)


def test_missing_port_raises_device_error(tmp_path: Path) -> None:
    with pytest.raises(lbsda.DeviceError, match="cannot open it"):
        lbsda.tomo(COUNTS, device=tmp_path / "no-port")


def test_warnings_point_at_caller(capfd: pytest.CaptureFixture[str]) -> None:
    with pytest.warns(lbsda.FitWarning, match="incomplete") as caught:
        state = lbsda.tomo({"H": 9, "V": 1})
    assert [(item.filename, str(item.message)) for item in caught] == [(__file__, *state.warnings)]
    assert capfd.readouterr() == ("", "")


def test_result_warnings_name_keywords() -> None:
    events = lbsda.simulate("coherent:2", format="homodyne", counts=500)
    with pytest.warns(lbsda.FitWarning):
        state = lbsda.homodyne(events, max_photons=1)
    assert "max_photons" in " ".join(state.warnings)
    assert "--max-photons" in state.to_json()


def test_errors_preserve_user_text() -> None:
    with pytest.raises(ValueError, match=r"a--dark-rate\.csv"):
        lbsda.tomo("a--dark-rate.csv")


def test_result_renders_in_notebook() -> None:
    state = lbsda.tomo(COUNTS, target="H")
    assert "with the 95% interval" in repr(state)
    html = state._repr_html_()
    assert "<svg" in html
    assert html.startswith("<style>.lbsda {")
    assert "body" not in html.replace("tbody", "")


def test_result_survives_pickling() -> None:
    state = lbsda.tomo(COUNTS, target="H")
    html = state._repr_html_()
    copy = pickle.loads(pickle.dumps(state))
    assert (copy.fidelity, repr(copy), copy._repr_html_()) == (state.fidelity, repr(state), html)


def test_result_exposes_keys() -> None:
    state = lbsda.tomo(COUNTS, target="H")
    assert "fidelity" in dir(state)
    assert (state.concurrence, hasattr(state, "fidelty")) == (None, False)
    assert dict(state)["fidelity"] == state["fidelity"] == state.fidelity


def test_result_html_escapes_names() -> None:
    assert "&lt;b&gt;" in lbsda.kelly({"<b>": [1.1, 1.0], "a": [1.0, 1.0]})._repr_html_()


@pytest.mark.filterwarnings("ignore::lbsda.FitWarning")
def test_result_keys_are_declared() -> None:
    light = lbsda.simulate("vacuum", format="homodyne", counts=500)
    plate = {prepared: dict(COUNTS) for prepared in COUNTS}
    tracker = lbsda.Tracker(JAMES, target="phi+")
    tracker.add(np.ones(16))
    for result in (
        lbsda.tomo(JAMES, target="phi+", resamples=2),
        lbsda.tomo(COUNTS),
        lbsda.homodyne(light, max_photons=1),
        lbsda.process(plate, target="x", resamples=2),
        lbsda.unmix([5, 6], response=np.eye(2)),
        lbsda.kelly([[1.1, 1.0], [0.95, 1.0]]),
        lbsda.permanent(np.eye(2)),
        tracker.read(),
    ):
        declared = {key for base in type(result).__mro__[:-1] for key in base.__annotations__}
        assert set(result.keys()) - declared == set()


@pytest.mark.parametrize("work", [solve_endlessly, resample_endlessly, push_many_events])
def test_ctrl_c_interrupts_long_work(work: Callable[[Any], None]) -> None:
    reports, has_started = [], threading.Event()

    def progress(unit: str, done: int, total: int | None) -> None:
        reports.append((done, total))
        if done > 0 and total:
            has_started.set()

    def interrupt() -> None:
        has_started.wait()
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        work(progress)
    done, total = reports[-1]
    assert total is not None
    assert done < total


def test_interrupted_work_frees_threads() -> None:
    for _ in range((os.cpu_count() or 1) + 1):
        with pytest.raises(ZeroDivisionError):
            solve_endlessly(lambda *_: 1 / 0)
    assert lbsda.tomo(COUNTS).status == "certified"


def test_progress_line_is_cleared(monkeypatch: pytest.MonkeyPatch) -> None:
    written = []

    class Terminal:
        def isatty(self) -> bool:
            return True

        def write(self, text: str) -> None:
            written.append(text)
            if "events" in text:
                signal.raise_signal(signal.SIGINT)

        def flush(self) -> None:
            pass

    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        solve_endlessly(None)
    *_, line, cleared, end = "".join(written).split("\r")
    assert line.endswith(" of 10,000,000,000,000 events")
    assert (cleared, end) == (" " * len(line), "")


def compute_resampled(seed: int) -> Any:
    return lbsda.tomo(COUNTS, resamples=50, seed=seed)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_worker_gets_new_thread_pool() -> None:
    expected = compute_resampled(1).errors["purity"]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (
            pool.apply_async(compute_resampled, (1,)).get(timeout=120).errors["purity"] == expected
        )


def test_package_installs_command() -> None:
    command = shutil.which("lbsda", path=os.path.dirname(sys.executable))
    assert command is not None
    done = subprocess.run([command, "simulate", "H"], capture_output=True, text=True, check=True)
    assert done.stdout == run_command("simulate", "H")
    assert subprocess.run([command, "tomo", "absent"], capture_output=True).returncode == 2


def test_package_requires_only_numpy() -> None:
    assert [item for item in requires("lbsda") or [] if "extra" not in item] == ["numpy>=1.23"]
    optional_packages = "{'pandas', 'qiskit', 'qutip', 'scipy'}"
    subprocess.run(
        [
            sys.executable,
            "-c",
            f"import lbsda, sys; assert not {optional_packages} & set(sys.modules)",
        ],
        check=True,
    )


def test_manual_examples_run(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    pages = [(ROOT / name).read_text() for name in ("docs/python.md", "README.md")]
    text = "\n".join(pages).replace("```", "")
    manual = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    for failed, tried in (
        doctest.DocTestRunner(optionflags=flags).run(manual),
        doctest.testmod(lbsda),
    ):
        assert failed == 0 < tried
