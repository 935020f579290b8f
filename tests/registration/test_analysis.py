import json
from dataclasses import replace

import nibabel
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter

from boldwarp import analyse, as_dataset
from boldwarp._utils.errors import InputError
from boldwarp.data.dataset import Dataset, Volume
from boldwarp.geometry.bases import smooth
from boldwarp.geometry.warps import compose_warps, invert_warps
from boldwarp.methods.register import figures as register
from boldwarp.paper.registration_illustrations import figures as illustrations
from boldwarp.stats.design import spm_response

SECONDS = 2.0 * np.arange(96)


def table(curves, regions="all", time=None):
    curves = curves if curves.ndim == 3 else curves[None]
    return Dataset(
        curves=curves,
        time=np.linspace(0, 1, curves.shape[-1]) if time is None else time,
        sites=pd.DataFrame({"site": [f"s{i}" for i in range(curves.shape[1])], "region": regions}),
        samples=pd.DataFrame({"sample": [f"r{i}" for i in range(len(curves))]}),
    )


def scan(curves, side=20):
    plain, (i, j, k) = table(curves, time=SECONDS), np.unravel_index(range(len(curves)), [side] * 3)
    sites = plain.sites.assign(i=i, j=j, k=k, x=i, y=j, z=k)
    return replace(plain, sites=sites, geometry=Volume((side,) * 3, np.eye(4)), modality="bold")


def blocks(delays, period=48):
    return np.tanh(2 * np.sin(2 * np.pi * (SECONDS - delays[:, None]) / period))


def run(dataset, **settings):
    return analyse(dataset, "register", seed=0, **settings)


def test_each_region_has_its_own_template_and_curves_keep_their_places(warped_waves):
    curves, truth = np.zeros((2, 12, 101))
    curves[::2], truth[::2] = warped_waves(6)
    curves[1::2], truth[1::2] = warped_waves(6, seed=1)
    curves[1::2] *= -1
    result = run(table(curves, ["up", "down"] * 6))
    assert_allclose(result.curves["warps"][0], truth, atol=0.01)
    assert result.tables["groups"]["group"].tolist() == ["up", "down"]
    assert result.summary["phase_share"] > 0.95
    assert result.summary["beats_noise"]
    assert run(table(curves, ["up", "down"] * 6), templates="common").summary["n_templates"] == 1


def test_each_site_can_have_a_template_for_its_samples(warped_waves):
    curves, truth = warped_waves(6)
    result = run(table(np.stack([curves, -curves], axis=1)), templates="site")
    assert_allclose(result.curves["warps"], np.stack([truth, truth], axis=1), atol=0.01)
    with pytest.raises(InputError, match="templates: common"):
        run(table(curves), templates="site")


def test_noise_is_left_alone_and_forcing_alignment_draws_a_warning(ar_noise):
    noise = table(ar_noise((20, 60), 0.5))
    result = run(noise)
    assert_array_equal(result.curves["aligned"], noise.curves)
    assert not result.summary["beats_noise"]
    assert [plot.name for plot in register.plots(result)][:2] == ["before_after", "warps"]
    assert "no more than it does on noise" in run(noise, penalty=0, smoothing=None).warnings[0]


def test_sites_of_different_shapes_get_their_own_templates_but_late_ones_share(warped_waves):
    curves, truth = warped_waves(8, spread=0.04)
    time, clocks = np.linspace(0, 1, 101), invert_warps(truth)
    late = np.sin(11 * clocks**1.2) + 0.6 * np.cos(17 * clocks**1.2)
    data = table(np.stack([curves, np.exp(-(((clocks - 0.5) / 0.2) ** 2)), late], axis=1))
    result = run(data)
    assert result.tables["groups"]["group"].tolist() == ["s0 and 1 more", "s1"]
    assert_allclose(result.curves["warps"][:, 1], truth, atol=0.015)
    assert result.maps["delay"][2] > result.maps["delay"][0] + 3 * time[1]
    assert run(data, templates="region").summary["n_templates"] == 1


def test_the_sites_of_a_sample_can_share_a_warp(warped_waves):
    curves, truth = warped_waves(6)
    result = run(table(np.stack([curves, 50 * invert_warps(truth) ** 2], axis=1)), channels=True)
    assert_allclose(result.curves["warps"], np.stack([truth, truth], axis=1), atol=0.01)
    assert result.tables["groups"]["correlation_after"].min() > 0.999
    assert result.tables["template"].groupby("group")["template"].max()["s1"] == pytest.approx(50)
    assert "shared one warp" in result.methods
    assert [plot.name for plot in register.plots(result)][:2] == ["before_after", "warps"]


def test_a_reference_curve_or_a_file_can_be_the_template(warped_waves, tmp_path):
    curves, truth = warped_waves(5)
    warps = run(table(curves), reference="s2").curves["warps"][0]
    assert_allclose(warps, compose_warps(truth, invert_warps(truth[2])), atol=0.01)
    time, path = np.linspace(0, 1, 300), tmp_path / "shape.csv"
    pd.DataFrame({"t": time, "y": warped_waves(1, time, spread=0)[0][0]}).to_csv(path, index=False)
    assert_allclose(
        run(table(curves[:1]), template=str(path)).curves["warps"][0], truth[:1], atol=0.01
    )
    with pytest.raises(InputError, match=r"shape\.csv: template covers times 0 to 1, but"):
        run(table(curves, time=np.arange(101.0)), template=str(path))


def test_landmarks_come_from_the_table_that_describes_the_curves(warped_waves):
    curves, truth = warped_waves(5)
    data = table(curves)
    data = replace(data, sites=data.sites.assign(rise=truth[:, 30], fall=truth[:, 60]))
    result = run(
        data, landmarks=["rise", "fall"], template_landmarks=[0.3, 0.6], warping="landmarks"
    )
    assert_allclose(result.curves["warps"][0][:, [30, 60]], truth[:, [30, 60]])
    for settings, message in [
        ({"landmarks": ["fall", "rise"]}, "curve s0 are out of order"),
        ({"landmarks": ["rize"]}, "did you mean 'rise'"),
        ({"reference": "s9"}, "no sample or site is named 's9'"),
        ({"channels": True}, "two or more samples"),
    ]:
        with pytest.raises(InputError, match=message):
            run(data, **settings)


def test_gaps_are_named_and_stay_gaps(warped_waves):
    curves = warped_waves(6)[0]
    curves[2, 40:44] = curves[4] = np.nan
    result = run(table(curves))
    assert "4 values are missing, in 's2'" in result.warnings[0]
    assert np.isnan(result.curves["aligned"][0]).any(axis=1).nonzero()[0].tolist() == [2, 4]
    assert np.isfinite(result.tables["template"]["template"]).all()


@pytest.mark.parametrize("period", [None, 48])
def test_delays_and_amplitudes_among_mostly_noisy_voxels(ar_noise, period):
    delays, curves = np.linspace(-4, 4, 60), 0.3 * ar_noise((600, 96), 0.3)
    curves[:60] += 2 * blocks(delays)
    result = run(scan(curves), period=period)
    maps = result.maps
    assert_allclose(maps["delay"][:60], delays, atol=0.6)
    assert_allclose(maps["amplitude"][:60], 2 * blocks(delays).std(axis=1), rtol=0.1)
    assert np.isnan(maps["delay"][60:]).mean() > 0.98
    assert_array_equal(maps["responsive"], np.isfinite(maps["delay"]))
    assert np.diff(result.curves["warps"]).min() >= 0


def test_the_stated_error_of_delays_is_their_actual_error(ar_noise):
    delays = np.linspace(-3, 3, 300)
    maps = run(scan(blocks(delays) + 0.6 * ar_noise((300, 96), 0.3))).maps
    assert np.std((maps["delay"] - delays) / maps["delay_error"]) == pytest.approx(1, abs=0.2)


def test_auto_means_the_same_in_any_letter_case(ar_noise):
    voxels = scan(blocks(np.linspace(-3, 3, 30)) + 0.6 * ar_noise((30, 96)))
    lower, upper = run(voxels), run(voxels, penalty="Auto", smoothing="AUTO")
    assert_array_equal(upper.curves["warps"], lower.curves["warps"])
    assert upper.methods == lower.methods


@pytest.mark.parametrize("n_voxels", [10, 3000])
def test_a_scan_of_noise_has_no_delays(ar_noise, n_voxels):
    assert np.isnan(run(scan(ar_noise((n_voxels, 96), 0.5))).maps["delay"]).all()


@pytest.mark.parametrize("period", [None, 48])
def test_a_patch_of_smoothed_noise_is_no_response_but_a_real_one_among_them_is(ar_noise, period):
    image = gaussian_filter(ar_noise((1000, 96), 0.4).reshape(10, 10, 10, 96), (1.5, 1.5, 1.5, 0))
    curves = image.reshape(1000, 96) / image.std()
    assert not run(scan(curves, 10), period=period).maps["responsive"].any()
    curves[:100] += 1.5 * blocks(np.zeros(100))
    assert run(scan(curves, 10), period=period).maps["responsive"][:100].mean() > 0.8


def test_a_whole_brain_keeps_distinct_responses_apart_but_not_late_ones(ar_noise):
    delays, curves = np.linspace(-5, 5, 200), 0.4 * ar_noise((6000, 96))
    curves[:200] += blocks(delays)
    curves[200:400] += blocks(delays, period=70)
    result = run(scan(curves))
    maps = result.maps
    assert "response" in [plot.name for plot in register.plots(result)]
    assert {tuple(np.unique(x)) for x in maps["response"][:400].reshape(2, -1)} == {(1,), (2,)}
    assert np.std(maps["delay"][:400] - np.tile(delays, 2)) < 0.7


def test_both_stimuli_of_a_short_smoothed_scan_are_found_without_being_told(shared_data):
    (path,) = shared_data.glob("audiovisual_block/*.nii*")
    image = gaussian_filter(nibabel.load(path).get_fdata(), (1, 1, 0.7, 0))
    brain = image.mean(axis=3) > 1.2 * image.mean()
    sites = pd.DataFrame(np.argwhere(brain), columns=list("ijk"))
    result = run(as_dataset(image[brain], tr=3, sites=sites))
    periods = [float(name.split()[0]) for name in result.summary["responses"]]
    assert_allclose(sorted(periods), [60, 90], rtol=0.1)
    visual, auditory = (sites[result.maps["response"] == 1 + i] for i in np.argsort(periods))
    assert min(len(visual), len(auditory)) > 50
    assert visual["j"].median() < sites["j"].quantile(0.1)  # at the back
    assert (auditory["i"] - sites["i"].mean()).abs().median() > 10  # at the sides


def test_events_time_every_region_against_one_zero(ar_noise):
    onsets = np.cumsum(np.random.default_rng(0).uniform(4, 12, 22))
    delays, regions = np.repeat([0, 2.4], 40), np.repeat(["early", "late"], 40)
    curves = spm_response(SECONDS - onsets[:, None, None] - delays[:, None]).sum(axis=0)
    curves[:5] *= -1
    noisy = curves + 0.2 * ar_noise((80, 96))
    result = run(as_dataset(noisy, tr=2, sites=regions, events={"onset": onsets}))
    assert_allclose(result.maps["delay"].reshape(2, -1).mean(axis=1), [0, 2.4], atol=0.1)
    assert_array_equal(np.sign(result.maps["amplitude"]), np.repeat([-1, 1], [5, 75]))
    assert result.tables["groups"]["group"].tolist() == ["early", "late"]


def test_the_pubertal_spurt_sharpens(shared_data):
    heights = pd.read_csv(shared_data / "berkeley_growth" / "girls.csv", index_col=0)
    ages = heights.index.to_numpy()
    speeds = smooth(heights.T, ages, derivative=1)
    means = run(table(speeds, time=ages)).tables["template"][ages >= 9]
    tallest = speeds[:, ages >= 9].max(axis=1).mean()
    assert means["unaligned"].max() < 0.9 * tallest < 0.97 * tallest < means["template"].max()


def test_illustrations_show_what_they_claim():
    result = analyse(None, "registration_illustrations", curves=5)
    distances = result.tables["pinching_distances"]
    assert_allclose(distances["plain"], np.sqrt(9 * 3 / 8 * distances["width"]), rtol=1e-3)
    assert_allclose(distances["srvf"], np.sqrt(6), rtol=5e-3)
    assert result.summary["mean_warp_distance"]["centered"] < 1e-3
    assert [plot.name for plot in illustrations.plots(result)] == ["pinching", "centering"]


def test_a_table_and_a_scan_through_the_workflow(run_study, tmp_path, warped_waves, ar_noise):
    curves, truth = warped_waves(5)
    given = pd.DataFrame(curves.T, pd.Index(np.arange(101), name="day"), list("abcde"))
    given.to_csv(tmp_path / "curves.csv")
    delays, affine = np.linspace(-3, 3, 32), np.diag([-3.0, 3, 4, 1])
    bold = 10_000 + 200 * blocks(delays) + 20 * ar_noise((32, 96))
    nibabel.save(
        nibabel.Nifti1Image(bold.reshape(4, 4, 2, 96).astype(np.int16), affine), tmp_path / "b.nii"
    )
    datasets = {"table": {"curves": "curves.csv"}, "scan": {"bold": "b.nii", "tr": 2}}
    analyses = {name: {"method": "register", "dataset": name} for name in datasets}
    output = run_study({"datasets": datasets, "analyses": analyses})

    warps = pd.read_csv(output / "table" / "warps.csv", index_col=0)
    assert warps.columns.equals(given.columns)
    assert_allclose(warps.T, 100 * truth, atol=1)
    assert pd.read_csv(output / "table" / "aligned.csv", index_col=0).std(axis=1).max() < 0.1
    assert json.loads((output / "table" / "summary.json").read_text())["phase_share"] > 0.95
    image = nibabel.load(output / "scan" / "delay.nii.gz")
    assert_allclose(image.affine, affine)
    assert_allclose(image.get_fdata().ravel(), delays, atol=0.5)
    assert (output / "scan" / "figures" / "delay.png").exists()
