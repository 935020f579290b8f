"""Figures of a regression: held-out predictions, each model's error, and the coefficients."""

from collections.abc import Iterator

from boldwarp.data.result import Result
from boldwarp.plotting.style import BLACK, BLUE, GREY, SKY, Plot, panels, wrapped_panels

_MODELS = {
    "chosen": "chosen in each fold",
    "joint": "amplitude and phase",
    "amplitude": "amplitude",
    "phase": "phase",
    "unaligned": "unaligned curves",
    "linear": "best linear model",
    "ridge": "baseline: ridge",
    "mean": "baseline: the mean",
}
_PARTS = {"unaligned": "Curve", "amplitude": "Aligned curve", "phase": "Lateness"}
_MOST_PANELS = 6


def plots(result: Result) -> Iterator[Plot]:
    """Yield the figures of a `method: regress` result."""
    yield _predictions(result)
    yield _coefficients(result)


def _predictions(result: Result) -> Plot:
    table, target = result.tables["predictions"], result.summary["target"]
    figure, (left, right) = panels(1, 2, (4.0, 3.4))
    middle = table["observed"].mean()
    left.axline((middle, middle), slope=1, color=GREY, linewidth=0.8)
    left.plot(table["observed"], table["predicted"], "o", markersize=3, alpha=0.6, color=BLUE)
    left.set(
        title="Held-out predictions", xlabel=f"observed {target}", ylabel=f"predicted {target}"
    )
    errors = result.tables["errors"].set_index("model").loc[list(_MODELS)]
    names, colours = list(_MODELS.values()), [BLUE] + [BLACK] * 5 + [GREY] * 2
    right.hlines(names, errors["rmse_lower"], errors["rmse_upper"], colors=colours)
    right.scatter(errors["rmse"], names, s=16, c=colours)
    right.invert_yaxis()
    right.set(title="Error by model", xlabel=f"root mean square error in {target}")
    right.set_xlim(left=0)
    caption = (
        f"Left: each curve's {target}, predicted by a model that did not see it. Right: the "
        "held-out error of each model, with its 95% interval."
    )
    return Plot("predictions", figure, caption)


def _coefficients(result: Result) -> Plot:
    assert result.layout is not None
    table = result.tables["coefficients"].fillna({"site": ""})
    functions = list(table.groupby(["part", "site"], sort=False))
    if many := len(functions) > _MOST_PANELS:
        functions.sort(key=lambda f: -(f[1].center.abs() / (f[1].upper - f[1].lower)).max())
    figure, axes = wrapped_panels(min(len(functions), _MOST_PANELS), 3, (4.2, 2.9))
    for panel, ((part, site), rows) in zip(axes, functions, strict=False):
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.fill_between(rows["time"], rows["lower"], rows["upper"], color=SKY, alpha=0.35, lw=0)
        panel.plot(rows["time"], rows["center"], color=BLUE)
        title = _PARTS[str(part)] + f": {site}" * bool(site)
        panel.set(title=title, xlabel=result.layout.time_label, ylabel="coefficient")
    caption = (
        f"The linear model's coefficient functions{', the clearest six' * many}, with pointwise "
        "95% bands. The integral of each, times its part of a curve, adds to the prediction."
    )
    return Plot("coefficients", figure, caption)
