"""Where the workflow's files are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries the workflow inside the package; an editable install uses the checkout's.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parents[1]

DEMO = PIPELINE / "config" / "config.yaml"

# In the output folder. A copy of the results must take the records along, so they are not hidden.
RECORDS = "_records"
EARLIER = "_earlier"
SCRATCH = Path(".snakemake", "boldwarp")
