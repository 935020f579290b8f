"""The names of confounds, as fMRIPrep writes them."""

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


def matching(names: Sequence[str], wanted: Sequence[str], where: str) -> list[str]:
    """Return the `names` that the presets, names and patterns in `wanted` select.

    >>> matching(["csf", "white_matter", "cosine00", "dvars"], ["wm_csf", "cos*"], "a.tsv")
    ['white_matter', 'csf', 'cosine00']
    """
    found = []
    for entry in wanted:
        if entry == "compcor":  # reading has kept only the components that this stands for
            found += [name for name in names if "_comp_cor_" in name or name.startswith("cosine")]
            continue
        for pattern in _PRESETS.get(entry, [entry]):
            hits = [n for n in names if n == pattern or fnmatchcase(n.lower(), pattern.lower())]
            if not hits:
                hint = suggestion(pattern, [*names, *_PRESETS, "compcor"])
                raise InputError(f"{where} has no confound {pattern!r}; {hint}")
            found += hits
    return list(dict.fromkeys(found))
