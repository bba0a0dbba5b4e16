"""`unmix`, `kelly`, `permanent` and `solve` match their commands."""

import json
from itertools import permutations
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import QUBIT, SIX_KETS, assert_matches_command, compute_probabilities, write_csv

import lbsda

CHANNELS = np.arange(64)
PEAKS = {
    name: np.exp(-((CHANNELS - index) ** 2) / 18)
    for name, index in [("Cs", 15), ("Co", 40), ("K", 52)]
}
RESPONSE = pd.DataFrame(PEAKS)


def draw_counts(expected: Any, seed: int) -> Any:
    return np.random.default_rng(seed).poisson(expected)


SAMPLE = draw_counts(300 * PEAKS["Cs"] + 100 * PEAKS["Co"] + 2, seed=1)


def test_response_forms_match_command(tmp_path: Path) -> None:
    sample, response = write_csv(tmp_path / "sample.csv", SAMPLE), tmp_path / "response.csv"
    RESPONSE.to_csv(response, index=False)
    options = "--known-background 2 --live-time 10 --channels 3: --false-alarm 0.01"
    keywords: dict[str, Any] = {
        "known_background": 2,
        "live_time": 10,
        "channels": (3, None),
        "false_alarm": 0.01,
    }
    for counts, matrix in [
        (SAMPLE, RESPONSE),
        (list(SAMPLE), PEAKS),
        (pd.Series(SAMPLE), response),
        (sample, RESPONSE),
    ]:
        result = lbsda.unmix(counts, response=matrix, **keywords)
        assert_matches_command(result, "unmix", sample, "--response", response, *options.split())


def test_components_form_data_frame() -> None:
    result = lbsda.unmix(SAMPLE, response=RESPONSE, known_background=2)
    table = pd.DataFrame(result.components).set_index("name")
    assert list(table["decision"][:3]) == ["detected", "detected", "not-detected"]
    assert abs(table["amplitude"]["Cs"] - 300) < 3 * table["sigma"]["Cs"]


def test_unnamed_response_gives_same_amplitudes() -> None:
    named, unnamed = (
        lbsda.unmix(SAMPLE, response=matrix, known_background=2).components
        for matrix in (RESPONSE, RESPONSE.to_numpy())
    )
    assert [item["amplitude"] for item in unnamed] == [item["amplitude"] for item in named]


def test_template_forms_match_command(tmp_path: Path) -> None:
    templates = {
        name: draw_counts(2000 * PEAKS[name] + 4, seed) for seed, name in enumerate(["Cs", "Co"])
    }
    background = draw_counts(np.full(64, 8.0), seed=5)
    times = {"counts": 1.0, "Cs": 2.0, "Co": 2.0, "background": 4.0}
    spectra = {"counts": SAMPLE, "background": background} | templates
    files = {name: write_csv(tmp_path / f"{name}.csv", counts) for name, counts in spectra.items()}
    arguments = [
        files["counts"],
        "--template",
        files["Cs"],
        files["Co"],
        "--background",
        files["background"],
    ]
    options = [
        argument for name, time in times.items() for argument in ("--live-time", f"{name}={time}")
    ]
    for template in (templates, pd.DataFrame(templates), [files["Cs"], files["Co"]]):
        result = lbsda.unmix(SAMPLE, template=template, background=background, live_time=times)
        assert_matches_command(result, "unmix", *arguments, *options)
    assert "<svg" in result.to_html()


def test_prior_is_matched_by_name() -> None:
    def unfold(prior: Any) -> list[float]:
        result = lbsda.unmix(SAMPLE, response=RESPONSE, known_background=2, prior=prior)
        assert result.unfolding_steps is not None
        return [item["amplitude"] for item in result.components]

    assert unfold({"K": 1, "Cs": 200, "Co": 90}) == unfold([200, 90, 1]) != unfold("flat")


RELATIVES = np.exp(np.random.default_rng(0).normal(0, 0.05, (300, 3)))
PRICES = pd.DataFrame(
    100 * np.cumprod([np.ones(3), *RELATIVES], axis=0),
    index=pd.date_range("2020-01-01", periods=301),
    columns=["AAA", "BBB", "re"],
)


def test_kelly_matches_command(tmp_path: Path) -> None:
    result = lbsda.kelly(RELATIVES)
    assert_matches_command(result, "kelly", write_csv(tmp_path / "relatives.csv", RELATIVES))
    assert result.wealth == pytest.approx(np.prod(RELATIVES @ result.estimate))


@pytest.mark.parametrize(
    "prices",
    [
        PRICES,
        PRICES.iloc[::-1],
        PRICES.to_numpy(),
        PRICES.tz_localize("America/New_York"),
        PRICES.rename_axis("date").to_records(),
        pd.concat({"Close": PRICES, "Volume": PRICES * 0 + 7}, axis="columns"),
    ],
    ids=["frame", "reversed", "array", "time zone", "records", "two header rows"],
)
def test_prices_match_relatives(prices: Any) -> None:
    assert lbsda.kelly(prices, prices=True).wealth == pytest.approx(lbsda.kelly(RELATIVES).wealth)


def test_percent_returns_match_relatives() -> None:
    result = lbsda.kelly(100 * (RELATIVES - 1), returns="percent")
    assert result.wealth == pytest.approx(lbsda.kelly(RELATIVES).wealth)


def test_cash_adds_asset() -> None:
    assert list(lbsda.kelly(PRICES, prices=True, cash=True).weights) == ["AAA", "BBB", "re", "cash"]


def test_undeclared_prices_are_rejected() -> None:
    with pytest.raises(ValueError, match="prices"):
        lbsda.kelly(PRICES.to_numpy())


def test_numeric_asset_names_are_prefixed() -> None:
    relatives = {10001: [1.1, 0.95, 1.02], "7203": [1.0, 1.01, 0.99]}
    for form in (relatives, pd.DataFrame(relatives)):
        result = lbsda.kelly(form)
        assert (result.periods, list(result.weights)) == (3, ["column 10001", "column 7203"])


def test_numeric_component_names_are_prefixed() -> None:
    lifetimes = RESPONSE.set_axis([0.5, 1.5, 4.0], axis="columns")
    unmixing = lbsda.unmix(pd.Series(SAMPLE, name=3), response=lifetimes, known_background=2)
    assert unmixing.components[0]["name"] == "column 0.5"
    assert list(unmixing.channels) == [0, 63]


def test_bounds_contain_permanent() -> None:
    real, imaginary = np.random.default_rng(0).normal(size=(2, 5, 3))
    for factor in (real + 1j * imaginary, real):
        matrix = factor @ factor.conj().T
        exact = sum(prod(matrix[range(5), order]) for order in permutations(range(5))).real
        result = lbsda.permanent(matrix)
        assert result.lower <= exact <= result.upper
        assert result.rank == 3


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame])
def test_permanent_matches_command(convert: Any, tmp_path: Path) -> None:
    factor = np.random.default_rng(0).normal(size=(5, 3))
    file = write_csv(tmp_path / "matrix.csv", factor @ factor.T)
    assert_matches_command(lbsda.permanent(convert(factor @ factor.T)), "permanent", file)


@pytest.mark.parametrize(
    ("method", "options"),
    [("certified", {}), ("lb-sda", {"batch": 2, "steps": 500}), ("stream", {"half_life": 900})],
)
def test_problem_forms_match_command(method: Any, options: dict[str, Any], tmp_path: Path) -> None:
    weights, file = 1000 * compute_probabilities(SIX_KETS, QUBIT), tmp_path / "problem.json"
    kets = {"re": SIX_KETS.real.tolist(), "im": SIX_KETS.imag.tolist()}
    file.write_text(json.dumps({"domain": "hermitian", "kets": kets, "weights": list(weights)}))
    arguments = [
        argument
        for key, value in options.items()
        for argument in (f"--{key}".replace("_", "-"), value)
    ]
    forms: list[dict[str, Any]] = [
        {"problem": file},
        {"problem": {"domain": "hermitian", "kets": SIX_KETS, "weights": weights}},
        {"kets": SIX_KETS, "weights": weights},
    ]
    for form in forms:
        result = lbsda.solve(**form, method=method, seed=4, **options)
        assert_matches_command(result, "solve", file, "--method", method, "--seed", 4, *arguments)


def test_domain_follows_operator_type() -> None:
    weights = 1e6 * compute_probabilities(SIX_KETS, QUBIT)
    matrices = [np.outer(ket, ket.conj()) for ket in SIX_KETS]
    assert_allclose(lbsda.solve(matrices, weights=weights), QUBIT, atol=1e-3)
    paulis = ["+Z", "-Z", "+X", "-X", "+Y", "-Y"]
    assert_allclose(lbsda.solve(paulis=paulis, weights=weights), QUBIT, atol=1e-3)
    assert_allclose(lbsda.solve(np.eye(2), weights=[0.54, 0.46]), [0.54, 0.46], atol=1e-3)
    real = lbsda.solve(kets=SIX_KETS[:4].real, weights=weights[:4], domain="symmetric").estimate
    assert real.dtype == float
    assert_allclose(real, QUBIT.real, atol=1e-3)
