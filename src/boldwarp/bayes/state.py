"""The arrays that the kernels read: N curves, T times, K coefficients per warp."""

from typing import NamedTuple

from boldwarp._utils.validation import Floats, Ints

MAX_RHO = 0.999
MAX_AUTOCORRELATION = 0.99
LOADING_RATIO = 2.0  # the prior sd of a curve's shared noise, over that of its own


class Grid(NamedTuple):
    """The tangent space at the identity warp, on times in [0, 1]."""

    basis: Floats  # (K, T), scaled so that every coefficient has the same prior variance
    time: Floats
    weights: Floats  # (T,), of the trapezoid rule
    steps: Floats  # (T - 1,)
    shift: Floats  # (K,), the plain shift that each coefficient adds: warp(t) = pinned(t + shift)
    margin: float  # how far the template reaches past each end, for shifted curves


class Model(NamedTuple):
    """What stays fixed while the default sampler runs."""

    grid: Grid
    curves: Floats  # (N, T), standardised values or SRVFs, 0 where missing
    gaps: Floats  # (N, T), usual steps since the last value: inf for the first, 0 where missing
    counts: Floats  # (N,), observed points
    srvf: bool
    shared: bool  # whether the curves share noise
    # The graph W, in compressed rows.
    starts: Ints
    neighbours: Ints
    edge_weights: Floats
    strengths: Floats  # (N,), W's row sums
    degrees: Floats  # (N,), D: the strengths, but 1 for an isolated node
    total_strength: float
    total_degree: float
    log_determinants: Floats  # of D - rho W, at even steps of atanh(rho) up to MAX_RHO
    modes: Floats  # (M, N), the smoothest eigenvectors of W against D, but for the constant
    eigenvalues: Floats  # (M,)
    learn_rho: bool
    spread_scale: float  # of the Rayleigh prior on a typical node's deviation
    # A warp common to all curves cannot be told from a change of template. The CAR prior is on
    # the differences between warps, and an anchor holds their weighted mean near the identity.
    shares: Floats  # (N,), the weights of that mean
    anchor: Floats  # (K,), its precision is anchor + anchor_degree / sigma_g^2
    anchor_degree: float


class State(NamedTuple):
    """One chain's parameters and tuning, changed in place. Scalars are arrays of one."""

    coefficients: Floats  # (N, K), of the aligning warps' tangent vectors
    template: Floats  # cubic B-spline coefficients on even knots
    pieces: Floats  # (n_pieces, 4), the same spline as polynomials
    smoothness: Floats  # the precision of the template's differences
    stiffness: Floats  # each second difference's precision, over `smoothness`
    gain: Floats  # (N,)
    offset: Floats  # (N,)
    loading: Floats  # (N,), on the shared noise
    factor: Floats  # (T,), the shared noise's innovations; 0 if none is shared
    variance: Floats  # (N,), of each curve's own noise
    autocorrelation: Floats  # (N,)
    whitening: Floats  # (N, 2, T), innovation = [0] * (residual - [1] * previous residual)
    determinant: Floats  # (N,), the whitening's log determinant
    sigma: Floats
    rho: Floats
    axes: Floats  # (N, K, K), the Gauss-Newton matrices' eigenvectors, in rows
    curvatures: Floats  # (N, K), their eigenvalues
    information: Floats  # (K,), the data's precision on each coefficient, per unit of degree
    steps: Floats  # (N + 3,), leapfrog step sizes, then the signed ones of the joint moves
