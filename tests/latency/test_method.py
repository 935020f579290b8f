"""`method: latency`, for one scan and for cohorts."""

import numpy as np
import pandas as pd
import pytest

import boldwarp as bw


def cohort(plant, shifts, **samples):
    """Four regions, of which the last is silent. The second is later by each subject's shift."""
    events = plant.events("ab")
    curves = [
        plant.evoked(events, [0, shift, 0, 0]) + plant.evoked(events, [0, shift, 1, 0], "b")
        for shift in shifts
    ]
    curves = np.array(curves) * [[1], [1], [1], [0]] + 0.2 * plant.noise(4 * len(shifts)).reshape(
        -1, 4, 200
    )
    return bw.as_dataset(
        curves, tr=2, events=events, sites=["v1", "mt", "a1", "csf"], samples=samples or None
    )


def test_one_scan_gives_maps_tables_and_figures(plant, tmp_path):
    result = bw.analyse(cohort(plant, [2.0]), "latency", remove_signal=True)
    np.testing.assert_allclose(result.maps["delay_a"], [0, 2, 0, np.nan], atol=0.3)
    np.testing.assert_allclose(result.maps["delay_a_minus_b"], [0, 0, -1, np.nan], atol=0.4)
    assert list(result.tables["differences"].query("qvalue < 0.01")["region"]) == ["a1"]
    peak = result.tables["responses"].query("region == 'mt' and condition == 'a' and time == 7")
    assert peak["lower"].item() < 1 < peak["upper"].item()
    np.testing.assert_allclose(result.curves["cleaned"].std(axis=-1), 0.2, rtol=0.2)
    assert "3 of 4 sites respond to 'a'" in result.findings[0]
    result.save(tmp_path)
    assert (tmp_path / "figures" / "responses.png").exists()


def test_a_regressor_is_read_from_its_table(plant, tmp_path):
    grid, wave = plant.wave()
    curves = np.interp(plant.time - np.array([[4.0], [12.0]]), grid, wave) + 0.1 * plant.noise(2)
    data, path = bw.as_dataset(curves, tr=2), tmp_path / "co2.csv"
    pd.DataFrame({"Time": grid, "CO2": wave}).to_csv(path, index=False)
    own = {"regressor": wave, "regressor_rate": 10, "regressor_start": -300}
    for given in ({"regressor": path}, own):
        np.testing.assert_allclose(
            bw.analyse(data, "latency", **given).maps["delay"], [4, 12], atol=0.15
        )
    with pytest.raises(bw.InputError, match="does not cover the scan"):
        bw.analyse(data, "latency", regressor=path, regressor_start=400)


def test_groups_and_covariates_are_tested_and_can_be_tested_again(plant, tmp_path):
    patient, age = np.arange(14) % 2, plant.rng.uniform(20, 60, 14)
    data = cohort(plant, 1.5 * patient, label=np.take(["control", "patient"], patient), age=age)
    result = bw.analyse(data, "latency", conditions=["a"], covariates=["age"])
    np.testing.assert_allclose(
        result.maps["patient_minus_control_delay"], [0, 1.5, 0, np.nan], atol=0.2
    )
    assert list(result.maps["patient_minus_control_pvalue"] < 0.05) == [False, True, False, False]
    assert np.nanmin(result.maps["age_pvalue"]) > 0.05
    assert any("patient minus control is +1." in sentence for sentence in result.findings)
    result.save(tmp_path)
    again = bw.analyse(
        None, "latency_group", analyses=bw.load(tmp_path / "result.nc"), covariates=["age"]
    )
    np.testing.assert_allclose(again.maps["age_delay"], result.maps["age_delay"])


def test_a_label_that_varies_within_subjects_is_a_paired_difference(plant):
    shifts = np.repeat(plant.rng.normal(0, 1, 10), 2) + np.tile([0, 0.6], 10)
    data = cohort(plant, shifts, subject=np.repeat([*"abcdefghij"], 2), label=["off", "on"] * 10)
    maps = bw.analyse(data, "latency", conditions=["a"]).maps
    assert maps["delay_a_on_minus_off"][1] == pytest.approx(0.6, abs=0.15)
    assert maps["pvalue_a_on_minus_off"][1] < 0.05


def test_separate_analyses_make_a_group(plant):
    results = [bw.analyse(cohort(plant, [shift]), "latency") for shift in (0.5, 1.0, 1.5)]
    group = bw.analyse(None, "latency_group", analyses=results)
    assert group.maps["delay_a"][1] == pytest.approx(1, abs=0.2)
    assert any("no test can reach" in sentence for sentence in group.warnings)


def test_the_localizer_responds_where_it_should(shared_data):
    names = {"bold": "bold.nii.gz", "events": "events.tsv", "atlas": "atlas.nii.gz"}
    data = bw.read(tr=2.4, **{key: shared_data / "localizer" / name for key, name in names.items()})
    regions = bw.analyse(data, "latency").tables["regions"].set_index(["region", "condition"])
    for place, condition, least in (("R_temporal", "audio", 300), ("L_occipital", "video", 140)):
        row = regions.loc[(place, condition)]
        assert row["responding"] > least
        assert row["amplitude"] > 0
        assert 4 < row["time_to_peak"] < 6


def test_register_does_without_events_that_cannot_serve(plant):
    curves = np.interp(plant.time - np.linspace(-2, 2, 9)[:, None], *plant.wave())
    data = bw.as_dataset(curves + 0.1 * plant.noise(9), tr=2, events={"onset": [5000]})
    result = bw.analyse(data, "register")
    np.testing.assert_allclose(result.maps["delay"], np.linspace(-2, 2, 9), atol=0.15)
    assert "No event lies within the run" in result.warnings[0]
