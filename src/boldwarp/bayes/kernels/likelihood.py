"""A curve's misfit to the warped template, and its derivatives, under either likelihood."""

import math

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.bayes.kernels.geometry import (
    ERROR,
    FACTOR,
    INTERVAL,
    INVERSE,
    N_ROWS,
    ONE,
    PULL,
    ROOT,
    SLOPE,
    SPARE,
    TANGENT,
    VALUE,
    WARP,
    dot,
    fill_inverse,
    fill_places,
    fill_spline,
    fill_warp,
)
from boldwarp.bayes.kernels.jit import inner, kernel
from boldwarp.bayes.state import Model, State


@inner
def fill_template(model: Model, state: State, point: Floats, work: Floats) -> None:
    """Fill in the template in the curve's own time, for `point`, whose warp is in `work`."""
    fill_inverse(model.grid, model.srvf, work)
    fill_places(model.grid, work[INVERSE], dot(model.grid.shift, point), work)
    fill_spline(model.grid, state.pieces, work[FACTOR], work)


@inner
def whiten(values: Floats, whitening: Floats, out: Floats) -> None:
    """Turn AR(1) residuals into innovations. 0 scales a gap."""
    previous = 0.0
    for t in range(values.size):
        value, scale = values[t], whitening[0, t]
        out[t] = scale * (value - whitening[1, t] * previous)
        previous = value if scale > 0.0 else previous


@inner
def own_errors(state: State, i: int, whitening: Floats, work: Floats) -> float:
    """Turn the residuals in SPARE into innovations less the shared ones; return their squares."""
    whiten(work[SPARE], whitening, work[ERROR])
    loading, total = state.loading[i], 0.0
    for t in range(work.shape[1]):
        work[ERROR, t] -= loading * state.factor[t] if whitening[0, t] > 0.0 else 0.0
        total += work[ERROR, t] ** 2
    return total


@inner
def fill_errors(model: Model, state: State, i: int, work: Floats) -> float:
    """Curve i's whitened residuals about the warped template, and their sum of squares."""
    curves, offset, gain = model.curves, state.offset[i], state.gain[i]
    for t in range(work.shape[1]):
        work[SPARE, t] = curves[i, t] - offset - gain * work[VALUE, t]
    return own_errors(state, i, state.whitening[i], work)


@inner
def misfit_at(model: Model, state: State, i: int, point: Floats, work: Floats) -> float:
    """Curve i's sum of squares under the warp `point`; infinite if that is no warp."""
    if not fill_warp(model.grid, point, work)[0]:
        return math.inf
    fill_template(model, state, point, work)
    return fill_errors(model, state, i, work)


@inner
def fill_gradient(
    model: Model, state: State, i: int, angle: float, shrink: float, work: Floats, gradient: Floats
) -> None:
    """Fill in the gradient of half of the squared errors in `work`, in O(times x basis).

    `angle` and `shrink` are what `fill_warp` returned.
    """
    basis, time, weights, steps, shift, _ = model.grid
    whitening, n, gain = state.whitening[i], weights.size, state.gain[i]
    # Back through the whitening to the inverse warp (PULL), and from there to the warp (SPARE).
    carried, tail, through_norm, through_angle, through_shift = 0.0, 0.0, 0.0, 0.0, 0.0
    for t in range(n):
        work[PULL, t] = work[SPARE, t] = 0.0
    for t in range(n - 1, -1, -1):
        if whitening[0, t] > 0.0:
            own = whitening[0, t] * work[ERROR, t]
            pull, carried = gain * (carried - own), whitening[1, t] * own
            work[PULL, t] += pull * work[SLOPE, t]
            through_shift -= pull * work[SLOPE, t]
            if model.srvf:
                by_rise = pull * work[VALUE, t] / (4.0 * weights[t] * work[FACTOR, t] ** 2)
                work[PULL, min(t + 1, n - 1)] += by_rise
                work[PULL, max(t - 1, 0)] -= by_rise
    for t in range(n):
        j = np.uint64(np.int64(work[INTERVAL, t]))
        by_rise = work[PULL, t] / (work[WARP, j + ONE] - work[WARP, j])
        work[SPARE, j] -= by_rise * (time[j + ONE] - work[INVERSE, t])
        work[SPARE, j + ONE] -= by_rise * (work[INVERSE, t] - time[j])
    # Back through the integral to psi, and through exp_1 to g.
    for t in range(n - 1, -1, -1):
        by_warp = work[SPARE, t]
        through_norm += 2.0 * by_warp * work[WARP, t]
        work[PULL, t] = 2.0 * weights[t] * tail + (steps[t - 1] * by_warp if t else 0.0)
        tail += by_warp
    for t in range(n):
        work[PULL, t] = shrink * work[ROOT, t] * (work[PULL, t] - weights[t] * through_norm)
        through_angle += work[PULL, t] * work[TANGENT, t]
    stretch = math.tan(angle) / angle
    through_angle *= (math.cos(angle) ** -2 - stretch) / angle**2 if angle > 1e-4 else 2 / 3
    for t in range(n):
        work[PULL, t] = stretch * work[PULL, t] + through_angle * weights[t] * work[TANGENT, t]
    for k in range(gradient.size):
        along = through_shift * shift[k]
        for t in range(n):
            along += basis[k, t] * work[PULL, t]
        gradient[k] = along


@kernel
def misfits(model: Model, state: State) -> tuple[Floats, Floats]:
    """Return every curve's whitened residuals, and the gradient of half of their sum of squares in
    its warp's coordinates.
    """
    work, points = np.empty((N_ROWS, model.curves.shape[1])), state.coefficients
    errors, gradients = np.empty(model.curves.shape), np.empty(points.shape)
    for i in range(len(points)):
        _, angle, shrink = fill_warp(model.grid, points[i], work)
        fill_template(model, state, points[i], work)
        fill_errors(model, state, i, work)
        for t in range(work.shape[1]):
            errors[i, t] = work[ERROR, t]
        fill_gradient(model, state, i, angle, shrink, work, gradients[i])
    return errors, gradients


@kernel
def gauss_newton(model: Model, state: State) -> Floats:
    """Return J'J for each curve at unit gain, J being the whitened residuals' Jacobian.

    Under the function likelihood, J is less what the curve's offset and gain could do instead.
    """
    (n_nodes, size), n_times = state.coefficients.shape, model.curves.shape[1]
    work, rows = np.empty((N_ROWS, n_times)), np.empty((size + 1, n_times))
    products, fitted = np.empty((n_nodes, size, size)), np.empty((2, n_times))
    for i in range(n_nodes):
        for k in range(size, -1, -1):
            point = state.coefficients[i].copy()
            point[k % size] += 1e-6 if k < size else 0.0
            fill_warp(model.grid, point, work)
            fill_template(model, state, point, work)
            whiten(work[VALUE], state.whitening[i], rows[k])
            if k == size:
                for t in range(n_times):
                    fitted[0, t], fitted[1, t] = 1.0, rows[size, t]
                whiten(fitted[0], state.whitening[i], fitted[0])
                _remove(fitted[0], fitted[1])
                continue
            for t in range(n_times):
                rows[k, t] = (rows[k, t] - rows[size, t]) * 1e6
            for other in range(0 if model.srvf else 2):
                _remove(fitted[other], rows[k])
            for j in range(k, size):
                products[i, k, j] = products[i, j, k] = dot(rows[k], rows[j])
    return products


@inner
def _remove(direction: Floats, values: Floats) -> None:
    along = dot(direction, values) / (dot(direction, direction) + 1e-30)
    for t in range(values.size):
        values[t] -= along * direction[t]
