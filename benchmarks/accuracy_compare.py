"""How often `compare_groups` rejects at 5%: `python benchmarks/accuracy_compare.py [DATA_SETS]`."""

import sys

import numpy as np
from harness import SHARED_DATA, markdown
from resting import hrf, unrelated
from scipy import ndimage

from boldwarp import compare_groups
from boldwarp.simulation.groups import responses

LABELS = np.arange(40) % 2


def shifted(gain=0.0, delay=0.0):
    return lambda rng: (responses(1 + gain * LABELS, delay * LABELS, 0.1, rng), LABELS, [{}])


def confounded(rng):
    age = rng.normal(1.5 * LABELS - 0.75)
    return responses(1 + 0.15 * age, 0.03 * age, 0.1, rng), LABELS, [{"covariates": age}, {}]


def repeated(rng):
    subjects = np.repeat(np.arange(16), rng.integers(1, 6, 16))
    gains, delays = rng.normal([[1], [0]], [[0.2], [0.04]], (2, 16))[:, subjects]
    return responses(gains, delays, 0.1, rng), subjects % 2, [{"groups": subjects}, {}]


def paired(rng):
    subjects = np.arange(40) // 2
    gains, delays = rng.normal([[1], [0]], [[0.2], [0.04]], (2, 20))[:, subjects]
    return responses(gains, delays, 0.1, rng), LABELS, [{"groups": subjects}]


def unequal(rng):
    few = np.arange(40) < 10
    return responses(rng.normal(1, 0.2 * few), rng.normal(0, 0.05 * few), 0.1, rng), few, [{}]


def in_real_noise(sizes, noise, filtered, gain=0.0, delay=0.0):
    """Haemodynamic responses of 16 points, in unrelated stretches of resting scans."""

    def draw(rng):
        labels, time = np.repeat([0, 1], sizes), 2.0 * np.arange(16) - 2
        late = time - rng.normal(delay * labels, 0.5)[:, None]
        curves = hrf(late)
        curves *= (rng.lognormal(0, 0.2, len(labels)) + gain * labels)[:, None]
        errors = unrelated(rng, len(labels), 16, filtered)
        return curves + np.take(noise, labels)[:, None] * errors, labels, [{"time": time}]

    return draw


def neighbours(rng):
    places = np.indices((8, 8)).reshape(2, -1).T
    fields = ndimage.gaussian_filter(rng.normal(size=(2 + 41, 20, 20)), (0, 1.5, 1.5), mode="wrap")
    fields = (fields / fields.std())[:, :8, :8].reshape(-1, 64)
    curves = responses(1 + 0.1 * fields[0], 0.02 * fields[1], 0.03, rng) + 0.1 * fields[2:].T
    return curves, places[:, 0] < 4, [{"positions": places}, {}]


SCENARIOS = {
    "No difference": shifted(),
    "None, but age differs and changes both": confounded,
    "None; 16 subjects with 1 to 5 curves each": repeated,
    "None; 20 subjects with both labels": paired,
    "None in the mean; 10 more variable against 30": unequal,
    "None; two halves of a smooth field": neighbours,
    "Second peak 30% higher": shifted(gain=0.3),
    "Later by 5% of the time axis": shifted(delay=0.05),
}
if SHARED_DATA.is_dir():
    SCENARIOS |= {
        "None; filtered real noise, 0.2 against 0.4": in_real_noise((50, 50), (0.2, 0.4), True),
        "None; real noise, 45 of 0.15 against 15 of 0.45": in_real_noise(
            (45, 15), (0.15, 0.45), False
        ),
        "None; filtered, 15 of 0.1 against 45 of 0.3": in_real_noise((15, 45), (0.1, 0.3), True),
        "20% higher, in filtered real noise": in_real_noise((30, 30), (0.2, 0.2), True, gain=0.2),
        "0.5 s later, in filtered real noise": in_real_noise((30, 30), (0.2, 0.2), True, delay=0.5),
    }


def main(n_sets):
    print(markdown(["Truth", "Given", "Data sets", "Amplitude", "Phase", "Level"], []))
    for index, (name, draw) in enumerate(SCENARIOS.items()):
        pvalues = {}
        for seed in range(n_sets):
            curves, labels, variants = draw(np.random.default_rng([index, seed]))
            # The second variant only shows the harm of a wrong call, so a few sets will do.
            for options in variants if seed < 50 else variants[:1]:
                test = compare_groups(
                    curves, labels, n_permutations=199, random_state=seed, **options
                )
                pvalues.setdefault("".join(options.keys() - {"time"}), []).append(
                    test.table["pvalue"]
                )
        for option, values in pvalues.items():
            rates = np.mean(np.array(values) <= 0.05, axis=0)
            row = [name, option or "-", len(values), *(f"{rate:.1%}" for rate in rates)]
            print(markdown(row, []).splitlines()[0], flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
