"""A dataset of volumes as a folder that BIDS tools, and `bids:` in a study file, can read."""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import write_text
from boldwarp.data.dataset import Dataset, Volume
from boldwarp.io.images.volumes import write_volume

_TASK, _SPACE = "task-simulated", "space-MNI152NLin2009cAsym"


def write_bids(dataset: Dataset, folder: str | Path) -> None:
    """Write each sample as a subject's preprocessed run, under fMRIPrep's names, with its events.

    `participants.tsv` holds the samples' labels and covariates. `atlas.nii.gz` numbers the regions
    from 1, and `atlas.tsv` names them. `folder` must be new or empty.
    """
    root = Path(folder)
    steps = np.diff(dataset.time)
    if not isinstance(dataset.geometry, Volume) or not np.allclose(steps, steps[0]):
        raise InputError("write_bids needs a dataset of voxels, sampled at even times.")
    if root.exists() and any(root.iterdir()):
        raise InputError(f"{root} is not empty; choose a new folder.")
    tr = float(steps[0])
    subjects = [f"sub-{i + 1:03d}" for i in range(len(dataset.samples))]
    for subject, sample, curves in zip(
        subjects, dataset.samples["sample"], dataset.curves, strict=True
    ):
        run = f"{root / subject / 'func' / subject}_{_TASK}"
        write_volume(curves.T, dataset, Path(f"{run}_{_SPACE}_desc-preproc_bold"), tr)
        write_volume(
            np.ones(len(curves)), dataset, Path(f"{run}_{_SPACE}_desc-brain_mask"), outside=0
        )
        sidecar = {"RepetitionTime": tr, "StartTime": float(dataset.time[0])}
        write_text(f"{run}_{_SPACE}_desc-preproc_bold.json", json.dumps(sidecar, indent=2))
        if (events := dataset.events) is not None:
            own = events[events["sample"] == sample].drop(columns="sample")
            _write_tsv(own, f"{run}_events.tsv")

    codes, names = pd.factorize(dataset.sites["region"])
    write_volume(codes + 1.0, dataset, root / "atlas", outside=0)
    _write_tsv(pd.DataFrame({"index": range(1, len(names) + 1), "name": names}), root / "atlas.tsv")
    participants = dataset.samples.rename(columns={"sample": "participant_id"})
    if "group" in participants and participants["group"].is_unique:
        participants = participants.drop(columns="group")  # in BIDS, the name suggests a diagnosis
    _write_tsv(participants.assign(participant_id=subjects), root / "participants.tsv")
    description = {
        "Name": root.name,
        "BIDSVersion": "1.9.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "boldwarp", "Version": version("boldwarp")}],
    }
    write_text(root / "dataset_description.json", json.dumps(description, indent=2))


def _write_tsv(table: pd.DataFrame, path: str | Path) -> None:
    write_text(path, table.to_csv(sep="\t", index=False, na_rep="n/a", lineterminator="\n"))
