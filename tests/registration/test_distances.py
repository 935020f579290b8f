"""Amplitude and phase distance matrices."""

import numpy as np
import pytest
from fdasrsf.utility_functions import elastic_distance

from boldwarp import InputError, elastic_distances
from boldwarp.geometry.warps import fisher_rao_distance, random_warps

TIME = np.linspace(0, 1, 101)


@pytest.fixture
def curves():
    return np.sin(9 * random_warps(6, TIME, random_state=0)) * np.linspace(1, 3, 6)[:, None]


def test_closed_forms():
    warp = TIME + 0.12 * np.sin(np.pi * TIME)
    base = TIME + 0.3 * np.sin(9 * TIME)
    d = elastic_distances([base, 4 * base, warp + 0.3 * np.sin(9 * warp), 0 * TIME + 100])
    norm = np.sqrt(abs(np.diff(base)).sum())  # the square root of the total variation
    np.testing.assert_allclose(d.amplitude[0, [1, 3]], norm, rtol=0.01)
    assert d.amplitude[0, 2] < 0.05 * norm
    assert d.phase[0, 2] == pytest.approx(fisher_rao_distance(warp), rel=0.05)
    assert d.phase[0, 1] == d.phase[0, 3] == 0


def test_agrees_with_fdasrsf_on_smooth_curves(curves):
    d = elastic_distances(curves[[0, -1]])
    expected = elastic_distance(curves[0], curves[-1], TIME)
    np.testing.assert_allclose([d.amplitude[0, 1], d.phase[0, 1]], expected, rtol=0.05)


def test_swapping_changes_nothing_and_a_curve_is_at_zero_from_itself(curves):
    flat_topped = np.clip(curves, -0.3, 0.5)
    curves = np.vstack([curves, flat_topped, np.random.default_rng(0).normal(size=(3, 101))])
    both_ways = elastic_distances(curves, others=curves, n_jobs=2)
    for square, full in zip(elastic_distances(curves), both_ways, strict=True):
        np.testing.assert_array_equal(square, square.T)
        np.testing.assert_allclose(full, square, atol=1e-6)
        assert not full.diagonal().any()


def test_a_second_set_gives_a_block_of_the_matrix(curves):
    block = elastic_distances(curves[:2], others=curves[2:])
    np.testing.assert_array_equal(block, np.array(elastic_distances(curves))[:, :2, 2:])


def test_level_and_time_unit_change_nothing_and_amplitude_scales_as_a_root(curves):
    d, moved = elastic_distances(curves), elastic_distances(9 * curves + 1e4, 5 + 60 * TIME)
    np.testing.assert_allclose(moved.amplitude, 3 * d.amplitude, rtol=1e-6)
    np.testing.assert_allclose(moved.phase, d.phase, atol=1e-9)


def test_a_gap_touches_only_its_own_curve(curves):
    whole = elastic_distances(curves).amplitude
    curves[0, 30] = np.nan
    gapped = elastic_distances(curves).amplitude
    np.testing.assert_array_equal(gapped[1:, 1:], whole[1:, 1:])
    np.testing.assert_allclose(gapped[0], whole[0], rtol=0.05)


def test_uneven_grids_give_the_distances_of_even_ones(curves):
    kept = np.delete(np.arange(101), [10, 11, 45, 70, 71, 72])
    uneven = elastic_distances(curves[:, kept], TIME[kept])
    np.testing.assert_allclose(uneven, elastic_distances(curves), atol=0.03)


def test_restraining_the_warp_moves_distance_from_phase_to_amplitude(curves):
    free = elastic_distances(curves)
    for option in ({"penalty": 1e9}, {"max_shift": 0}):
        rigid = elastic_distances(curves, **option)
        assert not rigid.phase.any()
        assert (rigid.amplitude >= free.amplitude).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"curves": [[1, 2], [np.nan, np.nan]]}, r"curves\[1\] is all NaN"),
        ({"curves": np.ones((2, 5)), "others": np.ones((2, 4))}, "others has 4 time points"),
        ({"curves": np.ones((2, 2, 2, 5))}, "reshape"),
        ({"curves": np.ones((10_001, 3))}, "past the limit"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        elastic_distances(**arguments)
