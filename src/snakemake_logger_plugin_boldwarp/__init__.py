"""`--logger boldwarp`: a line for each finished job, in place of Snakemake's lists of files."""

import logging
import re
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase

# Snakemake gives these no event of their own. The workflow itself says why a job failed.
_CHATTER = re.compile(
    r"Building DAG|Select jobs|Execute \d|Using |Assuming |host: |Conda environments: |Complete log"
    r"|Elapsed|Total |Shutting down|Exiting because|At least one job|Removing output"
    r"|WorkflowError:\nAt least one job|RuleException:\nJobFailed|Activating conda"
    r"|Cannot restore "
)


class LogHandler(LogHandlerBase):
    """Shows progress, failures and whatever else needs the user's attention."""

    writes_to_stream, writes_to_file = True, False
    has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.labels: dict[int, str] = {}
        self.finished: list[str] = []
        self.idle = 0

    def emit(self, record: logging.LogRecord) -> None:
        if line := self._line(record):
            print(line, file=sys.stderr, flush=True)

    def _line(self, record: logging.LogRecord) -> str | None:
        about, dry = vars(record), self.common_settings.dryrun
        match about.get("event"):
            case "job_info":
                names = [about["rule_name"], *dict(about["wildcards"]).values()]
                self.labels[about["jobid"]] = " ".join(dict.fromkeys(names))
                return f"rule {names[0]}: {' '.join(names[1:])}" if dry else None
            case "job_finished":
                self.finished.append(self.labels.get(about["job_id"], ""))
            case "progress":
                done, self.finished = [name for name in self.finished if name != "all"], []
                total = about["total"] - self.idle
                return f"[{about['done']}/{total}] {', '.join(done)}" if done else None
            case "job_error":
                label = self.labels.get(about["jobid"], about["rule_name"])
                return f"Error in rule {label}. {about.get('rule_msg') or ''}".strip()
            case "run_info":
                self.idle = about.get("stats", {}).get("all", 0)  # the default target does no work
                return record.getMessage() if dry else None
            case None | "error" if not _CHATTER.match(record.getMessage().lstrip()):
                return record.getMessage()
        return None
