"""The one look that all figures share, and how they are saved."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogFormatterMathtext, StrMethodFormatter

from boldwarp._utils.files import atomic, file_name, write_text
from boldwarp.data.result import Result
from boldwarp.plotting.fonts import supply_fonts

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#999999"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, GREY)
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.titlesize": 11,
    "font.size": 9,
    "image.cmap": SEQUENTIAL,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.parse_math": False,  # users' names stay text; write Greek letters as themselves
}


@dataclass(frozen=True)
class Plot:
    """A figure, the name of its files, and a caption that lets it stand alone."""

    name: str
    figure: Figure
    caption: str


# Where the next figure is drawn, if not off screen: see `interactive.show_one`.
FIGURE_MAKER: ContextVar[Callable[[tuple[float, float]], Any] | None] = ContextVar(
    "figure maker", default=None
)
# For a figure with a map of voxels, what makes a page to explore the map in. It is slow.
VIEWERS: WeakKeyDictionary[Any, Callable[[], str]] = WeakKeyDictionary()
_MOST_VIEWERS = 2


def new_figure(size: tuple[float, float]) -> Figure:
    """Return an empty figure of `size` inches. Every figure starts here."""
    make = FIGURE_MAKER.get()
    return Figure(size, layout="constrained") if make is None else make(size)


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (3.6, 2.8), **options: Any
) -> tuple[Figure, np.ndarray]:
    """Return a figure and its axes as a flat array; `size` is one panel's, in inches."""
    figure = new_figure((size[0] * columns, size[1] * rows))
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()


def wrapped_panels(
    count: int, columns: int, size: tuple[float, float]
) -> tuple[Figure, np.ndarray]:
    """Return a figure of `count` panels, in rows of at most `columns`."""
    figure, axes = panels(math.ceil(count / columns), min(count, columns), size)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def class_colours(count: int) -> list[str]:
    """Return a colour for each of up to 20 classes. Black and grey mean other things."""
    more = [to_hex(colour) for colour in matplotlib.colormaps["tab20b"](np.arange(20) * 5 % 19)]
    return [*PALETTE[:6], *more][:count]


def evenly_spaced(count: int, most: int) -> np.ndarray:
    """Return which of `count` things to show: all, or `most` from the first to the last.

    >>> evenly_spaced(9, 3), evenly_spaced(2, 3)
    (array([0, 4, 8]), array([0, 1]))
    """
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def styled(plots: Callable[[], Iterable[Plot]], note: str = "") -> Iterator[Plot]:
    """Yield the plots, drawn in the shared style and marked `note`."""
    with matplotlib.rc_context(STYLE):
        for plot in plots():
            finish(plot.figure, note)
            yield plot


def save_plots(
    plots: Callable[[Result], Iterable[Plot]],
    result: Result,
    folder: Path,
    note: str = "",
    run: Callable[[Callable[[], None]], None] = operator.call,
) -> Iterator[tuple[Plot, list[Path]]]:
    """Draw a result's plots, and write each as PNG and PDF, and the first maps as HTML too.

    `run` is given the writing of each figure, which it may do apart.
    """
    viewers = 0
    for plot in styled(lambda: plots(result), note):
        paths = [folder / f"{file_name(plot.name)}.{suffix}" for suffix in ("png", "pdf")]
        run(partial(_write, plot.figure, paths))
        if plot.figure in VIEWERS and (viewers := viewers + 1) <= _MOST_VIEWERS:
            paths.append(paths[0].with_suffix(".html"))
            write_text(paths[-1], VIEWERS[plot.figure]())
        yield plot, paths


@matplotlib.rc_context(STYLE)  # as it may be called after the drawing has ended
def _write(figure: Figure, paths: list[Path]) -> None:
    _lay_out(figure)
    for path in paths:
        with atomic(path) as scratch:
            # No date, so the same numbers give the same bytes.
            dateless = {"CreationDate": None} if path.suffix == ".pdf" else None
            figure.savefig(scratch, metadata=dateless)


def _lay_out(figure: Figure) -> None:
    """Place the panels once for all formats, as that is half of the cost of saving."""
    if (engine := figure.get_layout_engine()) is not None:
        figure.set_dpi(STYLE["savefig.dpi"])
        engine.execute(figure)
        figure.set_layout_engine("none")
        # The solver's last digits vary from run to run, which can move a line by a pixel.
        for axes in figure.axes:
            if axes.get_axes_locator() is None:
                axes.set_position(tuple(np.round(axes.get_position(original=True).bounds, 9)))


def finish(figure: Figure, note: str = "") -> None:
    """Write logarithmic ticks as plain text, find fonts for all names, and add `note`."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(LogFormatter())
    supply_fonts(figure)
    if note:
        figure.text(0.995, 0.005, note, ha="right", va="bottom", size=7.5, color="0.35")
        if (engine := figure.get_layout_engine()) is not None:
            strip = 0.17 / figure.get_figheight()
            engine.set(rect=(0, strip, 1, 1 - strip))  # type: ignore[call-arg]
