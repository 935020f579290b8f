"""Laws that hold for any warps and curves, on any grid."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import boldwarp as bw

seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)
seeds, sizes = st.integers(0, 2**32 - 1), st.integers(5, 80)


def uneven(rng, n):
    return rng.normal(0, 50) + np.cumsum(rng.uniform(0.3, 3, n))


@seeded
@given(seeds, sizes, st.floats(0.01, 0.3))
def test_the_distance_between_warps_is_a_metric(seed, n, spread):
    rng = np.random.default_rng(seed)
    time = uneven(rng, n)
    a, b, c = bw.random_warps(3, time, spread, random_state=rng)

    def distance(x, y):
        return bw.fisher_rao_distance(x, y, time=time)

    assert distance(a, a) < 1e-6 < distance(a, b) <= np.pi / 2
    assert_allclose(distance(a, b), distance(b, a))
    assert distance(a, c) <= distance(a, b) + distance(b, c) + 1e-9


@seeded
@given(seeds, sizes, st.floats(0.01, 0.3))
def test_inverses_and_compositions_are_warps(seed, n, spread):
    rng = np.random.default_rng(seed)
    time = uneven(rng, n)
    a, b = bw.random_warps(2, time, spread, random_state=rng)
    inverse = bw.invert_warps(a, time)
    for warp in (inverse, bw.compose_warps(a, b, time)):
        assert (np.diff(warp) >= 0).all()
        assert_allclose(warp[[0, -1]], time[[0, -1]])
    assert_allclose(bw.compose_warps(a, inverse, time), time, atol=1e-8)


@seeded
@given(seeds, sizes, st.floats(0, 5), st.floats(0.05, 1), st.floats(1e-3, 1e3))
def test_the_kernel_gives_a_bounded_warp_in_any_units(seed, n, penalty, reach, scale):
    reference, q = np.random.default_rng(seed).normal(size=(2, n)).cumsum(axis=1)
    warp = bw.align_srvf(reference, q, penalty=penalty, max_shift=reach)
    assert (np.diff(warp) > 0).all()
    assert_allclose(warp[[0, -1]], [0, 1])
    assert np.abs(warp - np.linspace(0, 1, n)).max() <= reach + 1e-9
    scaled = bw.align_srvf(
        scale * reference, scale * q, penalty=penalty * scale**2, max_shift=reach
    )
    assert_allclose(scaled, warp, atol=1e-9)
    assert_allclose(bw.align_srvf(q, q, penalty=penalty), np.linspace(0, 1, n), atol=1e-9)
