import json

import nibabel
import numpy as np
import pytest

from boldwarp._utils.errors import InputError
from boldwarp.io.images import volumes
from boldwarp.io.images.volumes import write_volume


def voxels(dataset):
    return tuple(dataset.sites[axis].to_numpy() for axis in "ijk")


def test_curves_are_the_masked_voxels_in_blocks_of_any_size(bench, monkeypatch):
    data, mask = bench.noise(), bench.rng.random(bench.shape) < 0.4
    monkeypatch.setattr(volumes, "BLOCK_VALUES", 7 * mask.size)
    dataset = bench.raw(bold=bench.image("a.nii.gz", data), mask=bench.image("m.nii", mask * 1.0))
    np.testing.assert_array_equal(dataset.curves[0], data[mask])
    np.testing.assert_array_equal(dataset.coords, 2 * np.argwhere(mask) + [-4, -6, -2])


def test_without_a_mask_the_dim_background_is_left_out(bench):
    data = bench.noise()
    data[0] = np.abs(data[0] - 1000)
    assert len(bench.raw(bold=bench.image("a.nii", data)).sites) == data[1:, :, :, 0].size


def test_without_a_mask_centred_data_keep_every_voxel_that_varies(bench):
    data = (bench.noise() - 1000) * np.geomspace(1, 1000, 5)[:, None, None, None]
    data[0, 0, 0] = 0
    assert len(bench.raw(bold=bench.image("a.nii", data)).sites) == data[..., 0].size - 1


def test_maps_go_back_to_the_voxels_and_affine_that_they_came_from(bench):
    data, mask = bench.noise(), bench.rng.random(bench.shape) < 0.4
    affine = np.array([[0, -3, 0, 9], [2, 0, 0, -5], [0, 0, 4, 1], [0, 0, 0, 1.0]])
    dataset = bench.raw(bold=bench.image("a.nii", data * mask[..., None], affine))
    (path,) = write_volume(dataset.curves[0].T, dataset, bench.folder / "out", 2.0)
    image = nibabel.load(path)
    np.testing.assert_array_equal(image.get_fdata(), data * mask[..., None])
    np.testing.assert_array_equal(image.affine, affine)
    assert (image.header.get_zooms()[3], image.header.get_xyzt_units()) == (2, ("mm", "sec"))


@pytest.mark.parametrize(
    ("header", "sidecar", "tr", "expected"),
    [
        ((0.72, "sec"), None, None, [0, 0.72]),
        ((2500, "msec"), None, None, [0, 2.5]),
        ((2000, "sec"), None, None, "2000 seconds, which is not plausible; set `tr:`"),
        ((1, "unknown"), None, None, "1 with no unit; set `tr:`"),
        ((0, "sec"), None, None, "no TR; set `tr:`"),
        ((2000, "sec"), None, 2, [0, 2]),
        ((1, "sec"), {"RepetitionTime": 3}, None, [0, 3]),
        ((1, "sec"), {"RepetitionTime": 3000}, None, "sidecar gives a TR of 3000"),
        ((1, "sec"), {"RepetitionTime": "fast"}, None, "not a number"),
        ((1, "sec"), {"RepetitionTime": 3}, 1.5, [0, 1.5]),
        ((1, "unknown"), {"RepetitionTime": 2, "StartTime": 1}, None, [1, 3]),
        ((1, "sec"), {"VolumeTiming": [n * n for n in range(20)]}, None, [0, 1]),
    ],
)
def test_the_time_axis(bench, header, sidecar, tr, expected):
    bold = bench.image("a.nii.gz", bench.noise(), None, *header)
    if sidecar:
        bench.text("a.json", json.dumps(sidecar))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            bench.read(bold=bold, tr=tr)
    else:
        assert bench.read(bold=bold, tr=tr).time[:2].tolist() == expected


def test_an_atlas_names_regions_and_a_lost_one_shifts_nothing(bench):
    fine = bench.affine @ np.diag([0.5, 0.5, 0.5, 1])
    labels = np.zeros((10, 12, 6), np.int16)
    labels[:4], labels[5, 5, 3], labels[6:] = 3, 7, 12
    data = bench.noise()
    bench.text("atlas.tsv", "index\tname\n12\tright\n3\tleft\n7\tspeck\n")
    settings = {
        "bold": bench.image("a.nii", data),
        "atlas": bench.image("atlas.nii.gz", labels, fine),
    }
    dataset = bench.raw(**settings)
    assert dataset.sites.groupby("region")["i"].agg(set).to_dict() == {
        "left": {0, 1},
        "right": {3, 4},
    }
    np.testing.assert_array_equal(dataset.curves[0], data[voxels(dataset)])
    assert dataset.exclusions["name"].tolist() == ["region speck"]
    assert "'speck'" in "\n".join(bench.check(**settings)[1])
    assert list(bench.raw(**settings, regions="Right").regions) == ["right"]


def test_a_mask_on_a_flipped_grid_selects_the_same_places(bench):
    mask = np.zeros(bench.shape)
    mask[0] = 1
    flipped = bench.affine @ np.array([[-1, 0, 0, 4], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    settings = {
        "bold": bench.image("a.nii", bench.noise()),
        "mask": bench.image("m.nii", mask, flipped),
    }
    assert set(bench.raw(**settings).sites["i"]) == {4}


def test_spheres_are_in_millimetres_and_share_no_voxel(bench):
    rows = "A,0,0,0,\nB,3,0,0,1\nfar,90,0,0,3\nTotal,93,0,0,4\n"
    table = bench.text("s.csv", "name,x,y,z,radius\n" + rows)
    dataset = bench.raw(bold=bench.image("a.nii", bench.noise()), spheres=table, radius=2)
    places = {name: set(map(tuple, dataset.coords[rows])) for name, rows in dataset.regions.items()}
    assert places == {
        "A": {(0, 0, 0), (-2, 0, 0), (0, 2, 0), (0, -2, 0), (0, 0, 2), (0, 0, -2)},
        "B": {(2, 0, 0), (4, 0, 0)},
    }
    assert dataset.exclusions["name"].tolist() == ["region far"]


def test_smoothing_has_the_width_that_was_asked_for(bench):
    data = np.zeros((21, 21, 21, 3), np.float32)
    data[10, 10, 10] = [1, 2, 3]
    dataset = bench.raw(
        bold=bench.image("a.nii", data), fwhm=8, mask=bench.image("m.nii", np.ones(data.shape[:3]))
    )
    along = dataset.curves[
        0, ((dataset.sites["j"] == 10) & (dataset.sites["k"] == 10)).to_numpy(), 0
    ]
    peak = along.argmax()
    assert along[peak + 2] / along[peak] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("truncated", "a.nii.gz is cut short"),
        ("not an image", "a.nii.gz is cut short, damaged or not an image"),
        ("3-D", "5 x 6 x 3 image, not a series"),
        ("empty mask", "m.nii is empty"),
        ("distant mask", "are they in one space"),
        ("4-D mask", "m.nii has several volumes"),
        ("fractional atlas", "holds the value 0.5"),
    ],
)
def test_a_faulty_image_stops_both_the_check_and_the_read(bench, fault, message):
    data = bench.noise()
    path = bench.folder / bench.image("a.nii.gz", data[..., 0] if fault == "3-D" else data)
    if fault in ("truncated", "not an image"):
        path.write_bytes(path.read_bytes()[:3000] if fault == "truncated" else b"hello")
    mask = {"empty mask": 0 * data[..., 0], "4-D mask": data}.get(fault, np.full(bench.shape, 0.5))
    affine = bench.affine + (fault == "distant mask") * 500 * np.eye(4, k=3)
    settings = {
        "bold": path.name,
        "atlas" if "atlas" in fault else "mask": bench.image("m.nii", mask, affine),
    }
    with pytest.raises(InputError, match=message) as error:
        bench.read(**settings)
    assert bench.check(**settings)[0] == [f"datasets.d: {error.value}"]


def test_damage_in_the_middle_of_a_file_is_noticed(bench):
    path = bench.folder / bench.image("a.nii.gz", bench.noise(200))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        bench.read(bold=path.name)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image, nibabel.Nifti1Pair])
def test_scaled_big_endian_integers(bench, kind):
    data = bench.noise()
    image = kind(data, bench.affine, kind.header_class(endianness=">"))
    image.set_data_dtype(np.int16)
    image.to_filename(path := bench.folder / f"a{kind.valid_exts[0]}")
    curves = bench.raw(bold=path.name, tr=2).curves
    np.testing.assert_allclose(curves[0], data.reshape(-1, 20), atol=0.01)


@pytest.mark.parametrize(
    ("file", "tr"),
    [
        ("nibabel/example4d+orig.HEAD", 3),
        ("nibabel/functional.nii", 2),
        ("nitime/fmri1.nii.gz", 1.35),
    ],
)
def test_real_formats(bench, shared_data, file, tr):
    dataset = bench.raw(bold=str(path := shared_data / "formats" / file))
    expected = nibabel.load(path).get_fdata()[voxels(dataset)]
    np.testing.assert_allclose(dataset.curves[0], expected, rtol=1e-6)
    assert dataset.time[1] == pytest.approx(tr)


@pytest.mark.parametrize("file", ["example4d.nii.gz", "example_nifti2.nii.gz"])
def test_real_headers_with_a_tr_of_2000_seconds(bench, shared_data, file):
    bold = str(path := shared_data / "formats" / "nibabel" / file)
    with pytest.raises(InputError, match="2000 seconds"):
        bench.raw(bold=bold)
    dataset = bench.raw(bold=bold, tr=2)
    np.testing.assert_allclose(dataset.curves[0], nibabel.load(path).get_fdata()[voxels(dataset)])


def test_real_block_design_keeps_its_voxels_with_signal(bench, shared_data):
    bold = str(shared_data / "audiovisual_block" / "filtered_func_data.nii.gz")
    assert bench.read(bold=bold, tr=3).curves.shape == (1, 22_468, 64)


def test_a_series_on_two_hemispheres(bench):
    values = bench.rng.normal(100, 1, (2, 5, 10_242)).astype(np.float32)
    values[1, :, :10] = 0
    for side, frames in zip("LR", values, strict=True):
        stem = bench.text(f"sub-1/func/sub-1_task-a_hemi-{side}_space-fsaverage5_bold.func.gii", "")
        arrays = [nibabel.gifti.GiftiDataArray(frame) for frame in frames]
        nibabel.GiftiImage(darrays=arrays).to_filename(bench.folder / stem)
    bench.text("task-a_bold.json", '{"RepetitionTime": 1.5}')
    dataset = bench.raw(bids=".")
    np.testing.assert_array_equal(dataset.curves[0], np.hstack([values[0], values[1, :, 10:]]).T)
    assert (list(dataset.regions), dataset.time[1]) == (["left", "right"], 1.5)


def test_a_sheet_of_surface_maps_needs_no_tr_and_is_left_as_it_is(bench):
    maps = bench.rng.normal(2.5, 0.2, (3, 10_242)).astype(np.float32)
    for i, values in enumerate(maps):
        image = nibabel.GiftiImage(darrays=[nibabel.gifti.GiftiDataArray(values)])
        image.to_filename(bench.folder / f"lh.{i}.gii")
    sheet = bench.text("s.csv", "file\nlh.0.gii\nlh.1.gii\nlh.2.gii\n")
    np.testing.assert_array_equal(bench.read(scans=sheet).curves[..., 0], maps)


@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("nibabel/task.func.gii", (602, 10)),
        ("cifti/Conte69.MyelinAndCorrThickness.32k_fs_LR.dtseries.nii", (60_951, 2)),
    ],
)
def test_real_surface_formats_load_without_their_mesh(bench, shared_data, file, shape):
    dataset = bench.raw(bold=str(shared_data / "formats" / file), tr=1)
    assert dataset.curves.shape[1:] == shape
    assert dataset.coords is None
