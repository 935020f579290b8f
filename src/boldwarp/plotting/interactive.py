"""A method's figure where a Python user wants it: in a pyplot window, or on their own axes."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from boldwarp._utils.errors import InputError, suggestion
from boldwarp.plotting.style import FIGURE_MAKER, STYLE, Plot, finish, styled


def show_one(plots: Callable[[], Iterator[Plot]], name: str | None, ax: Axes | None) -> Any:
    """Draw the plot called `name`, or the first that fits, and return its figure or `ax`."""
    position = 0 if name is None and ax is None else _find(plots, name, one_panel=ax is not None)
    with matplotlib.rc_context(STYLE):
        drawn = plots()
        next(islice(drawn, position, position), None)  # the earlier ones, off screen
        token = FIGURE_MAKER.set(_window if ax is None else lambda _: _Borrowed(ax))
        try:
            figure = next(drawn).figure
        finally:
            FIGURE_MAKER.reset(token)
        if ax is not None:
            return ax
        finish(figure)
    return figure


def _window(size: tuple[float, float]) -> Any:
    return pyplot.figure(figsize=size, layout="constrained")


def _find(plots: Callable[[], Iterator[Plot]], name: str | None, *, one_panel: bool) -> int:
    sizes: dict[str, int] = {}
    for plot in styled(plots):
        sizes[plot.name] = sum(axes.get_label() != "<colorbar>" for axes in plot.figure.axes)
        if name in (None, plot.name) and (sizes[plot.name] == 1 or not one_panel):
            return len(sizes) - 1
    if name is not None and name not in sizes:
        raise InputError(f"There is no figure {name!r}; {suggestion(name, sizes)}")
    single = ", ".join(other for other, size in sizes.items() if size == 1) or "none here"
    raise InputError(f"`ax` takes a figure of one panel ({single}); leave it out for the others.")


class _Borrowed:
    """Stands in for a figure of one panel, and keeps all that is drawn to the user's axes."""

    def __init__(self, ax: Axes) -> None:
        self._ax = ax

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ax.figure, name)

    def add_subplot(self, *_: Any, **__: Any) -> Axes:
        return self._ax

    def subplots(self, *_: Any, squeeze: bool = True, **__: Any) -> Any:
        return self._ax if squeeze else np.array([[self._ax]])

    def legend(self, *entries: Any, **options: Any) -> Any:
        return self._ax.legend(*entries, **options | {"loc": "best"})

    def suptitle(self, text: str, **_: Any) -> Any:
        return self._ax.set_title(text)

    def supxlabel(self, text: str, **_: Any) -> Any:
        return self._ax.set_xlabel(text)

    def supylabel(self, text: str, **_: Any) -> Any:
        return self._ax.set_ylabel(text)

    def set_size_inches(self, *_: Any) -> None:
        """The user's figure keeps its size."""
