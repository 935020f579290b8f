"""What every analysis returns. Tables, maps, figures and the report are made from this alone."""

from dataclasses import dataclass, field
from importlib import import_module
from os import PathLike
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd
import xarray as xr

from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """The outcome of one analysis.

    Attributes
    ----------
    findings : plain sentences with their numbers; they open the report.
    warnings : sentences on what a reader must not miss, such as chains that did not converge.
    methods : a paragraph for a paper's methods section, with the settings that were used.
    references : the works that `methods` cites.
    summary : the headline numbers, as JSON values.
    tables : tidy tables, each written as `<name>.csv`.
    maps : values per site, (n_sites,) or (k, n_sites), each written as an image or surface file.
    curves : arrays (n_samples, n_sites, n_times), each written in the input's own shape.
    arrays : any other numbers that figures or users need.
    layout : the axes that `maps` and `curves` refer to.
    settings, seed : the entry under `analyses`, with its defaults, and the study's seed.
    """

    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    methods: str = ""
    references: list[str] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    maps: dict[str, Floats] = field(default_factory=dict)
    curves: dict[str, Floats] = field(default_factory=dict)
    arrays: xr.Dataset = field(default_factory=xr.Dataset)
    layout: Layout | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None

    def plot(self, name: str | None = None, *, ax: Any = None) -> Any:
        """Draw the main figure, or the one called `name`, and return it.

        A figure of one panel can go on the matplotlib axes `ax`, which are then returned.
        """
        return _study("presenting").plot(self, name, ax)

    def image(self, name: str) -> Any:
        """Return the map `name` as a nibabel image or, on a mesh, as nilearn's SurfaceImage."""
        return _study("presenting").image(self, name)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write into `folder` what a study writes for an analysis, and list the files.

        It replaces what an earlier `save` wrote there, and refuses to overwrite any other file.
        """
        return _study("saving").save(self, Path(folder).expanduser())

    def contents(self) -> str:
        """Return the names of the tables, maps and curves, a line for each kind."""
        kinds = {"tables": self.tables, "maps": self.maps, "curves": self.curves}
        return "\n".join(f"{kind}: {listed(names, 12)}" for kind, names in kinds.items() if names)

    def __repr__(self) -> str:
        sentences = [*self.findings[:6], *(f"Note: {warning}" for warning in self.warnings[:3])]
        lines = [fill(line, 88, initial_indent="- ", subsequent_indent="  ") for line in sentences]
        title = f"Result of {self.settings.get('method', 'an analysis')}"
        return "\n".join([title, *lines, self.contents()]).rstrip()

    def _repr_html_(self) -> str:
        return _study("presenting").page(self)


def _study(module: str) -> Any:
    # By name, so that a result's numbers neither import nor depend on the layers that show them.
    return import_module(f"boldwarp.study.{module}")
