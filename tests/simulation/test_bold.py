import nibabel
import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import compute_regressor

import boldwarp as bw
from boldwarp._utils.settings import schema_of
from boldwarp.io.read import read_part
from boldwarp.simulation.bold import simulate
from boldwarp.simulation.settings import BoldSettings
from boldwarp.stats.design import response
from boldwarp.study.parts import find_parts
from boldwarp.study.schema import Resolver
from boldwarp.study.settings import DatasetSettings

SILENT = dict.fromkeys(("white", "temporal", "drift", "physiological", "task", "spatial"), 0)


def with_truth(**given):
    return simulate(BoldSettings.of(Resolver(None).resolve(given, schema_of(BoldSettings), "")), 0)


def noise_of(kind, **given):
    """One kind of noise alone, and sigma."""
    data, truth = with_truth(subjects=30, noise=SILENT | {kind: 1}, **given)
    return data.curves - with_truth(subjects=30, noise=SILENT, **given)[
        0
    ].curves, truth.sigma.item()


def test_the_response_is_close_to_nilearns_glover_model():
    time, onsets = np.arange(0, 120.0), [10.0, 60.0]
    theirs = compute_regressor(np.array([onsets, [15, 3], [1, 1]]), "glover", time)[0][:, 0]
    assert np.corrcoef(response(time, onsets, [15, 3]), theirs)[0, 1] > 0.98


def test_the_setups_have_the_dissertations_sizes():
    data = bw.simulate_bold("I")
    assert data.curves.shape == (100, 98, 100)
    assert data.samples["label"].value_counts().tolist() == [50, 50]
    assert bw.simulate_bold(subjects=1, voxels="image").curves.shape == (1, 2500, 100)
    real = bw.simulate_bold("antisaccade", subjects=1)
    assert (real.curves.shape, len(real.regions)) == ((1, 1666, 182), 20)
    assert real.sites["site"].is_unique


def test_a_subject_does_not_depend_on_the_size_of_the_cohort():
    few, more = (bw.simulate_bold(subjects=n).curves for n in (2, 5))
    np.testing.assert_array_equal(few, more[:2])


@pytest.mark.parametrize("warp_per", ["region", "voxel"])
def test_a_voxel_is_its_groups_response_warped_and_scaled(warp_per):
    data, truth = with_truth(
        setup="II", subjects=2, noise=SILENT, warp_per=warp_per, amplitude_spread=0.1, baseline=100
    )
    for site, row in ((0, 0), (1, int(warp_per == "voxel"))):
        shape = response(truth.warps[1, row], [1, 50, 100, 150], 20, period=200)
        expected = 100 + 1.2 * truth.gain[1].item() * shape
        np.testing.assert_allclose(data.curves[1, site], expected, atol=1e-9)
    assert (np.diff(truth.warps) > 0).all()


def test_warps_move_time_by_what_rgam_would():
    truth = with_truth(subjects=60, noise=SILENT)[1]
    assert (truth.warps - truth.time).std() == pytest.approx(0.63 * 0.1 * 50, rel=0.12)


def test_the_response_fades_from_the_centre():
    data = bw.simulate_bold(subjects=1, noise=SILENT, warp=0, fading=0.1)
    squares = ((data.sites[["i", "j"]] - 15) ** 2).sum(axis=1)[:49]
    peaks = data.curves[0, :49].max(axis=1)
    np.testing.assert_allclose(peaks, (1 + np.exp(-0.1 * squares)) / 2, rtol=0.02)


@pytest.mark.parametrize(
    ("kind", "in_sigmas", "absolute"),
    [
        ("white", 1, 0),
        ("temporal", 1 / np.sqrt(1 - 0.2**2), 0),
        ("drift", 0, np.sqrt(3)),
        ("physiological", 1, 1),
        ("task", np.sqrt(2500 / 98), 0),
        ("spatial", 0, 1),
    ],
)
def test_each_noise_has_neurosims_size_in_both_groups(kind, in_sigmas, absolute):
    noise, sigma = noise_of(kind)
    assert sigma == pytest.approx(0.099, abs=0.001)
    for group in (noise[::2], noise[1::2]):
        assert group.std() == pytest.approx(np.hypot(in_sigmas * sigma, absolute), rel=0.03)


def test_noise_is_correlated_and_skewed_as_asked():
    series = noise_of("temporal", autocorrelation=0.6)[0]
    assert (series[..., 1:] * series[..., :-1]).mean() / series.var() == pytest.approx(
        0.6, abs=0.02
    )
    field = noise_of("spatial", fwhm=2.9, voxels="regions")[0]
    taps = np.exp(-4 * np.log(2) * np.arange(-1, 2) ** 2 / 2.9**2)
    neighbours = np.corrcoef(field[:, 1].ravel(), field[:, 2].ravel())[0, 1]
    assert neighbours == pytest.approx(taps[1:] @ taps[:-1] / (taps @ taps), abs=0.03)
    rician = noise_of("white", rician=True, snr=0.1)[0]
    assert (rician**3).mean() / rician.std() ** 3 > 0.5


def test_a_misspelt_setting_is_named():
    with pytest.raises(bw.InputError, match="did you mean 'subjects'"):
        bw.simulate_bold(subject=4)


def test_a_written_cohort_reads_back(tmp_path):
    data = bw.simulate_bold(subjects=2, design="event", baseline=1000)
    bw.write_bids(data, tmp_path)
    given = {"bids": str(tmp_path), "atlas": str(tmp_path / "atlas.nii.gz")}
    parts = find_parts(Resolver(tmp_path).resolve(given, schema_of(DatasetSettings), ""))
    back = read_part(list(parts.values())[1].spec)
    order = pd.merge(back.sites, data.sites.reset_index(), on=["i", "j", "k"])["index"]
    np.testing.assert_allclose(back.curves[0], data.curves[1, order], rtol=1e-6)
    np.testing.assert_allclose(back.time, data.time)
    assert back.samples["label"].tolist() == ["group 2"]
    assert len(back.events) == len(data.events) / 2
    assert nibabel.load(tmp_path / "atlas.nii.gz").get_fdata().max() == 2
    with pytest.raises(bw.InputError, match="not empty"):
        bw.write_bids(data, tmp_path)
