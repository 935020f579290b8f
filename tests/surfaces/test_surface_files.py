import nibabel
import numpy as np
import pandas as pd
import pytest
from nibabel.gifti import GiftiDataArray, GiftiImage

from boldwarp import InputError
from boldwarp.data.dataset import Layout
from boldwarp.io.images import surfaces
from boldwarp.meshes import fsaverage5, surface_sites

N = 10242


def save_mgh(path, values):
    nibabel.MGHImage(np.float32(values).reshape(len(values), 1, 1, -1), np.eye(4)).to_filename(path)
    return path


@pytest.fixture
def both(tmp_path):
    """A series whose value tells the hemisphere, listed right first."""
    paths = [save_mgh(tmp_path / f"{h}h.run.mgz", np.full((N, 3), ord(h))) for h in "rl"]
    data = surfaces.read_surface(paths)
    return data, surfaces.read_mesh(["fsaverage5"], data)


def test_hemispheres_are_told_by_name_not_by_order(both):
    data, mesh = both
    assert data.hemispheres == mesh.hemispheres == {"left": N, "right": N}
    assert data.values[[0, N], 0].tolist() == [ord("l"), ord("r")]
    assert mesh.vertices[mesh.faces[0], 0].max() < 0 < mesh.vertices[mesh.faces[-1], 0].min()


def test_written_maps_read_back_with_nan_off_the_sites(both, tmp_path):
    mesh, kept = both[1], np.array([5, N + 7])
    layout = Layout(
        time=np.zeros(1), sites=surface_sites(mesh, kept), samples=pd.DataFrame(), geometry=mesh
    )
    paths = surfaces.write_surface(np.array([[1.0, 2.0], [3.0, 4.0]]), layout, tmp_path / "a.b")
    assert [path.name for path in paths] == ["a.b_hemi-L.func.gii", "a.b_hemi-R.func.gii"]
    assert layout.sites["site"].tolist() == ["left 5", "right 7"]
    anonymous = [path.rename(tmp_path / f"{k}.gii") for k, path in enumerate(paths)]
    values = surfaces.read_surface(anonymous[::-1]).values
    assert values[kept].tolist() == [[1, 3], [2, 4]]
    assert np.isfinite(values).sum() == 4


def test_freesurfer_and_gifti_meshes_agree(tmp_path):
    vertices, faces = fsaverage5()
    nibabel.freesurfer.write_geometry(tmp_path / "lh.pial", vertices, faces)
    arrays = [GiftiDataArray(np.float32(vertices), "pointset")]
    arrays.append(GiftiDataArray(np.int32(faces), "triangle"))
    GiftiImage(darrays=arrays).to_filename(tmp_path / "mesh.surf.gii")
    nibabel.freesurfer.write_morph_data(tmp_path / "lh.thickness", np.arange(N))
    data = surfaces.read_surface([tmp_path / "lh.thickness"])
    np.testing.assert_array_equal(data.values[:, 0], np.arange(N))
    for name in ("lh.pial", "mesh.surf.gii"):
        mesh = surfaces.read_mesh([tmp_path / name], data)
        np.testing.assert_array_equal(mesh.vertices, vertices)
        np.testing.assert_array_equal(mesh.faces, faces)
    with pytest.raises(InputError, match="give it as `mesh`"):
        surfaces.read_surface([tmp_path / "mesh.surf.gii"])


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [("lh.x.mgh", 642, "642 left.*10,242 left"), ("x.mgh", N, "which hemisphere")],
)
def test_data_that_do_not_fit_the_mesh(tmp_path, name, size, message):
    data = surfaces.read_surface([save_mgh(tmp_path / name, np.ones((size, 2)))])
    with pytest.raises(InputError, match=message):
        surfaces.read_mesh(["fsaverage5"], data)


def test_a_truncated_file_is_named(tmp_path):
    path = save_mgh(tmp_path / "lh.x.mgz", np.random.default_rng(0).random((N, 4)))
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match=r"lh\.x\.mgz is cut short"):
        surfaces.read_surface([path])


def test_an_annotation_names_regions_per_hemisphere(both, tmp_path):
    colours = np.array([[25, 5, 25, 0], [1, 2, 3, 0], [4, 5, 6, 0]])
    for side, names in (("lh", ["unknown", "V1", "Broca"]), ("rh", ["Medial_wall", "V1", "FFA"])):
        nibabel.freesurfer.write_annot(tmp_path / f"{side}.annot", np.arange(N) % 3, colours, names)
    paths = sorted(tmp_path.glob("*.annot"))
    labels, names = surfaces.read_surface_atlas(paths, both[1])
    assert list(names.values()) == ["left V1", "Broca", "right V1", "FFA"]
    assert labels[[0, 1, 2, N, N + 1, N + 2]].tolist() == [0, 1, 2, 0, 3, 4]
    np.testing.assert_array_equal(surfaces.read_surface_mask(paths, both[1]), labels > 0)


def test_cifti_values_land_on_their_vertices(shared_data):
    path = shared_data / "formats/cifti/Conte69.MyelinAndCorrThickness.32k_fs_LR.dtseries.nii"
    data, image = surfaces.read_surface([path]), nibabel.load(path)
    assert (data.hemispheres, data.header.step) == ({"left": 32492, "right": 32492}, 1.0)
    assert np.isfinite(data.values[:, 0]).sum() == image.shape[1]
    last = image.header.get_axis(1).vertex[-1]
    np.testing.assert_array_equal(data.values[32492 + last], image.dataobj[:, -1])


def test_real_files_are_told_apart(shared_data):
    folder = shared_data / "formats" / "nibabel"
    assert surfaces.read_surface([folder / "task.func.gii"]).values.shape == (642, 10)
    assert not surfaces.is_surface(folder / "test.mgz")
    assert not surfaces.is_surface(folder / "functional.nii")
    with pytest.raises(InputError, match="no cortical vertices"):
        surfaces.read_surface([folder / "row_major.dconn.nii"])
