import json

import nibabel
import numpy as np
import pandas as pd
import pytest
import yaml

from boldwarp.data.joining import concatenate
from boldwarp.io.read import read_part
from boldwarp.preprocessing.confounds import MOTION
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.check import check_study
from boldwarp.study.init import draft_study
from boldwarp.study.load import load_study
from boldwarp.study.parts import find_parts


class Bench:
    """A folder to write data into, and to read them from as a study would."""

    affine = np.array([[2.0, 0, 0, -4], [0, 2, 0, -6], [0, 0, 2, -2], [0, 0, 0, 1]])
    shape = (5, 6, 3)
    space = "space-MNI152NLin2009cAsym_res-2"

    def __init__(self, folder):
        self.folder = folder
        self.rng = np.random.default_rng(0)

    def text(self, name, content, encoding="utf-8"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return name

    def image(self, name, data, affine=None, tr=2.0, unit="sec"):
        image = nibabel.Nifti1Image(data, self.affine if affine is None else affine)
        if data.ndim == 4:
            image.header["pixdim"][4] = tr
        image.header.set_xyzt_units("mm", unit)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        image.to_filename(self.folder / name)
        return name

    def noise(self, volumes=20):
        return (1000 + 10 * self.rng.standard_normal((*self.shape, volumes))).astype(np.float32)

    def run(self, subject, run=1, data=None, mask=None, motion=None, sidecar=None, affine=None):
        """Write a run of derivatives/fmriprep, and its events in the raw folder."""
        data = self.noise() if data is None else data
        name = f"sub-{subject}/func/sub-{subject}_task-tap_run-"
        stem = f"derivatives/fmriprep/{name}{run}"
        bold = self.image(f"{stem}_{self.space}_desc-preproc_bold.nii.gz", data, affine, tr=1)
        mask = np.ones(self.shape, np.uint8) if mask is None else mask
        self.image(f"{stem}_{self.space}_desc-brain_mask.nii.gz", mask, affine)
        self.text(bold.replace(".nii.gz", ".json"), json.dumps(sidecar or {"RepetitionTime": 2}))
        table = pd.DataFrame(self.rng.normal(0, 0.01, (data.shape[3], 6)), columns=MOTION)
        table["framewise_displacement"] = 0.1 if motion is None else motion
        text = table.to_csv(sep="\t", index=False, na_rep="n/a")
        self.text(f"{stem}_desc-confounds_timeseries.tsv", text)
        events = "onset\tduration\ttrial_type\n4\t6\tleft\n20\t6\tright\n"
        self.text(f"{name}{run:02d}_events.tsv", events)
        return bold

    def study(self, **dataset):
        content = {"datasets": {"d": dataset}, "analyses": {"a": {"method": "register"}}}
        return load_study(self.folder / self.text("study.yaml", yaml.safe_dump(content)))

    def parts(self, **dataset):
        return find_parts(self.study(**dataset).datasets["d"])

    def raw(self, **dataset):
        return concatenate([read_part(part.spec) for part in self.parts(**dataset).values()])

    def read(self, **dataset):
        settings = self.study(**dataset).datasets["d"]
        parts = find_parts(settings).values()
        return concatenate(
            [preprocess(read_part(part.spec), Preprocessing.of(settings)) for part in parts]
        )

    def draft(self, path):
        return draft_study(self.folder / path, self.folder / "study.yaml")

    def check_draft(self, path):
        return check_study(load_study(self.folder / self.text("study.yaml", self.draft(path))))[0]

    def check(self, **dataset):
        return check_study(self.study(**dataset))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
