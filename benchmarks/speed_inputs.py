"""Reading, cleaning and checking, beside pandas and nilearn."""

import os
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from harness import Case

from boldwarp._utils.settings import schema_of
from boldwarp.io.read import read_part
from boldwarp.io.tables.frames import write_curves
from boldwarp.preprocessing.confounds import MOTION
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.outline import outline
from boldwarp.study.parts import find_parts
from boldwarp.study.schema import Resolver
from boldwarp.study.settings import DatasetSettings

RNG = np.random.default_rng(0)


def cases():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for n_curves, n_times in [(35, 365), (2_000, 201), (50_000, 200)]:
            yield from _table(folder, n_curves, n_times)
        yield _long_table(folder, 2_000, 201)
        for shape in [(20, 20, 10, 100), (64, 64, 33, 182), (97, 115, 97, 120)]:
            yield _scan(folder, shape)
        for n_subjects in (61, 610):
            yield from _cohort(folder / str(n_subjects), n_subjects)


def _settings(folder, **typed):
    return Resolver(folder).resolve(typed, schema_of(DatasetSettings), "")


def _table(folder, n_curves, n_times):
    path, size = folder / "curves.csv", f"{n_curves:,} curves x {n_times}"
    values = RNG.normal(size=(n_times, n_curves)).round(5)
    header = ",".join(["time", *(f"c{i}" for i in range(n_curves))])
    np.savetxt(path, np.c_[np.arange(n_times), values], "%g", ",", header=header, comments="")
    spec = find_parts(_settings(folder, curves=path.name))["all"].spec
    yield Case(
        "read a table of curves",
        size,
        lambda: read_part(spec),
        {"pandas": lambda: pd.read_csv(path)},
        lambda ours, _: f"largest error {np.abs(ours.curves[0].T - values).max():.0e}",
    )
    dataset, frame = read_part(spec), pd.DataFrame(values + RNG.random())
    yield Case(
        "write a table of curves",
        size,
        lambda: write_curves(frame.to_numpy().T[None], dataset, folder / "out"),
        {"pandas": lambda: frame.to_csv(folder / "out.csv")},
    )


def _long_table(folder, n_curves, n_times):
    path, values = folder / "long.csv", RNG.normal(size=(n_curves, n_times)).round(5)
    wide = pd.DataFrame(values, index=[f"c{i}" for i in range(n_curves)])
    wide.rename_axis(index="site", columns="time").stack().rename("value").to_csv(path)
    spec = find_parts(_settings(folder, curves=path.name))["all"].spec
    return Case(
        "read a long table",
        f"{n_curves:,} curves x {n_times}",
        lambda: read_part(spec),
        {"pandas, with pivot": lambda: pd.read_csv(path).pivot(index="site", columns="time")},
        lambda ours, _: f"largest error {np.abs(ours.curves[0] - values).max():.0e}",
    )


def _scan(folder, shape):
    from nilearn.maskers import NiftiMasker

    grid = np.indices(shape[:3]).T / shape[:3] - 0.5
    brain = (np.linalg.norm(grid, axis=-1) < 0.37).T
    data = np.zeros(shape, np.int16, order="F")
    data[brain] = RNG.integers(950, 1050, (brain.sum(), shape[3]), np.int16)
    for name, values in {"bold": data, "mask": brain.astype(np.uint8)}.items():
        nibabel.Nifti1Image(values, np.eye(4)).to_filename(folder / f"{name}.nii.gz")
    motion = pd.DataFrame(RNG.normal(size=(shape[3], 6)), columns=MOTION)
    motion.to_csv(folder / "motion.csv", index=False)
    files = {"bold": "bold.nii.gz", "mask": "mask.nii.gz", "confounds_file": "motion.csv"}
    settings = _settings(folder, **files, tr=2, confounds="motion")
    spec = find_parts(settings)["all"].spec
    masker = NiftiMasker(folder / "mask.nii.gz", detrend=True, standardize="psc", reports=False)
    return Case(
        "read and clean a scan",
        " x ".join(map(str, shape)),
        lambda: preprocess(read_part(spec), Preprocessing.of(settings)),
        {"nilearn": lambda: masker.fit_transform(folder / "bold.nii.gz", confounds=motion)},
        lambda ours, peers: (
            f"largest difference {np.abs(ours.curves[0].T - peers['nilearn']).max():.0e} %"
        ),
    )


def _cohort(root, n_subjects):
    root.mkdir()
    data = RNG.integers(950, 1050, (8, 8, 8, 182), np.int16)
    nibabel.Nifti1Image(data, np.eye(4)).to_filename(root / "bold.nii.gz")
    motion = pd.DataFrame(RNG.normal(size=(182, 6)), columns=MOTION)
    motion.to_csv(root / "motion.tsv", sep="\t", index=False)
    (root / "task-a_bold.json").write_text('{"RepetitionTime": 2}')
    (root / "task-a_events.tsv").write_text("onset\tduration\ttrial_type\n10\t20\ton\n")
    rows = "".join(f"sub-{n}\t{'ab'[n % 2]}\n" for n in range(n_subjects))
    (root / "participants.tsv").write_text("participant_id\tlabel\n" + rows)
    for n in range(n_subjects):
        (func := root / f"sub-{n}" / "func").mkdir(parents=True)
        os.link(root / "bold.nii.gz", func / f"sub-{n}_task-a_space-MNI_desc-preproc_bold.nii.gz")
        os.link(root / "motion.tsv", func / f"sub-{n}_task-a_desc-confounds_timeseries.tsv")
    settings = _settings(root, bids=".", confounds="motion")
    specs = [part.spec for part in find_parts(settings).values()]
    yield Case(
        "list an fMRIPrep folder",
        f"{n_subjects} subjects",
        lambda: find_parts(settings),
        {"glob, names only": lambda: list(root.glob("sub-*/func/*"))},
    )
    yield Case(
        "check an fMRIPrep folder",
        f"{n_subjects} subjects",
        lambda: outline(settings, specs, []),
        {
            "nibabel and pandas, opening only": lambda: [
                (nibabel.load(run["bold"][0]), pd.read_csv(run["confounds"], sep="\t"))
                for spec in specs
                for run in spec["runs"]
            ]
        },
    )
