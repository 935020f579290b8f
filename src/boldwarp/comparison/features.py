"""A region's curves as the vectors that are tested, and as sizes in the data's own units."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from boldwarp._utils.validation import Floats
from boldwarp.comparison.design import Design
from boldwarp.comparison.effects import spreads_differ
from boldwarp.geometry.bases import smooth
from boldwarp.geometry.interpolation import fill_gaps, interpolate, trapezoid_weights
from boldwarp.registration.estimator import ElasticRegistration
from boldwarp.stats.spectra import to_cosines

FEATURES = ("amplitude", "phase", "level")
NOT_WARPED = "registration found no timing beyond the noise, and warped nothing"
NO_CLOCK = "the curves share no response in time, as at rest"
LEVELLED = "every curve has the same mean, as after detrending or scaling"
# Smooth ways to displace the template, whose traces are removed from the amplitude.
_DISPLACEMENTS = 8


@dataclass(frozen=True)
class Feature:
    """One way in which the labels may differ.

    Attributes
    ----------
    views : vectors (n_samples, k) whose Euclidean norm is the functions' L2 norm. Each view is open
        to a different artefact, so a difference counts only if it shows in all of them.
    sizes : a number for each sample, in the data's units.
    blind : why a difference could not show, if so.
    """

    views: list[Floats]
    sizes: Floats
    blind: str | None = None


@dataclass(frozen=True)
class Registered:
    """A region's aligned curves and warp(t) - t, each (n_samples, n_times), and its features."""

    aligned: Floats
    delays: Floats
    features: dict[str, Feature]


def register_region(curves: Floats, design: Design, model: ElasticRegistration) -> Registered:
    """Register `curves` with the unfitted `model`, which sees no label, and take their features."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # `blind` says the same
        time = model.fit(curves).axis_.grid
    warps, weights = model.axis_.sign * model.warps_, trapezoid_weights(time) / np.ptp(time)

    def warped(by: Floats) -> Floats:
        if model.period:  # a cycle's shift carries its end round to the next or the last cycle
            by = by + model.period * ((by < time[0]).astype(int) - (by > time[-1]))
        return _filled(interpolate(by, time, curves), time)

    raw, aligned, delays = _filled(curves, time), warped(warps), warps - time
    scale, clocked = np.abs(raw).max(), _share_a_clock(design.averaging @ raw)
    shape = aligned.mean(axis=0) - aligned.mean(axis=0) @ weights
    amplitudes = [_amplitude(aligned, time, weights)]
    # Each warp fits some of its curve's own noise, which raises a noisier group's aligned mean.
    # A label's mean warp does not, but leaves the blur of a group whose timing varies more.
    sized = aligned
    if delays.any() and spreads_differ(amplitudes[0], design):
        sized = warped(time + design.adjusted_means(delays)[design.sample_labels])
        amplitudes.append(_amplitude(sized, time, weights))
    gains = sized @ (shape * weights) / (shape**2 @ weights or 1.0)
    levels = [(values @ weights)[:, None] for values in (raw, aligned)]
    # Preprocessing takes out the plain mean of the observed values, whatever their spacing.
    levelled = np.ptp(np.nanmean(curves, axis=1)) <= 1e-4 * np.nanstd(curves) + 1e-12 * scale
    unseen = NO_CLOCK if not clocked else None if delays.any() else NOT_WARPED
    phase = [] if unseen else [_unless_rounding(delays * np.sqrt(weights), np.abs(time).max())]
    features = {
        "amplitude": Feature(
            [_unless_rounding(view, scale) for view in amplitudes],
            gains * np.ptp(shape),
            None if clocked else NO_CLOCK,
        ),
        "phase": Feature(
            phase, np.zeros(len(curves)) if unseen else np.nan_to_num(model.delay_), unseen
        ),
        "level": Feature(
            [] if levelled else levels, levels[0][:, 0], LEVELLED if levelled else None
        ),
    }
    return Registered(aligned, model.axis_.sign * delays, features)


def _filled(curves: Floats, time: Floats) -> Floats:
    """A gap follows the common mean. A straight bridge would flatten a group with more gaps."""
    filled = fill_gaps(curves, time)
    for _ in range(20 if np.isnan(curves).any() else 0):
        mean = filled.mean(axis=0)
        filled = mean + fill_gaps(curves - mean, time)
    return filled


def _share_a_clock(curves: Floats) -> bool:
    """Whether the curves agree more than they would with random signs at each frequency."""
    waves = to_cosines(curves - curves[:, :1])[:, 1:]
    waves = waves / np.maximum(np.linalg.norm(waves, axis=1, keepdims=True), 1e-300)
    squares = waves**2
    agreement = np.sum(waves.sum(axis=0) ** 2) - squares.sum()
    variance = 2 * (np.sum(squares.sum(axis=0) ** 2) - np.sum(squares**2))
    return bool(agreement > min(3.0, len(curves) / 2) * np.sqrt(max(variance, 0.0)) + 1e-9)


def _amplitude(aligned: Floats, time: Floats, weights: Floats) -> Floats:
    """The curves less their own means, and less what a remaining delay would add.

    A penalised registration stops short, so a late group stays a little late. To first order that
    adds slope(t) x displacement(t) to its curves, which must not be taken for amplitude.
    """
    unit, root = (time - time[0]) / np.ptp(time), np.sqrt(weights)
    orders = np.arange(1, min(_DISPLACEMENTS, len(time) // 4) + 1)
    traces = np.sin(np.pi * orders[:, None] * unit)
    if orders.size:
        slope = smooth(aligned.mean(axis=0), unit, derivative=1)
        traces = np.vstack([traces, np.ones(len(time))]) * slope / (np.abs(slope).max() or 1.0)
    removed = linalg.orth((np.vstack([np.ones(len(time)), traces]) * root).T)
    amplitude = (aligned - aligned.mean(axis=0)) * root
    return amplitude - amplitude @ removed @ removed.T


def _unless_rounding(vectors: Floats, scale: float) -> Floats:
    return vectors * (np.ptp(vectors, axis=0).max() > 1e-12 * scale)
