import tracemalloc

import nibabel as nib
import numpy as np
import pytest
from sklearn.base import clone

import boldwarp as bw
from boldwarp.fpca import frames


def volumes(shape, seed=0):
    noise = np.random.default_rng(seed).normal(size=shape)
    for axis in range(1, len(shape)):
        noise = noise.cumsum(axis=axis)
    return noise


def brute_force_basis(data, model):
    centred, vectors = data - data.mean(axis=0), []
    for axis in range(1, data.ndim):
        unfolded = np.moveaxis(centred, axis, 0).reshape(data.shape[axis], -1)
        left = np.linalg.svd(unfolded, full_matrices=False)[0].T
        vectors.append([row * np.sign(row[np.abs(row).argmax()]) for row in left])
    basis = np.ones((model.n_components_, 1))
    for axis, chosen in zip(vectors, model.indices_.T, strict=True):
        basis = np.array([np.kron(row, axis[i]) for row, i in zip(basis, chosen, strict=True)])
    return basis


@pytest.mark.parametrize("block", [1, 900, 1 << 20])
@pytest.mark.parametrize("shape", [(23, 5, 6, 7), (23, 9, 8)])
def test_matches_the_explicit_basis_whatever_the_block_size(shape, block, monkeypatch):
    monkeypatch.setattr(frames, "BLOCK_VALUES", block)
    data, model = volumes(shape), bw.SeparableFPCA(3)
    scores, basis = model.fit_transform(data), brute_force_basis(data, model)
    expected = (data - data.mean(axis=0)).reshape(23, -1) @ basis.T
    np.testing.assert_allclose(scores, expected, atol=1e-10)
    np.testing.assert_allclose(model.components_.reshape(basis.shape), basis, atol=1e-10)
    np.testing.assert_allclose(clone(model).fit(data).transform(data[:2]), scores[:2], atol=1e-10)


def test_eigenvalues_are_the_variances_of_separable_data():
    model = bw.SeparableFPCA(2).fit(volumes((6000, 4, 5, 6)))
    np.testing.assert_allclose(model.eigenvalues_, model.explained_variance_, rtol=0.08)


def test_all_components_give_the_images_back_and_products_keep_the_largest():
    data = volumes((30, 3, 4, 1))
    model = bw.SeparableFPCA((4, 4, 4)).fit(data)
    np.testing.assert_allclose(model.inverse_transform(model.transform(data)), data, atol=1e-10)
    top = bw.SeparableFPCA(4, n_products=5).fit(data)
    np.testing.assert_allclose(top.eigenvalues_, np.sort(model.eigenvalues_)[::-1][:5])


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_a_baseline_costs_no_accuracy(dtype):
    data = (10_000 + volumes((60, 10, 11, 12))).astype(dtype)
    exact = bw.SeparableFPCA(3).fit_transform(data.astype(float) - 10_000)
    assert np.abs(bw.SeparableFPCA(3).fit_transform(data) - exact).max() < 1e-5 * exact.std()


def test_every_form_of_a_masked_scan_gives_the_same_scores(tmp_path):
    data = volumes((20, 6, 7, 8))
    mask = np.random.default_rng(1).random(data.shape[1:]) < 0.7
    expected = bw.SeparableFPCA(2).fit_transform(data * mask)
    data[:, ~mask] = np.nan
    path = tmp_path / "scan.nii.gz"
    nib.save(nib.Nifti1Image(np.moveaxis(data, 0, -1), np.eye(4)), path)
    masked = bw.SeparableFPCA(2, mask=nib.Nifti1Image(mask.astype(np.uint8), np.eye(4)))
    for source in (data, data[:, mask], path, nib.load(path), nib.load(path).dataobj):
        np.testing.assert_allclose(masked.fit_transform(source), expected, atol=1e-10)
    np.testing.assert_allclose(bw.SeparableFPCA(2).fit_transform(data), expected, atol=1e-10)


def test_a_file_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "BLOCK_VALUES", 1)
    data = np.random.default_rng(0).random((30, 30, 30, 200), np.float32)
    nib.save(nib.Nifti1Image(data, np.eye(4)), tmp_path / "scan.nii")
    tracemalloc.start()
    bw.SeparableFPCA().fit(tmp_path / "scan.nii")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * data.nbytes


def test_bad_input_is_named():
    data = volumes((10, 4, 4, 4))
    with pytest.raises(bw.InputError, match="do not vary"):
        bw.SeparableFPCA().fit(np.full((10, 4, 4, 4), 0.1))
    with pytest.raises(bw.InputError, match="one for each axis"):
        bw.SeparableFPCA((2, 2)).fit(data)
    with pytest.raises(bw.InputError, match="mask has shape"):
        bw.SeparableFPCA(mask=np.ones((4, 4, 5))).fit(data)
    data[7, 1, 1, 1] = np.inf
    with pytest.raises(bw.InputError, match="Frame 7"):
        bw.SeparableFPCA().fit(data)


def test_missing_frames_and_values_count_for_nothing():
    data = volumes((20, 6, 7, 8)) + 1000
    kept = np.delete(data, [0, 9], axis=0)
    kept[3, 1, 2, 3] = np.delete(kept[:, 1, 2, 3], 3).mean()
    data[[0, 9]] = data[4, 1, 2, 3] = np.nan
    gappy, whole = bw.SeparableFPCA(2).fit(data), bw.SeparableFPCA(2).fit(kept)
    scores = gappy.transform(data)
    assert np.isnan(scores[[0, 9]]).all()
    np.testing.assert_allclose(np.delete(scores, [0, 9], axis=0), whole.transform(kept), atol=1e-8)
    np.testing.assert_allclose(gappy.explained_variance_ratio_, whole.explained_variance_ratio_)
