"""The names of confounds, as fMRIPrep writes them."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from boldwarp._utils.errors import InputError, suggestion

DISPLACEMENT = "framewise_displacement"
UNSTEADY = "non_steady_state"
MOTION = ("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z")

_EXPANSIONS = ("", "_derivative1", "_power2", "_derivative1_power2")
_PRESETS = {
    "motion": MOTION,
    "motion24": tuple(name + ending for name in MOTION for ending in _EXPANSIONS),
    "wm_csf": ("white_matter", "csf"),
}
_BEFORE_1_2 = dict(zip(MOTION, ("X", "Y", "Z", "RotX", "RotY", "RotZ"), strict=True))
_BEFORE_1_2["white_matter"] = "WhiteMatter"
# fMRIPrep writes as many of these as a run needs, which may be none.
_AS_NEEDED = ("motion_outlier00", "cosine00", "non_steady_state_outlier00", "aroma_motion_01")


def spelled(name: str, names: Sequence[str]) -> str:
    """Return `name`, or the name that early versions of fMRIPrep gave it if `names` use those."""
    return _BEFORE_1_2.get(name, name) if "RotZ" in names and name not in names else name


def matching(names: Sequence[str], wanted: Sequence[str], where: str) -> list[str]:
    """Return the `names` that the presets, names and patterns in `wanted` select.

    A pattern may select nothing, since runs differ in their outliers and cosines.

    >>> matching(["csf", "white_matter", "cosine00", "dvars"], ["wm_csf", "cos*", "x*"], "a.tsv")
    ['white_matter', 'csf', 'cosine00']
    """
    found = []
    for entry in wanted:
        if entry == "compcor":  # reading has kept only the components that this stands for
            found += [name for name in names if re.match("._?comp_?cor|cosine", name.lower())]
            continue
        for pattern in _PRESETS.get(entry, [entry]):
            if not (hits := _hits(spelled(pattern, names), names)) and "*" not in pattern:
                hint = suggestion(pattern, [*names, *_PRESETS, "compcor"])
                raise InputError(f"{where} has no confound {pattern!r}; {hint}")
            found += hits
    return list(dict.fromkeys(found))


def idle_patterns(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Return a message for each pattern that selects nothing among all runs' `names`: a slip."""
    return [
        f"confounds: no run has a confound like {pattern!r}; correct it, or remove it."
        for pattern in wanted
        if "*" in pattern and not _hits(pattern, [*names, *_AS_NEEDED])
    ]


def _hits(pattern: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name == pattern or fnmatchcase(name.lower(), pattern.lower())]
