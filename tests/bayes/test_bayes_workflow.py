import json
import multiprocessing
import os
import subprocess
import sys
import time

import nibabel
import numpy as np
import pandas as pd
import pytest

from boldwarp.bayes import chain
from boldwarp.bayes.hmc import HamiltonianChain
from boldwarp.bayes.problem import Options, Problem
from boldwarp.bayes.published import PublishedChain
from boldwarp.bayes.sampling import sample
from boldwarp.graphs import lattice_graph
from boldwarp.io import store
from boldwarp.methods.bayes import jobs
from boldwarp.simulation.lattice import lattice_curves


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (HamiltonianChain, {"max_sweeps": 2100, "max_rhat": 1.0, "min_ess": 10}),
        (PublishedChain, {"model": "model2", "max_sweeps": 1000}),
    ],
)
def test_jobs_killed_again_and_again_give_the_draws_of_an_unbroken_run(
    kind, options, tmp_path, monkeypatch
):
    curves = lattice_curves(0, side=2, points=21)[0]
    problem = Problem(curves, None, lattice_graph((2, 2)), Options.checked(n_chains=2, **options))
    expected, calls, draw = sample(problem, 7), [], kind.draw

    def dying(self):
        calls.append(self.thinning)
        if len(calls) % 330 == 0:
            raise KeyboardInterrupt
        return draw(self)

    def restarted(job, *arguments):
        for _ in range(20):
            try:
                return job(problem, 7, *arguments)
            except KeyboardInterrupt:
                continue
        raise AssertionError("the job starts afresh each time")

    monkeypatch.setattr(kind, "draw", dying)
    monkeypatch.setattr(chain.time, "monotonic", lambda: len(calls) // 100 * 3.0)
    states = [restarted(jobs.run_chain, index, tmp_path) for index in range(2)]
    for index, state in enumerate(states):
        store.save(state, tmp_path / "state.nc")
        states[index] = store.load(tmp_path / "state.nc")
    found = restarted(jobs.bring_together, states, tmp_path, 1)
    assert found.sweeps == expected.sweeps
    np.testing.assert_array_equal(found.pooled("coefficients"), expected.pooled("coefficients"))


def test_a_chain_whose_process_is_killed_resumes_to_the_same_draws(tmp_path):
    curves = lattice_curves(0, side=3, points=41)[0]
    options = Options(n_chains=1, min_ess=3000, max_sweeps=15_000)  # one long stage
    problem = Problem(curves, None, lattice_graph((3, 3)), options)

    expected = jobs.run_chain(problem, 7, 0, None)
    job = problem, 7, 0, tmp_path
    process = multiprocessing.get_context("spawn").Process(target=jobs.run_chain, args=job)
    process.start()
    while process.is_alive() and not list(tmp_path.glob("1-*.npz")):
        time.sleep(0.01)
    process.kill()
    process.join()
    found = jobs.run_chain(*job)
    np.testing.assert_array_equal(found["draws.coefficients"], expected["draws.coefficients"])


def test_kernels_give_the_same_draws_when_just_compiled_and_when_loaded(tmp_path):
    code = (
        "import boldwarp as bw; from boldwarp.simulation.lattice import lattice_curves;"
        "model = bw.BayesianRegistration(n_chains=1, max_sweeps=400, random_state=0);"
        "print(model.fit(lattice_curves(0, side=2, points=41)[0]).warps_.tolist())"
    )
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, loaded = (
        subprocess.check_output([sys.executable, "-c", code], env=empty) for _ in range(2)
    )
    assert compiled == loaded


def test_a_study_writes_maps_bands_and_a_file_for_arviz(run_study):
    import arviz

    datasets = {"slice": {"simulate": {"model": "lattice", "side": 3, "points": 41}}}
    analysis = {"method": "bayes", "chains": 2, "min_ess": 100}
    folder = run_study({"datasets": datasets, "analyses": {"delays": analysis}}) / "delays"
    summary, curves = (
        json.loads((folder / "summary.json").read_text()),
        pd.read_csv(folder / "curves.csv"),
    )
    assert (summary["converged"], summary["graph"], summary["n_edges"]) == (True, "lattice", 12)
    draws = arviz.from_netcdf(folder / "posterior.nc")
    assert draws.posterior["coefficients"].shape == (2, 500, 9, 21)
    exact = draws.posterior.astype(float)  # ArviZ would fold single precision, with other ties
    rhat = arviz.rhat(exact, var_names=["shift", "delay", "template", "sigma_g", "rho"])
    assert max(float(x.max()) for x in rhat.values()) == pytest.approx(summary["max_rhat"])
    for name in ("delay", "delay_sd"):
        image = nibabel.load(folder / f"{name}.nii.gz").get_fdata()
        np.testing.assert_allclose(image.ravel(), curves[name], rtol=1e-4)
    assert (folder / "warps_lower.nii.gz").exists()
    assert (folder / "figures" / "traces.png").exists()
