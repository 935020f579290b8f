"""Figures of the `registration_illustrations` method."""

from collections.abc import Iterator

from boldwarp.data.result import Result
from boldwarp.plotting.curves import draw_curves, draw_warps
from boldwarp.plotting.style import BLACK, BLUE, ORANGE, RED, Plot, panels


def plots(result: Result) -> Iterator[Plot]:
    """Yield the pinching effect and the centring of a template."""
    yield _pinching(result)
    yield _centering(result)


def _pinching(result: Result) -> Plot:
    curves, distances = result.tables["pinching"], result.tables["pinching_distances"]
    figure, axes = panels(2, 2)
    views = (("two_peaks", "Two curves"), ("pinched", "The second peak pinched away"))
    for panel, (column, title) in zip(axes, views, strict=False):
        panel.plot(curves["time"], curves[column], color=ORANGE, label="two peaks")
        panel.plot(curves["time"], curves["one_peak"], "--", color=BLUE, label="one peak")
        panel.set(title=title, xlabel="time", ylabel="value")
    axes[0].legend(loc="upper right", ncols=1, borderaxespad=0)
    draw_warps(axes[2], curves["time"].to_numpy(), curves["warp"].to_numpy()[None])
    axes[2].set(title="The pinching warp", xlabel="time", ylabel="warped time")
    axes[3].plot(distances["width"], distances["srvf"], "o-", label="between SRVFs")
    axes[3].plot(distances["width"], distances["plain"], "s-", label="between curves")
    axes[3].set(title="Distance as the pinch tightens", xscale="log", ylim=(0, 3))
    axes[3].set(xlabel="time left to the second peak", ylabel="L2 distance")
    axes[3].invert_xaxis()
    axes[3].legend(loc="center right")
    caption = (
        "The pinching effect. A warp can squeeze away a peak that has no match, and so bring the "
        "plain distance as near to zero as it likes. The distance between SRVFs does not move."
    )
    return Plot("pinching", figure, caption)


def _centering(result: Result) -> Plot:
    templates = result.tables["centering"]
    each = result.tables["centering_warps"].pivot(index="curve", columns="time")
    time = templates["time"].to_numpy()
    figure, axes = panels(2, 2, sharey="row")
    stages = (("uncentered", "Before centring"), ("centered", "After centring"))
    for (stage, title), top, bottom in zip(stages, axes[:2], axes[2:], strict=True):
        template = templates[f"{stage}_template"].to_numpy()
        draw_curves(top, time, each["value"].to_numpy(), title=title, xlabel="time")
        top.plot(time, template, color=BLACK, linewidth=2, label="template")
        draw_warps(bottom, time, each[f"{stage}_warp"].to_numpy(), xlabel="time")
        bottom.plot(time, templates[f"{stage}_mean_warp"], color=RED, lw=2, label="mean warp")
    for panel, label in ((axes[0], "value"), (axes[2], "warped time")):
        panel.set_ylabel(label)
        panel.legend(loc="upper left")
    caption = (
        "Any warp of a Karcher mean is a Karcher mean too. Warping it by the inverse of the warps' "
        "own Karcher mean gives the one in the middle, whose mean warp is the identity (dashed)."
    )
    return Plot("centering", figure, caption)
