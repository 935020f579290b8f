import runpy
import shutil

import pandas as pd

from boldwarp.study.location import PIPELINE

EXAMPLES = PIPELINE / "config" / "examples"


def test_the_haxby_example_reads_data_laid_out_as_nilearn_has_them(shared_data, command, tmp_path):
    source = shared_data / "haxby_slice"
    volumes = pd.read_csv(source / "attributes_literal.txt", sep=" ", names=["labels", "chunks"])
    write = runpy.run_path(EXAMPLES / "fetch.py")["write_haxby"]
    write(source / "bold.nii.gz", volumes, source / "mask.nii.gz", tmp_path / "data" / "haxby")
    done = command("boldwarp", "check", shutil.copy(EXAMPLES / "haxby.yaml", tmp_path))
    assert done.returncode == 0, done.stderr
    assert "96 samples" in done.stdout
