import gc
import tracemalloc

import numpy as np

import boldwarp as bw


def test_a_test_frees_its_arrays_without_waiting_for_the_collector():
    series = np.random.default_rng(0).normal(size=(200, 20))

    def run():
        bw.change_test(series, "covariance", n_resamples=99)
        bw.find_changes(series)

    run()  # fills the caches
    gc.disable()
    tracemalloc.start()
    try:
        run()
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert kept < 300_000
