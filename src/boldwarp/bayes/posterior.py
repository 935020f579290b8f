"""The pooled draws of several chains, and what is read from them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import xarray as xr

from boldwarp._utils.validation import Floats, Ints
from boldwarp.bayes.chain import Chain
from boldwarp.bayes.draws import (
    PACKED_STEP,
    aligning_warps,
    blocks,
    diagnose,
    unpacked,
    whole_warps,
)
from boldwarp.geometry.interpolation import interpolate
from boldwarp.geometry.warps import apply_warps

_AXES = {
    "coefficients": ("site", "basis"),
    "centring": ("time",),
    "warp": ("site", "probe"),
    "template": ("time",),
} | dict.fromkeys(("delay", "gain", "noise_sd", "autocorrelation"), ("site",))
_STATISTICS = {"log_likelihood": "log_likelihood_total", "acceptance_rate": "acceptance_rate"}


class Posterior:
    """Results are in the data's units, with a row for every curve, even a constant one."""

    def __init__(self, chains: list[Chain]) -> None:
        self.problem, options = chains[0].problem, chains[0].problem.options
        self.chains = [chain.draws for chain in chains]
        self.sweeps = [chain.sweeps for chain in chains]
        self.thinning = [chain.thinning for chain in chains]
        self.diagnostics = diagnose(self.chains)
        self.max_rhat = max(rhat for rhat, _ in self.diagnostics.values())
        self.min_ess = min(ess for _, ess in self.diagnostics.values())
        self.converged = self.max_rhat <= options.max_rhat and self.min_ess >= options.min_ess

    def pooled(self, name: str) -> Floats:
        """Return the draws of one quantity from all chains, end to end."""
        return np.concatenate([chain[name] for chain in self.chains])

    def per_curve(self, values: Floats, constant: float = np.nan) -> Floats:
        """Return rows for the varying curves as rows for all curves."""
        rows = np.full((len(self.problem.given), *values.shape[1:]), constant)
        rows[self.problem.varying] = values
        return rows

    @cached_property
    def warps(self) -> Floats:
        """The pointwise mean of the centred warps."""
        shifts = np.mean([chain["mean_shift"] for chain in self.chains], axis=0)
        time = self.problem.time
        return time + self.per_curve(shifts, 0.0)

    @cached_property
    def aligned(self) -> Floats:
        """The curves under their mean warps."""
        return apply_warps(self.problem.given, self.warps, self.problem.time)

    @cached_property
    def template(self) -> Floats:
        """The mean of the centred templates."""
        return self.pooled("template").mean(axis=0)

    def warp_band(self, level: float) -> Floats:
        """Return the pointwise equal-tailed band, (2, n_curves, n_times)."""
        return self._band(level, lambda warps, _: warps, self.warps)

    def aligned_band(self, level: float) -> Floats:
        """Return the band that the warps' uncertainty puts round each aligned curve."""
        problem = self.problem
        band = self._band(
            level,
            lambda warps, i: interpolate(warps, problem.time, problem.filled[i]),
            self.aligned,
        )
        return np.where(np.isnan(self.aligned), np.nan, band)

    def template_band(self, level: float) -> Floats:
        """Return the template's pointwise band, (2, n_times)."""
        return _interval(self.pooled("template"), level)

    def as_tree(self, sites: Ints | list[str] | None = None) -> xr.DataTree:
        """Return the draws in ArviZ's layout. `sites` names all of the curves."""
        problem, time = self.problem, self.problem.time
        coords = {
            "chain": np.arange(len(self.chains)),
            "draw": np.arange(len(self.chains[0]["warp"])),
        }
        axes = {
            "site": problem.varying if sites is None else np.asarray(sites)[problem.varying],
            "time": time,
            "probe": time[0] + np.ptp(time) * problem.probes,
        }
        variables = {
            "shift" if name == "warp" else _STATISTICS.get(name, name): (
                ("chain", "draw", *_AXES.get(name, ())),
                self._stacked(name),
            )
            for name in self.chains[0]
            if name not in ("mean_shift", "uncentred_template", "power", "coarsened")
        }
        draws, statistics = xr.Dataset(variables, coords | axes), list(_STATISTICS.values())
        if draws["coefficients"].dtype == np.int16:  # NetCDF's readers unpack them
            draws["coefficients"].attrs["scale_factor"] = np.float32(PACKED_STEP)
        draws.attrs = {"inference_library": "boldwarp", "thinning": self.thinning}
        groups = {"posterior": draws.drop_vars(statistics), "sample_stats": draws[statistics]}
        return xr.DataTree.from_dict(groups)

    def _stacked(self, name: str) -> Floats:
        """Move the chains' draws into one array. A copy would double a large posterior."""
        first = self.chains[0][name]
        stack = np.empty((len(self.chains), *first.shape), first.dtype)
        for row, chain in zip(stack, self.chains, strict=True):
            row[:] = chain[name]
            chain[name] = row
        return stack

    def _band(
        self, level: float, transform: Callable[[Floats, slice], Floats], centre: Floats
    ) -> Floats:
        problem, centring = self.problem, self.pooled("centring")
        band, time = np.stack([centre, centre]), problem.time
        for rows in blocks(len(problem.varying), centring.size):
            kept = np.concatenate([chain["coefficients"][:, rows] for chain in self.chains])
            coefficients = unpacked(kept)
            pinned, plain = aligning_warps(problem, coefficients), coefficients @ problem.grid.shift
            warps = time[0] + np.ptp(time) * whole_warps(pinned, plain, centring, problem.unit_time)
            band[:, problem.varying[rows]] = _interval(transform(warps, rows), level)
        return band


def _interval(draws: Floats, level: float) -> Floats:
    ordered = np.ascontiguousarray(np.moveaxis(draws, 0, -1))
    ordered.sort()  # several times faster than the partitions of np.quantile
    ranks = np.linspace(0, 1, len(draws))
    return np.moveaxis(interpolate([(1 - level) / 2, (1 + level) / 2], ranks, ordered), -1, 0)
