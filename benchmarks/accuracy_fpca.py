"""Surface FPCA against its reference algorithm and the truth; elastic FPCA against fdasrsf."""

import numpy as np
from harness import markdown
from speed_fpca import fdasrsf_alignment, fdasrsf_components
from surface_baseline import alternating_fpca, difference

from boldwarp import ElasticFPCA, SurfaceFPCA, analyse
from boldwarp.paper.surface_study import analysis as surface_study
from boldwarp.simulation.curves import simulate
from boldwarp.simulation.settings import CurvesSettings, SurfaceSettings
from boldwarp.simulation.surface import SurfaceModel

SCENARIOS = [  # signal, noise, passes that correlate the noise
    ("smooth", 10, 0),
    ("detailed", 10, 0),
    ("patches", 10, 0),
    ("smooth", 3, 4),
    ("patches", 3, 4),
]


def reference():
    model = SurfaceModel("smooth")
    maps = model.draw(SurfaceSettings(samples=50, noise=10, noise_passes=0), 0)[0]
    ours = SurfaceFPCA(model.vertices, model.faces, smoothing=100.0).fit(maps).functions_
    theirs = alternating_fpca(maps, model.vertices, model.faces, [100.0], 3, rounds=100)
    print(f"Largest difference from the alternating algorithm: {difference(ours, theirs):.0e}\n")


def subspaces():
    rows = []
    for signal, noise, passes in SCENARIOS:
        settings = {"signal": signal, "noise": noise, "noise_passes": passes}
        summary = analyse(None, "surface_study", replicates=15, samples=50, **settings).summary
        angles, errors = summary["median_subspace_angle"], summary["median_subspace_angle_se"]
        cells = [f"{angles[key]:.1f} ± {errors[key]:.1f}" for key in surface_study.METHODS]
        rows.append([signal, f"{noise}, {'correlated' if passes else 'white'}", *cells])
    print(markdown(["Components", "Noise", *surface_study.METHODS.values()], rows), "\n")


def elastic():
    curves = simulate(CurvesSettings(curves=40, points=101, warp=0.1, noise=0), 0, 0)[0].curves[0]
    aligned, rows = fdasrsf_alignment(curves), []
    for kind in ("amplitude", "phase"):
        peer = fdasrsf_components(aligned, kind)
        model = ElasticFPCA(3, kind, smoothing=None)
        scores = model.fit_transform(curves, warps=aligned.gam.T)
        least = np.abs(np.diag(np.corrcoef(scores.T, peer.coef.T), 3)).min()
        gap = np.abs(100 * model.explained_variance_ / peer.latent - 1).max()
        rows.append([kind, f"{least:.4f}", f"{gap:.2%}"])
    print(markdown(["Kind", "Least correlation of scores", "Largest gap in variance"], rows))
    model = ElasticFPCA(None).fit(curves)
    scores = model.transform(curves)
    whole, parts = model.inverse_transform(scores), model.decompose(scores)[0]
    print(f"\nLargest error with all components: {np.abs(whole - curves).max():.0e}", end="")
    print(f"; from shape, level and warp alone: {np.abs(parts - curves).max():.0e}")


if __name__ == "__main__":
    reference()
    subspaces()
    elastic()
