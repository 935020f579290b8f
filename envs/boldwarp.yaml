# For `--sdm conda`. boldwarp's own code comes from the installation that started the run.
channels: [conda-forge]
dependencies:
  - python=3.11
  - charset-normalizer
  - h5netcdf
  - h5py
  - jinja2
  - lazy-loader
  - matplotlib-base
  - nibabel
  - nilearn
  - numba
  - numpy
  - openpyxl
  - pandas
  - pyyaml
  - scikit-learn
  - scipy
  - tqdm
  - xarray
  - pip
  - pip: [clevercsv>=0.8, manimgx-fonts, noto-cjk-sans-jp-regular]
