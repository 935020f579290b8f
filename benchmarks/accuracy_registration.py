"""Do the defaults leave noise alone, and recover real warps and delays?

Run as `python benchmarks/accuracy_registration.py [STUDY ...]`. All take about five CPU minutes.
"""

import sys
import warnings
from itertools import product

import numpy as np
from harness import markdown
from scipy.stats import gamma
from speed_registration import fdasrsf_warps
from warped_curves import SHAPES, ar_noise, noise_kinds, warped

import boldwarp as bw
from boldwarp.registration.scores import mean_correlation


def seeds(shape, n):
    """Seeds of each shape's own, so that no two sets share their noise."""
    return 1000 * (1 + list(SHAPES).index(shape)) + np.arange(n)


def rmse(warps, truth):
    return 1000 * np.sqrt(np.mean((warps - truth) ** 2))


def noise_alone(repeats=100):
    rows, risen, rng = [], [], np.random.default_rng(100)
    for size in ((20, 100), (20, 30), (3, 100), (200, 50), (20, 400)):
        cells = []
        for rho in (0.0, 0.5, 0.8):
            sets = [ar_noise(size, rho, rng) for _ in range(repeats)]
            aligned = map(bw.ElasticRegistration().fit_transform, sets)
            pairs = zip(sets, aligned, strict=True)
            rises = [mean_correlation(b) - mean_correlation(a) for a, b in pairs]
            cells.append(max(rises))
            risen += [rise > 1e-9 for rise in rises]
        classic = bw.ElasticRegistration(penalty=0, smoothing=None).fit_transform(sets[0])
        cells.append(mean_correlation(classic) - mean_correlation(sets[0]))
        rows.append([f"{size[0]} x {size[1]}", *(f"{rise:.3f}" for rise in cells)])
    print(f"\nThe largest rise in mean correlation, over {repeats} sets of noise:\n")
    print(markdown(["Curves", "White", "AR 0.5", "AR 0.8", "Classic, one AR 0.8 set"], rows))
    print(f"\nIt rose in {sum(risen)} of {len(risen):,} sets.")


def noisy_warps():
    rows, ratios, harms = [], [], []
    for shape in SHAPES:
        cells = []
        for noise in (0.1, 0.3, 0.8):
            sets = [
                warped(shape, 20, 101, noise, seed, gains=seed % 2 == 1)
                for seed in seeds(shape, 10)
            ]
            errors = np.array(
                [
                    [
                        rmse(bw.ElasticRegistration(**settings).fit(curves).warps_, truth)
                        for settings in ({}, {"penalty": 0, "smoothing": None}, {"penalty": np.inf})
                    ]
                    for _, curves, truth in sets
                ]
            )
            ratios += list(errors[:, 0] / errors[:, 1])
            harms += list(errors[:, 0] / errors[:, 2])
            cells.append("{:.1f} / {:.1f}".format(*errors.mean(axis=0)))
        rows.append([shape, *cells])
    print(f"\nWarp RMSE x 1000, defaults / classic; {errors[:, 2].mean():.0f} unregistered:\n")
    print(markdown(["Shape", "Noise 0.1", "Noise 0.3", "Noise 0.8"], rows))
    print(
        f"\n{np.sum(np.array(ratios) <= 0.5)} of {len(ratios)} sets have at most half the classic "
        f"error; the worst has {max(harms):.2f} of the error of not registering."
    )


def against_fdasrsf():
    rows = []
    for shape, noise in zip(list(SHAPES)[3:], (0.1, 0.2, 0.3, 0.5, 0.8), strict=True):
        time, curves, truth = warped(shape, 20, 101, noise, *seeds(shape, 1))
        found = time, fdasrsf_warps(curves, time), bw.ElasticRegistration().fit(curves).warps_
        rows.append([shape, noise, *(f"{rmse(warps, truth):.1f}" for warps in found)])
    print("\nWarp RMSE x 1000 beside fdasrsf's default, one set each:\n")
    print(markdown(["Shape", "Noise", "Unregistered", "fdasrsf", "Defaults"], rows))


def clean_warps():
    rows = []
    for n_times in (51, 101, 201, 500):
        sets = [warped(shape, 12, n_times, 0, seed) for shape in SHAPES for seed in seeds(shape, 2)]
        steps = [abs(bw.ElasticRegistration().fit(x).warps_ - w) / t[1] for t, x, w in sets]
        worst = np.max(steps, axis=(1, 2))
        cells = np.sqrt(np.mean(np.square(steps))), np.median(worst), worst.max()
        rows.append([n_times, *(f"{cell:.2f}" for cell in cells)])
    print("\nNoise-free warp error, in grid steps:\n")
    print(markdown(["Points", "RMS", "Largest, in a typical set", "Largest of all"], rows))


def small_or_no_warps():
    rows = []
    for spread, rho in ((0.0, 0.0), (0.0, 0.8), (0.03, 0.0), (0.03, 0.8), (0.08, 0.8)):
        sets = [warped(s, 20, 101, 0.5, seed, spread, rho) for s in SHAPES for seed in seeds(s, 4)]
        errors = np.array(
            [[rmse(t, w), rmse(bw.ElasticRegistration().fit(x).warps_, w)] for t, x, w in sets]
        )
        worse = f"{np.sum(errors[:, 1] > errors[:, 0] + 1e-6)} of {len(sets)}"
        rows.append([rho, *(f"{error:.1f}" for error in errors.mean(axis=0)), worse])
    print("\nWarp RMSE x 1000 with small or no warps, or correlated noise (sd 0.5):\n")
    print(markdown(["AR", "Unregistered", "Defaults", "Worse than unregistered"], rows))


def any_noise(repeats=2):
    rows, rng = [], np.random.default_rng(200)
    grid = list(product((0.1, 0.5, 2.5, 12, 50), (7, 12, 20, 35)))
    for kind, draw in noise_kinds().items():
        cells, worse, far = [], 0, 0
        for level, spread in ((0.1, 0.08), (0.3, 0.04), (0.8, 0.08)):
            errors = []
            for shape in SHAPES:
                for seed in 500 + seeds(shape, repeats):
                    time, curves, truth = warped(shape, 20, 101, 0, seed, spread)
                    curves += level * draw(curves.shape, rng)
                    fits = (bw.ElasticRegistration(None, *x).fit(curves) for x in [(), *grid])
                    ours, *fixed = (rmse(fit.warps_, truth) for fit in fits)
                    errors.append([ours, min(fixed), rmse(time, truth)])
            ours, best, none = np.transpose(errors)
            cells.append(f"{ours.mean():.1f} / {best.mean():.1f} / {none.mean():.0f}")
            worse, far = worse + np.sum(ours > none + 1e-6), far + np.sum(ours > 1.5 * best)
        flat = [warped(shape, 20, 101, 0, 0, 0)[1] for shape in SHAPES for _ in range(6)]
        in_phase = sum(_is_warped(x + 0.5 * draw(x.shape, rng)) for x in flat)
        alone = sum(_is_warped(draw((n, 100), rng)) for n in (3, 8, 20, 60) for _ in range(12))
        counts = [f"{n} of {3 * len(ours)}" for n in (worse, far)]
        rows.append([kind, *cells, *counts, f"{in_phase} of 48", f"{alone} of 48"])
    print("\nWarp RMSE x 1000: defaults / the best of 20 settings for each set / unregistered:\n")
    header = ["Noise", "sd 0.1", "sd 0.3, small warps", "sd 0.8", "Worse than unregistered"]
    print(markdown([*header, "Over 1.5 x the best", "In phase, warped", "Noise, warped"], rows))


def table_delays(repeats=20):
    rows, rng, truth = [], np.random.default_rng(300), np.linspace(-2, 2, 30)
    designs = {
        "one response, 18 points": (
            2.0 * np.arange(18) - 4,
            lambda t: gamma.pdf(t, 6) / 0.175,
            0.15,
        ),
        "blocks, 100 points": (2.0 * np.arange(100), lambda t: np.tanh(2 * np.sin(t / 7)), 0.7),
    }
    for name, (time, response, level) in designs.items():
        cells = []
        for draw in noise_kinds().values():
            curves = response(time - truth[:, None])
            sets = (curves + level * draw(curves.shape, rng) for _ in range(repeats))
            fits = [bw.ElasticRegistration(time).fit(x) for x in sets]
            found, errors = np.array([(fit.delay_, fit.delay_error_) for fit in fits]).swapaxes(
                0, 1
            )
            slope = np.polyfit(truth, np.nanmean(found, axis=0), 1)[0]
            cells.append(f"{slope:.2f}, {np.mean(abs(found - truth) < 1.96 * errors):.0%}")
        rows.append([name, *cells])
    print("\nDelays of 30 curves: the slope on the truth, and the coverage of 95% intervals:\n")
    print(markdown(["Signal", *noise_kinds()], rows))


def _is_warped(curves):
    return np.isfinite(bw.ElasticRegistration().fit(curves).penalty_)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    studies = noise_alone, noisy_warps, against_fdasrsf, clean_warps, small_or_no_warps
    for study in (*studies, any_noise, table_delays):
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            study()
