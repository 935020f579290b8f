"""Curves, a graph and options, checked once and shared by every chain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, as_floats, as_time, choice, count, number
from boldwarp.bayes.kernels.geometry import warped_srvfs
from boldwarp.bayes.state import MAX_RHO, Grid
from boldwarp.geometry.bases import fourier_basis, smooth
from boldwarp.geometry.interpolation import fill_gaps, trapezoid_weights
from boldwarp.geometry.srvfs import srvf
from boldwarp.geometry.warps import log_map
from boldwarp.graphs import as_graph

BETAS = (0.0005, 0.0001)  # not stated in the dissertation; these give figures like its own
PROBES = np.linspace(0.1, 0.9, 9)
_MANY_CURVES = 1_700


@dataclass(frozen=True)
class Options:
    """What `BayesianRegistration` documents."""

    likelihood: str = "function"
    model: str = "default"
    rho: float | None = None
    power: float | None = None
    typical_shift: float | None = None
    n_basis: int = 20
    n_chains: int = 4
    max_rhat: float = 1.05
    min_ess: float = 400
    max_sweeps: int | None = None
    betas: tuple[float, ...] = BETAS

    @classmethod
    def checked(cls, **given: Any) -> "Options":
        """Return the options among `given`, where None stands for the model's default."""
        model = choice(given.get("model", "default"), "model", ("default", "model1", "model2"))
        published = model != "default"
        defaults = cls(rho=0.9, n_basis=40, max_sweeps=10_000) if published else cls()
        value = vars(defaults) | {key: item for key, item in given.items() if item is not None}
        likelihood = choice(value["likelihood"], "likelihood", ("function", "srvf"))
        sweeps = value["max_sweeps"]

        def optional(name: str, low: float, high: float) -> float | None:
            return None if value[name] is None else number(value[name], name, low, high)

        return cls(
            "srvf" if published else likelihood,
            model,
            optional("rho", 0, MAX_RHO),
            optional("power", 0, 1),
            optional("typical_shift", 1e-12, np.inf),
            count(value["n_basis"], "n_basis", 1, 200),
            count(value["n_chains"], "n_chains", 1, 64),
            number(value["max_rhat"], "max_rhat", 1),
            number(value["min_ess"], "min_ess", 0, 100_000),
            None if sweeps is None else count(sweeps, "max_sweeps", 100, 10_000_000),
            tuple(number(beta, "betas", 0, 1) for beta in np.ravel(value["betas"])) or BETAS,
        )


class Problem:
    """A constant curve has no timing, so `curves` and `graph` hold only the `varying` ones."""

    def __init__(
        self, curves: ArrayLike, time: ArrayLike | None, graph: Any, options: Options
    ) -> None:
        self.given = as_floats(curves, "curves", 2, allow_nan=True)
        n_curves, n_times = self.given.shape
        check_limit("curves in one posterior", n_curves, "curves")
        check_limit("points per curve", n_times, "curves")
        self.time, self.options = as_time(time, n_times), options
        self.unit_time = (self.time - self.time[0]) / (np.ptp(self.time) or 1.0)
        changes = np.fmax.reduce(self.given, axis=1) > np.fmin.reduce(self.given, axis=1)
        self.varying = np.flatnonzero(changes & (np.isfinite(self.given).sum(axis=1) > 2))
        self.curves = self.given[self.varying]
        self.filled = fill_gaps(self.curves, self.unit_time)
        self.graph: sparse.csr_array = as_graph(graph, n_curves)[self.varying][:, self.varying]
        if options.model == "model1":
            self.graph = as_graph(None, len(self.varying))
        if self.graph.nnz:  # so that the weights' unit, and an isolated node's 1, mean nothing
            self.graph = self.graph / self.graph.data.mean()

    @property
    def is_large(self) -> bool:
        """Whether its draws would take gigabytes, unless fewer are kept, and in less detail."""
        return len(self.varying) > _MANY_CURVES

    @property
    def probes(self) -> Floats:
        """The times, in [0, 1], at which warps are kept and monitored."""
        return PROBES[1::3] if self.is_large else PROBES

    @property
    def max_sweeps(self) -> int:
        """The cap on each chain. A few short curves are cheap, and can afford a higher one."""
        return self.options.max_sweeps or int(np.clip(1e8 / self.given.size, 50_000, 250_000))

    @cached_property
    def harmonics(self) -> Floats:
        """Each coefficient's frequency, in cycles. A last one of 0 is a plain shift."""
        index = np.arange(1, min(self.options.n_basis, (len(self.time) - 1) // 2) + 1)
        if self.options.model != "default":
            return (index + 1.0) // 2
        return np.r_[index / 2, [0.0] * (self.options.likelihood == "function")]

    @cached_property
    def grid(self) -> Grid:
        """Orthonormal cosines, which leave a warp's two end slopes free, or the Fourier basis."""
        time = self.unit_time
        if self.options.model == "default":
            basis = np.sqrt(2) * np.cos(2 * np.pi * self.harmonics[:, None] * time)
            basis[self.harmonics == 0] = 0.0
        else:
            basis = fourier_basis(time, len(self.harmonics) + 1)[1:]
        return Grid(
            basis, time, trapezoid_weights(time), np.diff(time), 1.0 * (self.harmonics == 0), 0.0
        )

    @cached_property
    def srvfs(self) -> Floats:
        """The curves' SRVFs. The default model smooths first, as noise biases an SRVF."""
        if self.options.model == "default":
            return srvf(smooth(self.filled, self.unit_time, pooled=False), self.unit_time)
        return srvf(self.filled, self.unit_time)

    def project(self, warps: Floats, taper: Floats | float = 1.0) -> Floats:
        """Return the coefficients of warps on the unit grid, shrunk where they would be illegal."""
        basis, steps = self.grid.basis, self.grid.steps
        between = (basis[:, 1:] + basis[:, :-1]) / 2 * np.sqrt(steps)
        tangents = log_map(warps, time=self.unit_time) * np.sqrt(steps)
        coefficients = tangents @ np.linalg.pinv(between, rcond=0.1) * taper
        while (illegal := ~self.legal(coefficients)).any():
            coefficients[illegal] *= 0.9 ** (1 + self.harmonics / 4)
        return coefficients

    def legal(self, coefficients: Floats) -> np.ndarray:
        """Return whether each row gives psi > 0, at less than a quarter turn from the identity."""
        return np.isfinite(warped_srvfs(self.grid, coefficients, np.zeros((1, 1, 4)))[:, 0])
