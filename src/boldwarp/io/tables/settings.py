"""The settings of a dataset that is a table."""

from typing import Literal

from boldwarp._utils.settings import File, Section, setting


class Format(Section):
    """How the file in `curves` or `scans` is written, where that cannot be told from it."""

    separator: Literal["auto", "comma", "semicolon", "tab", "space", "bar"] = setting(
        "The character between fields.", default="auto"
    )
    decimal: Literal["auto", "point", "comma"] = setting("The decimal mark.", default="auto")
    encoding: str = setting("The text encoding, such as cp1252.", default="auto")
    header_line: int | None = setting(
        "The line that names the columns, counting from 1; 0 for a table without one.",
        default=None,
        minimum=0,
    )
    sheet: str | None = setting("The worksheet's name. By default, the first.", default=None)
    dates: str | None = setting('The form of dates, such as "%d/%m/%Y".', default=None)


class TableSettings(Section):
    """How a table of curves is laid out."""

    layout: Literal["auto", "columns", "rows", "long"] = setting(
        "One curve per column, one per row, or long (a row per observation).", default="auto"
    )
    time_column: list[str] | None = setting(
        "The column of times, several that make one timestamp (largest first), or none.",
        default=["auto"],
    )
    value_column: list[str] | None = setting(
        "The columns that hold the curves' values; first..last stands for a run of them. By "
        "default, every numeric column that has no other role.",
        default=None,
    )
    times: list[float] | None = setting(
        "With a curve per row, the time of each column of values, if its name does not give it.",
        default=None,
    )
    missing: list[str] | None = setting(
        "Codes that mark a gap, such as -999, or none. With auto, a value that looks like such a "
        "code stops the study.",
        default=["auto"],
    )
    site_column: list[str] | None = setting(
        "The columns that name a curve's site, in a long table or one with a curve per row.",
        default=None,
    )
    sample_column: list[str] | None = setting(
        "The columns that name a curve's sample, in a long table or one with a curve per row.",
        default=None,
    )
    sites: File | None = setting(
        "A table with a row per site, joined by name, that gives coordinates and regions.",
        default=None,
    )
    sites_by_position: bool = setting(
        "Pair the rows of `sites` with the curves in order, for a table that has no names.",
        default=False,
    )
    region_column: str | None = setting(
        "The column that gives each site's region, or none. With auto, one called region, "
        "network or community.",
        default="auto",
    )
    format: Format = setting(
        "How the file in `curves` or `scans` is written, where that cannot be told from it.",
        default=Format(),
    )
    table_format: Format = setting(
        "How the tables that a sample sheet lists are written.", default=Format()
    )
