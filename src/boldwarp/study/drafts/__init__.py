"""What a table, an image or a folder says about the settings that it needs."""

from pathlib import Path

from boldwarp._utils.errors import InputError
from boldwarp.io.cohorts import TABLES
from boldwarp.io.images.damage import unfetched
from boldwarp.study.drafts.draft import FILL_IN, IMAGES, Draft, ends, files_in
from boldwarp.study.drafts.scans import bids_draft, bids_root, image_draft
from boldwarp.study.drafts.tables import describes_sites, table_draft

__all__ = ["FILL_IN", "Draft", "drafts_for"]


def drafts_for(path: Path) -> list[Draft]:
    """Return a draft for a file or a BIDS folder, or one for each data file in another folder."""
    if path.is_file():
        return [image_draft(path) if ends(path, IMAGES) else table_draft(path)]
    if path.is_symlink() and not path.exists():
        raise InputError(unfetched(path))
    if not path.is_dir():
        raise InputError(f"{path} does not exist; give a table, an image or a BIDS folder.")
    if root := bids_root(path):
        return [bids_draft(root)]
    drafts, faults = [], {}
    for file in files_in(path, TABLES + IMAGES):
        try:
            if not (ends(file, (".txt",)) or describes_sites(file)):
                drafts += drafts_for(file)
        except InputError as error:
            faults[file] = str(error)
    if not drafts:
        raise InputError([*faults.values(), f"{path} holds no curves, scan or sub-* folder."][0])
    joined = {line[1] for d in drafts for line in d.lines[1:] if line[0] in ("sites", "samples")}
    drafts = [draft for draft in drafts if draft.lines[0][1] not in joined] or drafts
    # Beside a sheet lie the files that it lists, and beside a scan its events and confounds.
    sheets, images = ([d for d in drafts if d.source == source] for source in ("scans", "bold"))
    for file in [file for file in faults if file not in joined and not (sheets or images)][:10]:
        drafts[-1].remark(f"Not drafted: {faults[file]}")
    return sheets or images or drafts
