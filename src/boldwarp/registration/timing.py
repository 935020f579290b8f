"""Tell differences in timing from noise of any spectrum.

    curve(t) = level + gain x template(clock(t)) + noise(t),    clock(t) - t = a sum of random sines

A small change of clock adds slope x displacement to a curve, so the model is locally a linear
mixed model (Raket, Sommer and Markussen, 2014). Timing varies a curve only along the template's
slope, and stationary noise varies it in every direction alike. That is what separates the two.

Curves are (n_curves, n_channels, n_times), on times in [0, 1].
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps, interpolate, interpolate_cubic
from boldwarp.geometry.warps import center_warps
from boldwarp.registration.align import even_grid
from boldwarp.registration.mixed import MixedModel
from boldwarp.registration.templates import (
    bridged,
    centred,
    clear_shares,
    dot,
    fit_shapes,
    units,
    warped,
)
from boldwarp.stats.spectra import from_cosines, to_cosines

ROUNDS, STEPS = 5, 2  # linearisations, and steps of the mixed model on each
PREDICTION_ROUNDS = 3
# A first guess at the warps has fitted noise in its detail, so only this many sines of it are kept.
FIRST_SINES = 4
FEWEST_SINES, MOST_SINES, COEFFICIENTS_PER_SINE = 6, 48, 5
# Aligned noise adds to the mean, but less than this share of one curve's noise power.
INVENTED_POWER = 0.5
# No frequency is taken to have less than this share of the noise where the template is steep.
FLOOR = 0.03
# Stretches whose residuals have over this many times the usual variance are weighted down to it.
USUAL_RANGE = 4.0


@dataclass(frozen=True)
class Timing:
    """The expected `warps`, on an even grid, and the `evidence` that they differ at all.

    The evidence is the log-likelihood ratio against equal timing. `noise_share` is the noise's
    share of a typical curve's variance, and `detail` counts the template's clear frequencies.
    """

    warps: Floats
    evidence: float
    noise_share: float
    detail: int
    predictor: "Predictor"


def fit_timing(
    curves: Floats, time: Floats, start: Floats, template: Floats | None, rounds: int = ROUNDS
) -> Timing:
    """Fit the model, from the warps `start` on an even grid. A given `template` is held fixed."""
    problem = _Problem(curves, time, template)
    grid, even = problem.grid, np.linspace(0.0, 1.0, start.shape[1])
    effects: Floats = (
        (interpolate(even, start, even) - even) @ _sines(FIRST_SINES, even).T / (len(even) - 1)
    )
    fit = problem.fitted(effects)
    problem.set_resolution(fit)
    effects = np.pad(effects, [(0, 0), (0, problem.n_sines - FIRST_SINES)])
    variances: Floats = (
        np.mean(effects**2, axis=0) + (0.01 / np.arange(1, problem.n_sines + 1) ** 2) ** 2
    )
    for turn in range(rounds):
        fit = problem.fitted(effects, fit) if turn else fit
        model, residuals, log_scale = problem.linearised(fit, effects)
        if not turn:
            spectra = model.first_spectra(residuals)
        for _ in range(STEPS if turn else 2 * STEPS):
            effects, log_likelihood, spectra, variances = model.improve(spectra, variances)
        if template is None:  # what the clocks have in common belongs to the template
            effects = effects - effects.mean(axis=0)
    evidence = log_likelihood - log_scale - problem.in_phase_likelihood(model.floor, spectra)
    evidence *= problem.freedom
    share = np.nansum(fit.residuals**2, axis=(1, 2)) / np.nansum(problem.curves**2, axis=(1, 2))
    warps = interpolate(grid, _clocks(effects, grid), grid)
    warps = center_warps(warps)[0] if template is None else warps
    share, predictor = (
        float(np.median(share)),
        Predictor(problem, fit, model.floor, spectra, variances),
    )
    return Timing(warps, evidence, share / problem.freedom, problem.detail(fit), predictor)


@dataclass(frozen=True)
class Predictor:
    """The fitted model, which gives any curve its expected warp.

    It weighs each frequency by its noise, which a match of SRVFs cannot. But it sets out from no
    warp, and so finds only shifts that are small beside the template's waves.
    """

    problem: "_Problem"
    fit: "_Fit"
    floor: Floats
    spectra: Floats
    variances: Floats

    def warps(self, curves: Floats, grid: Floats) -> Floats:
        """Return the warps of `curves` on `grid`. Each depends on its own curve alone."""
        problem = self.problem.of(units(curves), self.fit)
        effects: Floats = np.zeros((len(curves), len(self.variances)))
        for _ in range(PREDICTION_ROUNDS):
            clocks = _clocks(effects, problem.time)
            fit = problem.with_template(self.fit.template, self.fit._replace(clocks=clocks))
            model = replace(problem.linearised(fit, effects)[0], floor=self.floor)
            effects = model.improve(self.spectra, self.variances).effects
        # A trace of the identity keeps a clock that stalls invertible.
        return interpolate(grid, 0.999 * _clocks(effects, grid) + 0.001 * grid, grid)


class _Fit(NamedTuple):
    """A `template` with the `shares` of it that are clear of noise, and each curve's fit of it."""

    template: Floats
    shares: Floats
    clocks: Floats
    shapes: Floats
    gains: Floats
    residuals: Floats
    scales: Floats
    noise: tuple[Floats, Floats] | None = None  # the usual variance, and the unit of `scales`


class _Problem:
    """The curves, and the one way in which every fit of them is measured."""

    def __init__(self, curves: Floats, time: Floats, template: Floats | None) -> None:
        self.time = time
        self.noise: tuple[Floats, Floats] | None = None
        self._take(curves)
        # Curves at times of their own fill a grid that is far finer than any one of them.
        self.n_seen = int(np.percentile(self.counts, 75))
        size = max(min(len(even_grid(time)), 2 * self.n_seen), 4)
        self.grid, self.fine = np.linspace(0.0, 1.0, size), np.linspace(0.0, 1.0, 4 * size)
        self.given = None if template is None else interpolate_cubic(self.grid, time, template)
        # A template that is the curves' own mean takes one curve's share of the noise.
        self.freedom = 1 - 1 / len(curves) if template is None else 1.0
        self.n_sines, self.size = FEWEST_SINES, size
        self.profile: Floats = np.ones(len(time))

    def of(self, curves: Floats, fit: _Fit) -> Self:
        """Return this problem for other curves, whose noise is measured against that of `fit`."""
        other = copy(self)
        other.noise = fit.noise
        other._take(curves)
        return other

    def fitted(self, effects: Floats, last: _Fit | None = None) -> _Fit:
        """Return the fit with these clocks, moving the template on from the `last` fit's."""
        clocks = _clocks(effects, self.time)
        if last is None:
            ones = np.ones(self.counts.shape)
            nothing: Floats = np.zeros((self.curves.shape[1], len(self.grid)))
            last = _Fit(nothing, nothing, clocks, self.curves, ones, self.curves, ones)
            return self.fitted(effects, self.with_template(self._moved(last)[0], last))
        last = self.with_template(last.template, last._replace(clocks=clocks))
        template, aligned = self._moved(last)
        shares: Floats = np.ones(template.shape)
        if self.given is None:
            shares = clear_shares(template, aligned, INVENTED_POWER)
        return self.with_template(template, last._replace(shares=shares))

    def detail(self, fit: _Fit) -> int:
        """Return the number of frequencies at which the template outweighs half a curve's noise."""
        residuals = self._on_grid(fit.residuals)
        shares = clear_shares(fit.template * fit.gains.mean(axis=0), residuals, INVENTED_POWER)
        return int(np.count_nonzero(shares.max(axis=0)))

    def set_resolution(self, fit: _Fit) -> None:
        """Choose the number of sines and of frequencies, and the weight of each stretch of time."""
        most = min(MOST_SINES, self.n_seen // 3)
        self.n_sines = max(min(round(self.detail(fit) / 2), most), FEWEST_SINES)
        self.size = min(max(COEFFICIENTS_PER_SINE * self.n_sines, 24), len(self.grid), self.n_seen)
        power = np.mean(self._on_grid(fit.residuals) ** 2 / fit.scales, axis=0)
        local = uniform_filter1d(power, 2 * (len(self.grid) // self.n_sines) + 1)
        usual = np.median(local, axis=1, keepdims=True) + 1e-3 * local.mean(axis=1, keepdims=True)
        excess = np.maximum(local / (USUAL_RANGE * usual + 1e-300), 1.0)
        self.profile = interpolate(self.time, self.grid, excess**-0.5)

    def linearised(self, fit: _Fit, effects: Floats) -> tuple[MixedModel, Floats, float]:
        """Return the model near `fit`, its residuals, and the log of the scaling that it took."""
        clear = from_cosines(to_cosines(fit.template) * fit.shares)
        slope = np.gradient(interpolate_cubic(self.fine, self.grid, clear), self.fine, axis=-1)
        slopes = fit.gains * interpolate(fit.clocks[:, None], self.fine, slope)
        weights: Floats = np.where(self.gaps, np.nan, self.profile / np.sqrt(fit.scales))
        directions = (slopes * weights)[:, :, None] * _sines(effects.shape[1], self.time)
        unbiased = self.freedom**-0.5
        residuals, shapes, moves = (
            to_cosines(self._on_grid(values))[..., 1 : self.size]
            for values in (unbiased * fit.residuals * weights, fit.shapes * weights, directions)
        )
        data = residuals + (effects[:, None, None] @ moves)[:, :, 0]
        telling = np.mean(moves[:, :, 0] ** 2, axis=0) + 1e-300
        levels = np.log(np.mean(residuals**2, axis=0) + 1e-14)
        floor = FLOOR * np.exp(dot(levels, telling) / telling.sum(axis=1, keepdims=True))
        log_scale = (self.size - 2) * np.log(fit.scales).sum() / 2
        return MixedModel(data, shapes, moves, floor), residuals, log_scale

    def in_phase_likelihood(self, floor: Floats, spectra: Floats) -> float:
        """Return the log-likelihood of the best model in which all curves keep the same time."""
        none = np.zeros((len(self.curves), 1))
        model, _, log_scale = self.linearised(self.fitted(none), none)
        model = MixedModel(model.data, model.shapes, model.directions[:, :, :0], floor)
        for _ in range(2 * STEPS):
            _, log_likelihood, spectra, _ = model.improve(spectra, np.empty(0))
        return log_likelihood - log_scale

    def _moved(self, fit: _Fit) -> tuple[Floats, Floats]:
        """The template plus the weighted mean of the aligned residuals, and what that leaves."""
        warps = interpolate(self.grid, fit.clocks, self.time)
        aligned = warped(bridged(fit.residuals, self.time), warps, self.time)
        # Noisy curves count less, but none counts more: the template would drift to fit a few.
        usual = np.median(fit.scales, axis=0)
        says = np.where(np.isnan(aligned), 0.0, 1 / np.maximum(fit.scales, usual))
        total = (says * fit.gains).sum(axis=0)
        step = (says * np.nan_to_num(aligned)).sum(axis=0) / np.where(total > 0, total, np.nan)
        step = fill_gaps(step, self.grid)
        rest = fill_gaps(aligned - fit.gains * step, self.grid) / np.sqrt(fit.scales)
        return fit.template + step if self.given is None else self.given, rest

    def with_template(self, template: Floats, fit: _Fit) -> _Fit:
        """Return each curve's fit of `template`, at the clocks of `fit`."""
        fine = interpolate_cubic(self.fine, self.grid, template)
        shapes = interpolate(fit.clocks[:, None], self.fine, fine)
        expected, gains = fit_shapes(self.curves, shapes)
        residuals = self.curves - expected
        # One curve tells its noise level only roughly, so that leans towards the usual one.
        variances = np.nansum(residuals**2, axis=-1, keepdims=True) / self.counts
        usual = self.noise[0] if self.noise else np.median(variances, axis=0)
        scales = variances + 0.3 * usual + 1e-20
        unit = self.noise[1] if self.noise else np.exp(np.log(scales).mean(axis=0))
        parts = shapes, gains, residuals, scales / unit, (usual, unit)
        return _Fit(template, fit.shares, fit.clocks, *parts)

    def _take(self, curves: Floats) -> None:
        self.curves, self.gaps = centred(curves), np.isnan(curves)
        self.counts = np.maximum(np.count_nonzero(~self.gaps, axis=-1, keepdims=True), 1)

    def _on_grid(self, values: Floats) -> Floats:
        filled = fill_gaps(values, self.time)
        same = len(self.grid) == len(self.time) and even_grid(self.time) is self.time
        return filled if same else interpolate(self.grid, self.time, filled)


def _sines(n_sines: int, time: Floats) -> Floats:
    return np.sqrt(2) * np.sin(np.pi * np.arange(1, n_sines + 1)[:, None] * time)


def _clocks(effects: Floats, time: Floats) -> Floats:
    clocks = time + effects @ _sines(effects.shape[1], time)
    return np.maximum.accumulate(np.clip(clocks, 0.0, 1.0), axis=1)
