import re

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table_study(tmp_path):
    """A study of six shifted bumps in tmp_path/bumps.csv."""
    time = np.linspace(0, 10, 41)
    bumps = {f"c{i}": np.exp(-((time - 4 - 0.4 * i) ** 2)) for i in range(6)}
    pd.DataFrame({"time": time, **bumps}).to_csv(tmp_path / "bumps.csv", index=False)
    return {
        "datasets": {"bumps": {"curves": "bumps.csv"}},
        "analyses": {"mine": {"method": "register", "dataset": "bumps"}},
    }


@pytest.fixture
def pending(command):
    """Return how many jobs of each rule `boldwarp run study.yaml` would start."""

    def count(**options):
        done = command("boldwarp", "run", "study.yaml", "--dry-run", **options)
        assert done.returncode == 0, done.stdout + done.stderr
        rules = re.findall(r"^(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE)
        return {rule: rules.count(rule) for rule in rules if rule != "all"}

    return count
