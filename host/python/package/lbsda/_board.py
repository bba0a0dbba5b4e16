"""Boards that count photons: `Board`, and the commands `count` and `monitor`."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import Any, Literal, Self

from . import _data, _native
from ._data import Columns, Path, ReadoutError, Table
from ._errors import issue_warnings
from ._progress import ProgressLine
from ._results import Pulses, Reading, SerializedResult


class Board:
    """A connection to a board that runs the instrument program.

    >>> with Board("qemu") as board:  # doctest: +SKIP
    ...     board.load("settings.csv", target="phi+")
    ...     print(board.read())
    ...     print(board.finish())

    Args:
        device: A serial port, ``qemu`` or ``qemu:BOARD``. By default, the only Pico.
    """

    def __init__(self, device: Path | None = None) -> None:
        self._board = _native.Board(_data.collect_keywords({"device": device}))
        self._board.open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Board({self._board.device()!r})"

    def close(self) -> None:
        """Closes the port. A real board continues to track, and to drive its alarm pin."""
        self._board.close()

    def count(
        self,
        seconds: float,
        *,
        window: float | None = None,
        gate: bool = False,
        test_pulses: bool = False,
        progress: bool | None = None,
    ) -> Pulses:
        """Counts singles and coincidences on a Pico, as `count` does. Ctrl-C is raised as usual."""
        pulses, exception = _count_pulses(self._board, _data.collect_keywords(locals()), None, None)
        if exception is not None:
            raise exception
        return pulses

    def load(
        self,
        settings: Any = None,
        *,
        response: Any = None,
        target: Any = None,
        half_life: int | str | None = None,
        alarm_below: float | None = None,
        seconds: float | None = None,
        events: int | None = None,
        seed: int = 0,
        window: float | None = None,
        gate: bool = False,
        test_pulses: bool = False,
        swap_circular: bool = False,
        half_wave_first: bool = False,
        integration_time: float | None = None,
        dark_rate: float | None = None,
        readout_error: ReadoutError | None = None,
        crosstalk: Any = None,
        column: Columns | None = None,
        decimal: Literal["point", "comma"] | None = None,
    ) -> list[str]:
        """Makes the board track a state, with the arguments of `monitor`.

        Returns:
            The names of the settings. With one the counting starts. With several it waits for
            `select`.
        """
        keywords = _data.collect_keywords(locals(), "events", "half_life")
        _convert_load_keywords(keywords)
        return _load_model(self._board, keywords)

    def select(self, setting: str, seconds: float | None = None) -> None:
        """Counts in this setting, which the analysers must have reached, and returns at once.

        After ``seconds`` a Pico pauses by itself, and other boards at the next `read`.
        """
        self._board.select({"setting": setting, "seconds": seconds})

    def pause(self) -> None:
        """Stops the counting, so that the analysers can move."""
        self._board.pause()

    def read(self) -> Reading:
        """The board's latest estimate and rates."""
        return Reading(SerializedResult(*self._board.read()[:2]))

    def finish(self) -> Reading:
        """Stops the counting, and waits for the board's fit of all counts at their full weight."""
        return _finish_tracking(self._board)

    def table(self) -> Table:
        """The totals of each outcome since `load`, as columns that `tomo` takes."""
        return _data.build_table(self._board.get_columns())


def count(
    settings: Any = None,
    *,
    device: Path | None = None,
    seconds: float | None = None,
    output: Path | None = None,
    force: bool = False,
    move: Callable[[str], object] | None = None,
    window: float | None = None,
    gate: bool = False,
    test_pulses: bool = False,
    swap_circular: bool = False,
    half_wave_first: bool = False,
    dark_rate: float | None = None,
    column: Columns | None = None,
    decimal: Literal["point", "comma"] | None = None,
    progress: bool | None = None,
) -> Pulses | Any:
    """Counts singles and coincidences on a Raspberry Pi Pico.

    Ctrl-C ends the count early, and what was counted is returned.

    Args:
        settings: A table of settings with a column ``inputs``, to get the outcomes' counts as well.
        device: The board's serial port. By default, that of the only Pico.
        seconds: The counting time of each setting, by the board's clock. By default, until Ctrl-C.
        output: Save the outcomes' counts to this file, every two seconds.
        force: Replace an existing file, even if it is not a report, export or simulation of lbsda.
        move: If there are several settings, this is called with the name of each, and returns when
            the analysers are in position. By default it asks for Enter.
        window: The coincidence window in ns.
        gate: Count only while the gate pin, GP10, is high.
        test_pulses: Output 10,000 pulses per second on GP12, for a test with a jumper wire.
        progress: Whether to show the rates; by default on a terminal and in a notebook.

    The other keywords are those of `tomo`.

    Returns:
        `Pulses`, or for several settings a list of them. The last one's ``table`` is for `tomo`.
    """
    keywords, table = _data.collect_keywords(locals()), None
    if settings is not None:
        _data.convert_settings(keywords)
    elif output is not None:
        raise ValueError("output needs settings")
    counts_file = _open_counts_file(keywords)
    if settings is not None:
        table = _native.CountsTable(keywords)
        issue_warnings(table.warnings)
    names = table.settings() if table else [""]
    if len(names) > 1 and seconds is None:
        raise ValueError("a table with several settings needs seconds")

    all_pulses: list[Pulses] = []
    with counts_file as file, closing(_native.Board(keywords)) as board:
        board.open()
        for index, name in enumerate(names):
            try:
                if len(names) > 1:
                    (move or _prompt_for_setting)(name)
            except KeyboardInterrupt:
                break
            pulses, exception = _count_pulses(board, keywords, table and (table, index), file)
            all_pulses.append(pulses)
            if len(names) > 1:
                pulses.setting = name
            if table:
                pulses.table = _data.build_table(table.get_columns())
            if isinstance(exception, KeyboardInterrupt):
                break
            if exception is not None:
                raise exception
    return all_pulses if len(names) > 1 else all_pulses[0]


def monitor(
    settings: Any = None,
    *,
    device: Path | None = None,
    response: Any = None,
    target: Any = None,
    half_life: int | str | None = None,
    alarm_below: float | None = None,
    seconds: float | None = None,
    events: int | None = None,
    interval: float = 0.5,
    update: Callable[[Reading], object] | None = None,
    output: Path | None = None,
    force: bool = False,
    seed: int = 0,
    window: float | None = None,
    gate: bool = False,
    test_pulses: bool = False,
    swap_circular: bool = False,
    half_wave_first: bool = False,
    integration_time: float | None = None,
    dark_rate: float | None = None,
    readout_error: ReadoutError | None = None,
    crosstalk: Any = None,
    column: Columns | None = None,
    decimal: Literal["point", "comma"] | None = None,
    progress: bool | None = None,
) -> Reading:
    """Shows a board's rates, its live estimate, and the fidelity with its interval.

    The run ends with the board's fit of all counts, also after Ctrl-C. To turn analysers between
    several settings, use a `Board`.

    Args:
        settings: Anything that `tomo` takes. A Pico needs a column ``inputs``. QEMU replays the
            table's counts, and by default those of the firmware's two-photon example.
        device: By default the only Pico if the table names inputs, and else ``qemu``.
        response: Instead of settings, a response matrix as for `unmix`.
        target: As for `tomo`.
        half_life: Follow a drifting source: in events, or in seconds as in ``"2s"``.
        alarm_below: Raise the alarm, and a Pico's pin GP11, while the interval lies below this.
        seconds: Stop after this time.
        events: Stop after this many events.
        interval: The seconds between readings.
        update: A function that is called with each `Reading`.
        output: Save all counts to this file, every two seconds and at the end.
        seed: The seed of QEMU's simulated detector.

    The other keywords are those of `count` and `tomo`.

    Returns:
        The final `Reading`, whose ``table`` is for `tomo`.
    """
    keywords = _data.collect_keywords(locals(), "events", "half_life")
    if not interval > 0:
        raise ValueError("interval: expected a number above 0")
    if output is not None and response is not None:
        raise ValueError("pass only one of output and response")
    _convert_load_keywords(keywords)
    with _open_counts_file(keywords) as file, closing(_native.Board(keywords)) as board:
        if len(_load_model(board, keywords)) > 1:
            raise ValueError("the table has several settings: use Board.load and Board.select")
        try:
            with suppress(KeyboardInterrupt), ProgressLine(progress) as line:
                _poll_readings(board, interval, seconds, line, update, file)
        finally:
            # The counts are fetched and saved however the run ended, even by an error in `update`.
            final_reading = _finish_tracking(board)
            if response is None:
                final_reading.table = _data.build_table(board.get_columns())
            if file is not None:
                _save_counts(board, file)
    return final_reading


def _open_counts_file(
    keywords: _data.Keywords,
) -> AbstractContextManager[_native.CountsFile | None]:
    file = _data.check_output(_native.CountsFile, "output", keywords)
    return nullcontext() if file is None else closing(file)


def _save_counts(board: _native.Board, file: _native.CountsFile) -> None:
    if warning := board.save(file):
        issue_warnings([warning])


def _poll_readings(
    board: _native.Board,
    interval: float,
    seconds: float | None,
    line: ProgressLine,
    update: Callable[[Reading], object] | None,
    file: _native.CountsFile | None,
) -> None:
    started, is_limit_reached = time.monotonic(), False
    while not is_limit_reached:
        # Boards other than a Pico are stopped by the host's clock, so a reading is due then.
        seconds_left = (seconds or 0) - (time.monotonic() - started)
        deadline = time.monotonic() + (
            min(interval, seconds_left) if seconds_left > 0 else interval
        )
        while True:
            if file is not None and file.is_save_due():
                _save_counts(board, file)
            if (remaining := deadline - time.monotonic()) <= 0:
                break
            time.sleep(min(remaining, 0.1))
        json_text, text, is_limit_reached = board.read()
        line.show(text.replace("\n", " "))
        if update is not None:
            update(Reading(SerializedResult(json_text, text)))


def _convert_load_keywords(keywords: _data.Keywords) -> None:
    _data.convert_settings(keywords)
    keywords["target"] = _data.convert_state("target", keywords.get("target"))


def _load_model(board: _native.Board, keywords: _data.Keywords) -> list[str]:
    names, warnings = board.load(keywords)
    issue_warnings(warnings)
    return names


def _finish_tracking(board: _native.Board) -> Reading:
    final_reading = Reading(SerializedResult(*board.finish()[:2]))
    if final_reading.status != "certified":
        reason = final_reading.waiting or final_reading.status
        issue_warnings([f"there is no certified final fit: {reason}"])
    return final_reading


def _count_pulses(
    board: _native.Board,
    keywords: _data.Keywords,
    table: tuple[_native.CountsTable, int] | None,
    file: _native.CountsFile | None,
) -> tuple[Pulses, BaseException | None]:
    with ProgressLine(keywords.get("progress")) as line:
        json_text, text, warnings, exception = board.count(
            keywords, lambda rates, seconds: line.show(f"{seconds:.1f} s, {rates}"), table, file
        )
    pulses = Pulses(SerializedResult(json_text, text))
    issue_warnings(warnings)
    return pulses, exception


def _prompt_for_setting(setting: str) -> None:
    input(f"Set the analysers to {setting}, and press Enter ")
