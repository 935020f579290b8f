import lapy
import numpy as np
import pytest
from nilearn.datasets import load_fsaverage

from boldwarp import InputError
from boldwarp.meshes import adjacency, as_mesh, eigenfunctions, finite_elements, fsaverage5


def test_matrices_equal_lapys():
    vertices, faces = fsaverage5()
    mass, stiffness = finite_elements(vertices, faces)
    solver = lapy.Solver(lapy.TriaMesh(vertices, faces))
    assert abs(mass - solver.mass).max() < 1e-12
    assert abs(stiffness - solver.stiffness).max() < 1e-10


def test_the_sphere_has_eigenvalues_l_times_l_plus_one():
    vertices, faces = fsaverage5(shape="sphere")
    values = eigenfunctions(vertices / np.linalg.norm(vertices, axis=1)[:, None], faces, 25)[0]
    degree = np.repeat(np.arange(5), 2 * np.arange(5) + 1)
    np.testing.assert_allclose(values, degree * (degree + 1), rtol=3e-3, atol=1e-9)


def test_the_template_is_nilearns():
    mesh = load_fsaverage("fsaverage5")["pial"].parts["right"]
    vertices, faces = fsaverage5("right")
    np.testing.assert_array_equal(vertices, mesh.coordinates)
    np.testing.assert_array_equal(faces, mesh.faces)


def test_the_graph_of_a_closed_mesh_obeys_eulers_formula():
    vertices, faces = fsaverage5()
    assert len(vertices) - adjacency(faces, len(vertices)).sum() / 2 + len(faces) == 2


@pytest.mark.parametrize(
    ("faces", "message"),
    [([[1, 2, 3]], "names vertex 3"), ([[0, 1, -1]], "vertex -1"), ([[0, 1, 2, 0]], r"\(1, 4\)")],
)
def test_bad_faces_are_named(faces, message):
    with pytest.raises(InputError, match=message):
        as_mesh(np.eye(3), faces)
