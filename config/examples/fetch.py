"""Download an example study's data with nilearn: `python config/examples/fetch.py haxby|rest`.

The files go to config/examples/data/, with the sample sheet that the study of that name reads.
"""

import shutil
import sys
from itertools import groupby
from pathlib import Path

import nibabel
import pandas as pd
from nilearn import datasets

DATA = Path(__file__).parent / "data"
HAXBY_TR = 2.5


def write_haxby(bold: str, volumes: pd.DataFrame, mask: str, folder: Path) -> None:
    """Split one long image into runs and events. `volumes` gives each one's label and run."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(mask, folder / "mask.nii.gz")
    image, sheet = nibabel.load(bold), []
    for run, rows in volumes.groupby("chunks"):
        scan, table = f"run-{run}.nii.gz", f"run-{run}_events.tsv"
        image.slicer[..., rows.index[0] : rows.index[-1] + 1].to_filename(folder / scan)
        events, onset = [], 0.0
        for label, block in groupby(rows["labels"]):
            duration = HAXBY_TR * len(list(block))
            if label != "rest":
                events.append({"onset": onset, "duration": duration, "trial_type": label})
            onset += duration
        pd.DataFrame(events).to_csv(folder / table, sep="\t", index=False)
        sheet.append({"bold": scan, "events": table, "subject": "one", "tr": HAXBY_TR})
    pd.DataFrame(sheet).to_csv(folder / "scans.csv", index=False)


def haxby() -> None:
    files = datasets.fetch_haxby()
    volumes = pd.read_csv(files.session_target[0], sep=" ")
    write_haxby(files.func[0], volumes, files.mask_vt[0], DATA / "haxby")


def rest() -> None:
    files = datasets.fetch_adhd(n_subjects=30)
    subjects = [Path(scan).parent.name for scan in files.func]
    (DATA / "rest").mkdir(parents=True, exist_ok=True)
    # nilearn gives one TR for all, but the sites used several, which the headers keep.
    trs = [round(float(nibabel.load(scan).header.get_zooms()[3]), 6) for scan in files.func]
    sheet = pd.DataFrame({"bold": files.func, "subject": subjects, "tr": trs})
    sheet.to_csv(DATA / "rest" / "scans.csv", index=False)


if __name__ == "__main__":
    {"haxby": haxby, "rest": rest}[sys.argv[1]]()
