"""`LbSda`, `Stream` and `Tracker`."""

from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import JAMES, KETS, QUBIT, SIX_KETS, compute_probabilities

import lbsda

EVENTS = np.random.default_rng(0).choice(6, 60_000, p=compute_probabilities(SIX_KETS, QUBIT) / 3)
FOUR_KETS = np.array([KETS[name] for name in "HVDR"])


@pytest.mark.parametrize(
    ("estimator_type", "method", "options"),
    [(lbsda.LbSda, "lb-sda", {"batch": 3}), (lbsda.Stream, "stream", {"half_life": 3e4})],
)
def test_chunked_events_match_solve(estimator_type: Any, method: Any, options: Any) -> None:
    estimator = estimator_type(kets=SIX_KETS, **options)
    assert_array_equal(estimator.estimate, np.eye(2) / 2)
    estimator.push(EVENTS[0])
    estimator.push(list(EVENTS[1:100]))
    estimator.push(EVENTS[100:20_000].astype(np.uint8))
    resumed = estimator_type(kets=SIX_KETS, **options)
    resumed.restore(estimator.save())
    resumed.push(EVENTS[20_000:].repeat(2)[::2])
    expected = lbsda.solve(kets=SIX_KETS, indices=EVENTS, method=method, **options).estimate
    assert_allclose(resumed.estimate, expected, atol=1e-15, rtol=0)
    assert_allclose(resumed.estimate, QUBIT, atol=0.02)


def test_pushed_kets_match_indices() -> None:
    by_index, by_ket = lbsda.LbSda(kets=SIX_KETS), lbsda.LbSda(domain="hermitian", dim=2)
    by_index.push(EVENTS[:500])
    by_ket.push(kets=SIX_KETS[EVENTS[:500]])
    assert_array_equal(by_ket.estimate, by_index.estimate)


def test_pushed_rows_give_portfolio() -> None:
    portfolio = lbsda.LbSda(domain="simplex", dim=2)
    portfolio.push(operators=[[1, 2], [1, 0.5]] * 2000)
    assert_allclose(portfolio.estimate, [0.5, 0.5], atol=0.02)


def test_grouped_events_match_counts() -> None:
    counted, grouped = lbsda.Stream(kets=SIX_KETS), lbsda.Stream(kets=SIX_KETS)
    counted.push_counts(np.bincount(EVENTS))
    grouped.push(np.sort(EVENTS))
    assert_allclose(counted.estimate, QUBIT, atol=0.01)
    assert_array_equal(grouped.estimate, counted.estimate)


def test_unbalanced_operators_need_as_given() -> None:
    with pytest.raises(ValueError, match="Tracker takes any settings"):
        lbsda.Stream(kets=FOUR_KETS)
    assert lbsda.Stream(kets=FOUR_KETS, as_given=True).estimate.shape == (2, 2)


@pytest.mark.parametrize("events", [[0, 6], [1, -1], [0.5], [[0, 1]], [0] * 50 + [1] * 50 + [9]])
def test_rejected_push_preserves_state(events: Any) -> None:
    stream = lbsda.Stream(kets=SIX_KETS)
    stream.push(EVENTS[:100])
    before = stream.save()
    with pytest.raises(ValueError, match="event"):
        stream.push(events)
    assert stream.save() == before


def test_rejected_restore_preserves_state() -> None:
    stream = lbsda.Stream(kets=SIX_KETS)
    stream.push(EVENTS[:100])
    before = stream.save()
    with pytest.raises(ValueError, match="saved state"):
        stream.restore(before[:-1])
    assert stream.save() == before


def test_tracker_follows_source_with_imperfect_detectors() -> None:
    efficiencies, dark_rates = np.array([0.6, 0.4, 0.5, 0.8]), np.array([300, 450, 250, 400])
    tracker = lbsda.Tracker(
        list("HVDR"), efficiencies=efficiencies, dark_rates=dark_rates, half_life=2, target="R"
    )
    with pytest.raises(ValueError, match="no counts"):
        tracker.read()
    for state in [np.eye(2) / 2] * 5 + [QUBIT] * 20:
        tracker.add(
            2 * (1e5 * efficiencies * compute_probabilities(FOUR_KETS, state) + dark_rates) + 70,
            2,
            accidentals=[70] * 4,
        )
    reading = tracker.read()
    assert_allclose(reading, QUBIT, atol=1e-3)
    assert reading.intervals is not None
    low, high = reading.intervals["fidelity"]
    assert low < 0.8 < high < low + 0.02
    assert reading.brightness == pytest.approx(1e5, rel=1e-3)
    assert "fidelity" in repr(reading)


def test_tracker_adds_one_setting_at_a_time() -> None:
    tracker = lbsda.Tracker(kets=SIX_KETS)
    for first, seconds in [(0, 1), (2, 10), (4, 0.5)]:
        with pytest.raises(ValueError, match=r"no counts|do not determine"):
            tracker.read()
        tracker.add(
            1e6 * seconds * compute_probabilities(SIX_KETS, QUBIT)[first : first + 2],
            seconds,
            first=first,
        )
    assert_allclose(tracker.estimate, QUBIT, atol=1e-3)


def test_tracker_restores_saved_counts() -> None:
    tracker = lbsda.Tracker(kets=SIX_KETS)
    tracker.add(1e6 * compute_probabilities(SIX_KETS, QUBIT))
    saved = tracker.save()
    tracker.clear()
    tracker.restore(saved)
    assert_allclose(tracker.estimate, QUBIT, atol=1e-3)


@pytest.mark.filterwarnings("ignore:poor fit")
def test_tracker_matches_tomo() -> None:
    tracker = lbsda.Tracker(JAMES, gap=1e-4)
    tracker.add(np.genfromtxt(JAMES, delimiter=",", usecols=[1])[-16:])
    assert_allclose(tracker.estimate, lbsda.tomo(JAMES).estimate, atol=1e-4)


def test_tracker_uses_table_efficiencies() -> None:
    efficiencies = np.array([0.6, 0.4, 0.5, 0.8])
    tracker = lbsda.Tracker(
        {"setting": list("HVDR"), "counts": [0] * 4, "efficiency": efficiencies}
    )
    tracker.add(1e6 * efficiencies * compute_probabilities(FOUR_KETS, QUBIT))
    assert_allclose(tracker.estimate, QUBIT, atol=1e-3)


def test_tracker_matches_unmix() -> None:
    response, counts = {"a": [8, 2, 0], "b": [1, 3, 6]}, [1650, 550, 300]
    tracker = lbsda.Tracker(response=response, gap=1e-6)
    tracker.add(counts, seconds=100)
    unmixed = lbsda.unmix(counts, response=response)
    assert_allclose(tracker.estimate, unmixed.estimate, atol=1e-4)
    for live, stored in zip(tracker.read()["components"], unmixed.components, strict=True):
        assert live["amplitude"] * 100 == pytest.approx(stored["amplitude"], rel=1e-3)
        assert live["sigma"] * 100 == pytest.approx(stored["sigma"], rel=0.02)
