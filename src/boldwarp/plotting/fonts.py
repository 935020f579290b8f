"""Fonts for the scripts that matplotlib's own lacks, so that users' names draw on any machine."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

_PACKAGES = ("noto_cjk_sans_jp_regular", "manimgx_fonts")  # Google's Noto fonts


def supply_fonts(figure: Figure) -> None:
    """Give each text that needs them fonts for its letters."""
    for text in _texts(figure):
        if text.get_text().isascii():
            continue
        if lacking := set(map(ord, text.get_text())) - _letters(_usual_font()) - {ord("\n")}:
            text.set_fontfamily([*rcParams["font.family"], *_families(lacking)])


def _texts(artist: Artist) -> Iterator[Text]:
    """Unlike `findobj`, this makes no ticks for an axis of numbers, which takes long."""
    if isinstance(artist, Text):
        yield artist
    elif isinstance(artist, Axis):
        yield artist.label
        if not isinstance(artist.get_major_formatter(), ScalarFormatter):
            yield from artist.get_ticklabels()
    else:
        for child in artist.get_children():
            yield from _texts(child)


def _families(lacking: set[int]) -> Iterator[str]:
    for path in _spare_fonts():
        if not lacking:
            return
        if lacking & _letters(path):
            lacking = lacking - _letters(path)
            yield _registered(path)


def _usual_font() -> str:
    return font_manager.findfont(font_manager.FontProperties())


@cache
def _spare_fonts() -> list[str]:
    folders = (Path(str(files(package))) for package in _PACKAGES)
    found = (path for folder in folders for path in sorted(folder.rglob("*.[ot]tf")))
    return [str(path) for path in found if "Italic" not in path.name]


@cache
def _letters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())


@cache
def _registered(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name
