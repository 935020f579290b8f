# For `--sdm conda`. boldwarp's own code comes from the installation that started the run.
channels: [conda-forge]
dependencies:
  - python=3.11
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
  - pyarrow
  - pyyaml
  - scikit-learn
  - scipy
  - seaborn-base
  - threadpoolctl
  - tqdm
  - webencodings
  - xarray
  - pip
  - pip: [chardetng-py>=0.3.5, clevercsv>=0.8, manimgx-fonts==2026.9.26.post1, noto-cjk-sans-jp-regular==0.0.1]
