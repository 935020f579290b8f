"""Noisy copies of one shape under known random warps."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp.dataset import Dataset
