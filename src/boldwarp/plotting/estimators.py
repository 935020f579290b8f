"""What `plot` draws for each fitted estimator: one panel, so that it fits on a user's axes."""

from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from boldwarp._utils.validation import Floats
from boldwarp.plotting.curves import draw_curves, draw_lines
from boldwarp.plotting.style import BLUE, GREY, STYLE, class_colours, evenly_spaced

_MOST_COMPONENTS, _MOST_INTERVALS = 4, 200


def plot(estimator: Any, ax: Axes | None) -> Axes:
    """Draw `estimator` on `ax`, or in a new pyplot window. Of several channels, the first."""
    draw = next(_DRAW[kind.__name__] for kind in type(estimator).__mro__ if kind.__name__ in _DRAW)
    with matplotlib.rc_context(STYLE):
        axes = (
            pyplot.figure(figsize=(5.5, 3.6), layout="constrained").subplots() if ax is None else ax
        )
        draw(estimator, axes)
    return axes


def _first_channel(curves: Floats) -> Floats:
    """Of (n, n_times) or (n, n_channels, n_times)."""
    return curves.reshape(len(curves), -1, curves.shape[-1])[:, 0]


def _registration(fit: Any, axes: Axes) -> None:
    labels = {"title": "Aligned curves, and their template", "xlabel": "time"}
    template = _first_channel(fit.template_[None])[0]
    draw_curves(axes, fit.axis_.time, _first_channel(fit.aligned_), template, **labels)


def _bayes(fit: Any, axes: Axes) -> None:
    _registration(fit, axes)
    axes.fill_between(fit.axis_.time, *fit.template_band(), color=GREY, alpha=0.5, lw=0, zorder=2)
    axes.set_title("Aligned curves, and their template with its 95% band")


def _components(fit: Any, axes: Axes) -> None:
    shown = zip(fit.components_[:_MOST_COMPONENTS], fit.explained_variance_ratio_, strict=False)
    for number, (component, share) in enumerate(shown, 1):
        axes.plot(
            fit.axis_.time, _first_channel(component[None])[0], label=f"{number}: {share:.0%}"
        )
    axes.set(title="Components, and their shares of the variance", xlabel="time")
    axes.legend()


def _first_mode(fit: Any, axes: Axes) -> None:
    scores = np.zeros((3, len(fit.explained_variance_)))
    scores[:, 0] = np.sqrt(fit.explained_variance_[0]) * np.array([-2, 0, 2])
    axes.plot(fit.axis_.time, _first_channel(fit.inverse_transform(scores)).T)
    axes.legend(axes.lines[-3:], ["-2 sd", "mean", "+2 sd"])
    share = fit.explained_variance_ratio_[0]
    axes.set(title=f"The first component, with {share:.0%} of the variance", xlabel="time")


def _variances(fit: Any, axes: Axes) -> None:
    shares = 100 * fit.explained_variance_ratio_
    axes.bar(np.arange(1, len(shares) + 1), shares)
    axes.locator_params("x", integer=True)
    axes.set(xlabel="component", ylabel="share of the variance (%)")


def _clusters(fit: Any, axes: Axes) -> None:
    time, centres = fit.axis_.time, _first_channel(fit.cluster_centers_)
    curves = fit.warps_ if fit.kind_ == "phase" else _first_channel(fit.aligned_)
    for label, colour in enumerate(class_colours(len(centres))):
        own = curves[fit.labels_ == label]
        draw_lines(axes, time, own[evenly_spaced(len(own), 50)], colour)
        axes.plot(time, centres[label], color=colour, lw=2.5, label=f"{label} ({len(own)} curves)")
    axes.set(title="Clusters, and their centres", xlabel="time")
    axes.legend()


def _coefficients(fit: Any, axes: Axes) -> None:
    for name, band in (("amplitude", fit.coef_band_), ("phase", fit.phase_coef_band_)):
        if band is not None:
            lower, centre, upper = _first_channel(np.array(band))
            (line,) = axes.plot(fit.axis_.time, centre, label=name)
            axes.fill_between(
                fit.axis_.time, lower, upper, color=line.get_color(), alpha=0.25, lw=0
            )
    axes.axhline(0, color=GREY, lw=0.8)
    axes.set(title="Coefficient functions, with their 95% bands", xlabel="time")
    axes.legend()


def _delays(fit: Any, axes: Axes) -> None:
    for name, delay, error in zip(fit.conditions_, fit.delay_, fit.delay_error_, strict=True):
        order = np.argsort(delay)[: np.isfinite(delay).sum()]
        shown = order[evenly_spaced(len(order), _MOST_INTERVALS)] if len(order) else order
        ranks, label = np.linspace(0, 100, len(shown)), f"{name} ({len(order):,} respond)"
        axes.errorbar(
            ranks, delay[shown], 1.96 * error[shown], fmt=".", elinewidth=0.5, label=label
        )
    title = "Delays in order, with their 95% intervals"
    axes.set(title=title, xlabel="responding sites (%)", ylabel="delay")
    axes.legend()


def _views(fit: Any, axes: Axes) -> None:
    axes.barh(list(fit.view_weights_), list(fit.view_weights_.values()), color=BLUE)
    axes.set(xlabel="share of the decision")


def _support(fit: Any, axes: Axes) -> None:
    axes.bar(list(map(str, fit.classes_)), fit.svc_.n_support_, color=BLUE)
    axes.set(xlabel="class", ylabel="support vectors")


def _tuning(fit: Any, axes: Axes) -> None:
    best = fit.cv_results_.groupby("penalty")["error"].min()
    axes.plot(best.index, 100 * best, "o-")
    axes.set(xscale="log", xlabel="penalty", ylabel="least held-out error (%)")


_DRAW: dict[str, Callable[[Any, Axes], None]] = {
    "BayesianRegistration": _bayes,
    "ElasticClassifier": _views,
    "ElasticFPCA": _first_mode,
    "ElasticKMeans": _clusters,
    "ElasticRegistration": _registration,
    "ElasticRegressor": _coefficients,
    "FPCA": _components,
    "LatencyModel": _delays,
    "SeparableFPCA": _variances,
    "SpatialFunctionalSVC": _support,
    "SpatialFunctionalSVCCV": _tuning,
    "SurfaceFPCA": _variances,
}
