"""What every analysis returns. Tables, maps, figures and the report are made from this alone."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import xarray as xr

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout


@dataclass(frozen=True, kw_only=True)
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
