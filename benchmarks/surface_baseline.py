"""The published alternating algorithm for surface FPCA, with one sparse factorisation per λ."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from boldwarp.meshes import finite_elements


def alternating_fpca(X, vertices, faces, grid, n_components, rounds=20, n_folds=5):
    """Return unit functions, each with λ chosen by K-fold, using SuperLU's best settings."""
    mass, stiffness = finite_elements(vertices, faces)
    size, mass = len(vertices), mass * len(vertices) / mass.sum()

    def smoother(strength):
        coupling = np.sqrt(strength) * stiffness
        system = sparse.block_array([[sparse.eye_array(size), coupling], [coupling, -mass]]).tocsr()
        order = reverse_cuthill_mckee(system, symmetric_mode=True)
        banded = system[order][:, order].tocsc()
        factors = splu(banded, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        back = np.argsort(order)[:size]
        return lambda z: factors.solve(np.r_[z, np.zeros(size)][order])[back]

    def fit(data, smooth):
        u = np.linalg.eigh(data @ data.T)[1][:, -1]
        for _ in range(rounds):
            f = smooth(rough := u @ data)
            u = data @ f / np.linalg.norm(data @ f)
        return u, f, f @ rough

    def error(data, smooth):
        total = 0.0
        for held in np.array_split(np.arange(len(data)), n_folds):
            rest, test = np.delete(data, held, axis=0), data[held] - data[held].mean(axis=0)
            _, f, divisor = fit(rest - rest.mean(axis=0), smooth)
            total += np.mean((test - np.outer(test @ f / divisor, f)) ** 2)
        return total

    smoothers, data, functions = list(map(smoother, grid)), X - X.mean(axis=0), []
    for _ in range(n_components):
        errors = [error(data, smooth) for smooth in smoothers] if len(grid) > 1 else [0]
        u, f, _ = fit(data, smoothers[np.argmin(errors)])
        data = data - np.outer(u, f)
        functions.append(f / np.linalg.norm(f))
    return np.array(functions)


def difference(ours, theirs):
    """Return the largest difference between unit functions, whatever their signs."""
    return np.abs(ours - theirs * np.sign(np.sum(ours * theirs, axis=1))[:, None]).max()
