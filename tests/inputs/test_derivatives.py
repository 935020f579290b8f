"""Maps of BIDS input as a BIDS derivative."""

import json

import nibabel
import numpy as np
from nibabel.gifti import GiftiDataArray, GiftiImage

from boldwarp.data.result import Result
from boldwarp.io.outputs import write_derivative, write_sample_derivative

PREP = "derivatives/fmriprep"


def mapped(layout, *names):
    values = {name: np.arange(len(layout.sites), dtype=float) for name in names}
    return Result(maps=values, layout=layout, settings={"method": "latency"})


def written(folder):
    files = (path for path in (folder / "bids").rglob("*") if path.is_file())
    return {path.relative_to(folder / "bids").as_posix() for path in files}


def test_maps_are_named_by_the_entities_that_their_runs_share(bench):
    for subject, run in [("01", 1), ("01", 2), ("02", 1)]:
        bench.run(subject, run)
    cohort, out = bench.read(bids=PREP), bench.folder / "out"
    group = mapped(cohort, "delay_error_left hand")
    own = mapped(cohort.select_samples(np.arange(2)), "delay")
    write_derivative(group, out)
    write_sample_derivative(own, "sub-01", group, group.settings, out)
    stems = [
        f"task-tap_{bench.space}_desc-delayErrorLeftHand_boldmap",
        f"sub-01/func/sub-01_task-tap_{bench.space}_desc-delay_boldmap",
        f"sub-01/func/sub-01_task-tap_{bench.space}_desc-latency_mask",
    ]
    maps = {stem + ending for stem in stems for ending in (".json", ".nii.gz")}
    assert written(out) == maps | {"dataset_description.json", "README", ".bidsignore"}
    assert json.loads((out / "bids" / f"{stems[1]}.json").read_text())["Units"] == "s"
    assert nibabel.load(out / "bids" / f"{stems[1]}.nii.gz").get_fdata().max() == 89


def test_the_hemisphere_comes_before_the_space(bench):
    (func := bench.folder / "sub-1" / "ses-a" / "func").mkdir(parents=True)
    for side in "LR":
        arrays = [GiftiDataArray(row) for row in bench.rng.normal(size=(9, 5)).astype(np.float32)]
        name = f"sub-1_ses-a_task-x_space-fsLR_hemi-{side}_bold.func.gii"
        GiftiImage(darrays=arrays).to_filename(func / name)
    write_derivative(mapped(bench.read(bids=".", tr=1), "delay"), bench.folder)
    name = "sub-1/ses-a/func/sub-1_ses-a_task-x_hemi-R_space-fsLR_desc-delay_boldmap"
    assert {f"{name}.func.gii", f"{name}.json"} <= written(bench.folder)


def test_other_input_gives_no_derivative(bench):
    scan = bench.read(bold=bench.image("a.nii", bench.noise()))
    assert write_derivative(mapped(scan, "delay"), bench.folder) == []
