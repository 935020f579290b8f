"""The settings of a dataset of scans."""

from typing import Literal

from boldwarp._utils.settings import File, Section, setting

SliceOrder = Literal["auto", "none", "ascending", "descending", "interleaved", "interleaved_even"]


class ScanSettings(Section):
    """Which scans to read, and which of their voxels or vertices."""

    entities: dict[str, list[str]] = setting(
        "The BIDS entities to select, such as task, space or acq; each takes a value or a list.",
        default={},
    )
    bids_raw: File | None = setting(
        "The raw BIDS folder with the events and participants of an fMRIPrep folder. By default,"
        " it is looked for around derivatives/, and in rawbids/ and sourcedata/.",
        default=None,
    )
    tr: float | None = setting(
        "Seconds between volumes, or between a table's points. It overrides sidecars and headers.",
        default=None,
        exclusiveMinimum=0,
    )
    start_time: float | None = setting(
        "The time of each run's first volume on the clock of its events, in seconds. By default, "
        "from the sidecar's StartTime or the header.",
        default=None,
    )
    slice_timing: list[float] | SliceOrder = setting(
        "When each slice of an uncorrected scan was acquired: a list of seconds after its volume "
        "starts, or the slices' order. With auto, from the sidecar's SliceTiming.",
        default="auto",
    )
    slice_axis: Literal["i", "j", "k", "i-", "j-", "k-"] | None = setting(
        "The axis along which slices lie, with - if their times are listed from the last. By "
        "default, from the sidecar or the header, or else k.",
        default=None,
    )
    modality: Literal["auto", "bold", "other"] = setting(
        "Whether the curves are fMRI signals, which sets the methods' defaults. With auto, images "
        "are, and so are tables that have a `tr`.",
        default="auto",
    )
    events: File | None = setting(
        "A table with columns onset, duration and trial_type, for every run that has none of its"
        " own.",
        default=None,
    )
    confounds_file: File | None = setting(
        "The confounds of the run in `bold`, with a row per volume.", default=None
    )
    mask: list[File] | None = setting(
        "An image whose non-zero voxels are kept. By default, each run's brain mask, or the "
        "voxels with signal.",
        default=None,
        minItems=1,
        maxItems=2,
    )
    atlas: list[File] | None = setting(
        "A label image, with a whole number per region and 0 for the background.",
        default=None,
        minItems=1,
        maxItems=2,
    )
    atlas_names: File | None = setting(
        "A table with columns index and name. By default, the .tsv file beside the atlas.",
        default=None,
    )
    spheres: File | None = setting(
        "A table of regions with columns name, x, y, z and perhaps radius, in millimetres.",
        default=None,
    )
    radius: float = setting(
        "The radius in millimetres of spheres that give none.", default=6, exclusiveMinimum=0
    )
    regions: list[str] | None = setting("Keep only these regions, by name.", default=None)
    mesh: list[File] | None = setting(
        "The mesh of surface data, one file per hemisphere. By default, fsaverage5.",
        default=None,
        minItems=1,
        maxItems=2,
    )
    anatomy: File | None = setting(
        "An image in the scans' space to draw maps on. By default, fMRIPrep's for scans in the "
        "subject's own space, the template for MNI, or else the mean volume.",
        default=None,
    )
    fwhm: float | None = setting(
        "Smooth each volume with a Gaussian of this full width at half maximum, in millimetres.",
        default=None,
        exclusiveMinimum=0,
    )
