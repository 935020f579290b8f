"""What boldwarp wrote into an output folder, and from what: one JSON file for each step."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import write_text
from boldwarp.study.location import RECORDS
from boldwarp.study.task import Record

STEPS = Path(RECORDS, "steps")


def digest(path: str | Path) -> str:
    """Return the SHA-256 of a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Records:
    """The records of one output folder. A step is known by its main file, `output`."""

    folder: Path

    def path(self, output: str) -> Path:
        """Where the step's record is."""
        return self.folder / STEPS / f"{output}.json"

    def read(self, output: str) -> Record:
        """Return the step's record, which is empty if it never started."""
        path = self.path(output)
        record = Record(**json.loads(path.read_bytes())) if path.exists() else Record()
        for name in map(Path, (*record.files, record.log or "")):
            if name.is_absolute() or ".." in name.parts:
                raise InputError(f"{path} names {name}, which is outside; delete this record.")
        return record

    def write(self, output: str, record: Record) -> None:
        """Replace the step's record."""
        write_text(self.path(output), json.dumps(asdict(record), indent=1))

    def all(self) -> dict[str, Record]:
        """Return every record, also those of steps that have left the study."""
        paths = (path for path in (self.folder / STEPS).rglob("[!.]*.json") if path.is_file())
        outputs = (str(path.relative_to(self.folder / STEPS))[: -len(".json")] for path in paths)
        return {output: self.read(output) for output in outputs}

    def is_current(self, output: str, key: str) -> bool:
        """Tell whether the step was done as `key` asks, and all of its files are still there."""
        record = self.read(output)
        return record.key == key and all((self.folder / name).exists() for name in record.files)

    def edited(self, output: str) -> list[str]:
        """Return the step's files that someone has changed since."""
        files = self.read(output).files
        present = (name for name in files if (self.folder / name).exists())
        return [name for name in present if digest(self.folder / name) != files[name]]

    def withdraw(self, output: str, log: str | None) -> None:
        """Remove the step's files but for edited ones, and note that it is yet to be done."""
        for name in self.read(output).files.keys() - self.edited(output):
            (self.folder / name).unlink(missing_ok=True)
        self.write(output, Record(log=log))

    def publish(self, output: str, stage: Path, record: Record) -> None:
        """Move the files under `stage` to the same places in the folder, where none may be."""
        names = sorted(str(path.relative_to(stage)) for path in stage.rglob("*") if path.is_file())
        for name in names:
            if (self.folder / name).exists() or (self.folder / name).is_symlink():
                raise InputError(not_ours(self.folder / name))
        files = {name: digest(stage / name) for name in names}
        # First without the key: a kill between the moves leaves files that are ours, but not done.
        self.write(output, Record(files=files, log=record.log))
        for name in sorted(names, key=output.__eq__):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(stage / name, self.folder / name)
        self.write(output, Record(record.key, files, record.log, None, record.made_from))


def not_ours(path: Path) -> str:
    """Return the refusal to touch someone else's file."""
    return (
        f"{path} is where results would go, but boldwarp did not write it; "
        "move it, or choose another `output`."
    )
