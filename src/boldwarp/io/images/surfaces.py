"""Meshes and the values on them: GIFTI, FreeSurfer's formats and the cortical part of CIFTI."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.cifti2 import BrainModelAxis, LabelAxis, SeriesAxis
from nibabel.gifti import GiftiDataArray, GiftiImage, GiftiMetaData
from numpy.typing import NDArray

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import atomic
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Layout, Surface
from boldwarp.io.images.damage import reading
from boldwarp.io.images.times import Header
from boldwarp.meshes import as_mesh, fsaverage5

TEMPLATE = "fsaverage5"
# The name of a hemisphere whose files do not say which it is.
UNNAMED = "surface"

_STRUCTURES = {"left": "CortexLeft", "right": "CortexRight"}
_SIDE_WORDS = {"left": {"l", "lh", "left"}, "right": {"r", "rh", "right"}}
_BACKGROUND = re.compile(r"\?\?\?|([lr]h?)?unknown|background.*|.*medialwall")
_MORPHOMETRY = (".area", ".curv", ".sulc", ".thickness", ".volume")

Paths = Sequence[str | Path]


@dataclass(frozen=True)
class SurfaceData:
    """Values (n_vertices, n_frames), left hemisphere first, and what their header says of time."""

    values: Floats
    hemispheres: dict[str, int]
    source: str
    header: Header


@dataclass(frozen=True)
class _Hemisphere:
    """What one file holds for one hemisphere: values on it, or its vertices and faces.

    `off_cortex` names the regions of a CIFTI atlas that lie in its voxels.
    """

    side: str
    values: NDArray[Any]
    faces: Any = None
    label_names: dict[int, str] = field(default_factory=dict)
    header: Header = field(default_factory=Header)
    off_cortex: Sequence[str] = ()


def is_surface(path: str | Path) -> bool:
    """Tell whether `path` holds values on a mesh rather than on voxels."""
    name = Path(path).name.lower()
    if name.endswith((".gii", ".gii.gz", ".annot", *_MORPHOMETRY)):
        return True
    with reading(path):
        image: Any = nibabel.load(path)
    is_column = isinstance(image, nibabel.MGHImage) and image.shape[1:3] == (1, 1)
    return is_column or isinstance(image, nibabel.Cifti2Image)


def read_surface(paths: Paths) -> SurfaceData:
    """Read a series or a map from one file, or one per hemisphere. CIFTI's gaps become NaN."""
    parts = _ordered([part for path in paths for part in _values(path)], paths)
    frames = [part.values.shape[1] for part in parts]
    if len(set(frames)) > 1:
        raise InputError(
            f"{_listed(paths)}: the hemispheres have {frames[0]} and {frames[1]} frames; "
            "give both halves of one run."
        )
    values = np.concatenate([part.values for part in parts], dtype=np.float32)
    sizes = {part.side: len(part.values) for part in parts}
    return SurfaceData(values, sizes, _listed(paths), parts[0].header)


def read_mesh(sources: Paths, data: SurfaceData) -> Surface:
    """Read the mesh that `data` lie on, from GIFTI or FreeSurfer files or the name "fsaverage5"."""
    if [str(source) for source in sources] == [TEMPLATE]:
        meshes = [_Hemisphere(side, *fsaverage5(side)) for side in _STRUCTURES]
    else:
        meshes = _ordered([_mesh(source) for source in sources], sources)
    meshes = _matching(meshes, data.hemispheres, f"the mesh {_listed(sources)}", data.source)
    starts = np.cumsum([0, *(len(mesh.values) for mesh in meshes)])
    return Surface(
        np.concatenate([mesh.values for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]),
        {mesh.side: len(mesh.values) for mesh in meshes},
    )


def read_surface_mask(paths: Paths, geometry: Surface) -> NDArray[np.bool_]:
    """Return which vertices a mask keeps: those that are neither zero nor missing."""
    values = np.concatenate([part.values[:, 0] for part in _on_mesh(paths, geometry)])
    return np.nan_to_num(values) != 0


def read_surface_atlas(paths: Paths, geometry: Surface) -> tuple[Ints, dict[int, str]]:
    """Return each vertex's region number, 0 for none, and the regions' names.

    No region spans the hemispheres: a name that both use becomes "left ..." and "right ...".
    Regions below the cortex are named too, and have no vertex.
    """
    numbers, regions = [], list[tuple[str, str]]()
    for part in (parts := _on_mesh(paths, geometry)):
        keys, positions = np.unique(np.nan_to_num(part.values[:, 0]), return_inverse=True)
        if (keys % 1 != 0).any():
            raise InputError(
                f"{_listed(paths)} holds the value {keys[keys % 1 != 0][0]:g}; an atlas holds "
                "whole numbers, one per region."
            )
        renumbered = np.zeros(len(keys), int)
        for position, key in enumerate(keys.astype(int)):
            name = part.label_names.get(key) or (str(key) if key > 0 else "unknown")
            if not _is_background(name):
                regions.append((part.side, name))
                renumbered[position] = len(regions)
        numbers.append(renumbered[positions])
    uses = Counter(name for _, name in regions)
    names = [name if uses[name] == 1 else f"{side} {name}" for side, name in regions]
    names += [name for name in parts[0].off_cortex if name not in uses]
    return np.concatenate(numbers), dict(enumerate(names, 1))


def _is_background(name: str) -> bool:
    return bool(_BACKGROUND.fullmatch(re.sub(r"[ ._-]", "", name.lower())))


def write_surface(
    values: Floats, layout: Layout, stem: Path, time_step: float | None = None
) -> list[Path]:
    """Write `values`, (n_sites,) or (k, n_sites), as GIFTI per hemisphere, NaN off the sites."""
    geometry = layout.geometry
    assert isinstance(geometry, Surface)
    full = np.full((len(np.atleast_2d(values)), len(geometry.vertices)), np.nan, np.float32)
    full[:, layout.sites["vertex"].to_numpy()] = values
    halves = np.split(full, np.cumsum(list(geometry.hemispheres.values()))[:-1], axis=1)
    intent = "time series" if time_step else "none"
    timing = {}
    if time_step:
        timing = {"TimeStep": f"{time_step:g}", "TimeStart": f"{layout.time[0]:g}"}
        timing |= {"TimeUnit": "sec"} if layout.time_unit == "s" else {}
    paths = []
    for side, half in zip(geometry.hemispheres, halves, strict=True):
        known = side in _STRUCTURES
        meta = GiftiMetaData({"AnatomicalStructurePrimary": _STRUCTURES[side]} if known else {})
        arrays = [GiftiDataArray(row, intent, meta=timing) for row in half]
        entity = f"_hemi-{side[0].upper()}" if known else ""
        paths.append(stem.with_name(f"{stem.name}{entity}.func.gii"))
        with atomic(paths[-1]) as scratch:
            GiftiImage(darrays=arrays, meta=meta).to_filename(scratch)
    return paths


def _values(path: str | Path) -> list[_Hemisphere]:
    with reading(path):
        if Path(path).suffix in _MORPHOMETRY:
            return [_Hemisphere(_side(path), nibabel.freesurfer.read_morph_data(path)[:, None])]
        if Path(path).suffix == ".annot":
            labels, _, names = nibabel.freesurfer.read_annot(path)
            named = {key: name.decode() for key, name in enumerate(names)}
            return [_Hemisphere(_side(path), labels[:, None], label_names=named)]
        image: Any = nibabel.load(path)
        if isinstance(image, nibabel.Cifti2Image):
            return _cifti(image, path)
        if isinstance(image, GiftiImage):
            return [_gifti(image, path)]
        if not is_surface(path):
            shape = " x ".join(map(str, image.shape))
            raise InputError(f"{path} is a volume ({shape}); give values on the surface.")
        values = np.asarray(image.dataobj).reshape(image.shape[0], -1)
        return [_Hemisphere(_side(path), values, header=Header(float(image.header["tr"]), "msec"))]


def _gifti(image: GiftiImage, path: str | Path) -> _Hemisphere:
    if not image.darrays or image.get_arrays_from_intent("triangle"):
        raise InputError(f"{path} holds no values on vertices; if it is a mesh, give it as `mesh`.")
    values = np.column_stack([array.data for array in image.darrays])
    if image.darrays[0].data.ndim > 1:  # one array, which some programs write with time first
        values = max(values, values.T, key=lambda own: (_is_sphere(len(own)), len(own)))
    # GIFTI gives no unit: FreeSurfer writes milliseconds, and other programs seconds.
    meta = dict(image.meta) | dict(image.darrays[0].meta)
    step, start = (float(meta.get(key) or 0) for key in ("TimeStep", "TimeStart"))
    header = Header(step, meta.get("TimeUnit", "unknown"), start)
    names = image.labeltable.get_labels_as_dict()
    return _Hemisphere(_side(path, image), values, label_names=names, header=header)


def _is_sphere(n_vertices: int) -> bool:
    """Templates divide each edge of an icosahedron into k parts, which gives 10k² + 2 vertices."""
    return n_vertices >= 642 and math.sqrt((n_vertices - 2) / 10).is_integer()


def _cifti(image: nibabel.Cifti2Image, path: str | Path) -> list[_Hemisphere]:
    frames, places = image.header.get_axis(0), image.header.get_axis(1)
    sizes = places.nvertices if isinstance(places, BrainModelAxis) else {}
    structures = {side: f"CIFTI_STRUCTURE_CORTEX_{side.upper()}" for side in _STRUCTURES}
    if not sizes.keys() & structures.values():
        raise InputError(f"{path} has no cortical vertices; give a dtseries, dscalar or dlabel.")
    names, header = {}, Header()
    if isinstance(frames, LabelAxis):
        names = {key: name for key, (name, _) in frames.label[0].items()}
    if isinstance(frames, SeriesAxis) and frames.unit == "SECOND":
        header = Header(frames.step, "sec", frames.start)
    stored, parts = image.get_fdata(dtype=np.float32), []
    keys = np.unique(stored[0, places.volume_mask]).tolist() if names else []
    below = [names[key] for key in keys if key and key in names and not _is_background(names[key])]
    for side, structure in structures.items():
        if structure in sizes:
            here = places.name == structure
            values = np.full((sizes[structure], len(stored)), np.nan, np.float32)
            values[places.vertex[here]] = stored[:, here].T
            parts.append(_Hemisphere(side, values, None, names, header, below))
    return parts


def _mesh(path: str | Path) -> _Hemisphere:
    with reading(path):
        if not str(path).lower().endswith((".gii", ".gii.gz")):
            vertices, faces = nibabel.freesurfer.read_geometry(path)
            return _Hemisphere(_side(path), *as_mesh(vertices, faces, str(path)))
        image = GiftiImage.from_filename(path)
    vertices, faces = image.agg_data(("pointset", "triangle"))
    if not len(vertices) or not len(faces):
        raise InputError(f"{path} holds no triangles; give a mesh, such as a .surf.gii file.")
    return _Hemisphere(_side(path, image), *as_mesh(vertices, faces, str(path)))


def _side(path: str | Path, image: GiftiImage | None = None) -> str:
    """The hemisphere that a file's metadata name, or failing that its own name."""
    metas = [image.meta, *(array.meta for array in image.darrays)] if image else []
    stated = {meta.get("AnatomicalStructurePrimary") for meta in metas}
    name = Path(path).name.lower()
    words = set(re.findall(r"hemi-([lr])", name) or re.split(r"[._ -]", name))
    sides = [side for side, structure in _STRUCTURES.items() if structure in stated]
    sides = sides or [side for side, spellings in _SIDE_WORDS.items() if words & spellings]
    return sides[0] if len(sides) == 1 else UNNAMED


def _ordered(parts: list[_Hemisphere], paths: Paths) -> list[_Hemisphere]:
    """Left before right. Two files that do not say which they are, are taken in that order."""
    sides = [part.side for part in parts]
    if sides == [UNNAMED, UNNAMED]:
        return [replace(part, side=side) for part, side in zip(parts, _STRUCTURES, strict=True)]
    if len(parts) > 1 and sorted(sides) != list(_STRUCTURES):
        raise InputError(
            f"{_listed(paths)} hold the hemispheres {', '.join(sides)}; give one, or one left "
            "and one right (hemi-L and hemi-R, or lh and rh, in the files' names)."
        )
    return sorted(parts, key=lambda part: part.side)


def _on_mesh(paths: Paths, geometry: Surface) -> list[_Hemisphere]:
    parts = _ordered([part for path in paths for part in _values(path)], paths)
    return _matching(parts, geometry.hemispheres, _listed(paths), "the data")


def _matching(
    parts: list[_Hemisphere], wanted: dict[str, int], offer: str, target: str
) -> list[_Hemisphere]:
    """The parts that cover the `wanted` hemispheres, vertex for vertex."""
    sizes = {part.side: len(part.values) for part in parts}
    if wanted.items() <= sizes.items():
        return [part for part in parts if part.side in wanted]
    if UNNAMED in sizes | wanted and sum(sizes.values()) == sum(wanted.values()):
        if UNNAMED in wanted:
            return parts
        if len(wanted) == 1:
            return [replace(parts[0], side=next(iter(wanted)))]
    fix = "they must match"
    if wanted.get(UNNAMED) in sizes.values():
        fix = "say which hemisphere it is, with hemi-L or hemi-R (or lh or rh) in the file's name"
    raise InputError(f"{target} has {_sizes(wanted)}, but {offer} has {_sizes(sizes)}; {fix}.")


def _sizes(hemispheres: dict[str, int]) -> str:
    return " and ".join(f"{size:,} {side}" for side, size in hemispheres.items()) + " vertices"


def _listed(paths: Paths) -> str:
    return " and ".join(map(str, paths))
