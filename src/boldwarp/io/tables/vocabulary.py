"""What a column's name suggests about its role. The column's contents have the last word."""

import re
from functools import lru_cache

from boldwarp._utils.names import words_of
from boldwarp.data.units import stated_unit

NAMING = ("subject", "site", "id")

_TAG = "( ?(id|no|nr|num|number|name|code))?"
_HINTS = {
    "index": r"|x|row|rownames?|no|nr|obs",
    "counter": r"index|idx|volume|frame|scan|tr|step|point",
    "subject": r"(u?subj(ect)?|sub|participant|patient|person|child|animal|mouse|rat|sample)"
    + _TAG,
    "site": r"(site|station|ch(an(nel)?)?|electrode|sensor|location|roi|vox(el)?|vertex|parcel"
    r"|joint|axis|muscle|variable)" + _TAG,
    "id": r"(.* |p|pt|r)?id|name|curve|series",
    "repeat": r"(visit|ses(sion)?|run|trial|rep(eat|licate)?|wave|label|condition|group)" + _TAG,
    "place": r"(. )?(lat(itude)?|lo?ng?|longitude)( .+)?|[xyz] mni|region|network|community",
    "time": r"t|(.* )?(time(s|stamp|point)?|date(time)?|elapsed)( .*)?|age|doy|yday|quarter"
    r"|zeit|datum|wave ?(length|number)|freq(uency)?|ppm|depth",
}
_PATTERNS = {hint: re.compile(pattern) for hint, pattern in _HINTS.items()}
_ASIDE = re.compile(r"\s*([(\[]|since\b).*|^(Unnamed: |level_|X\.|\.\.\.)[\d.]+$")


@lru_cache(maxsize=2**12)
def hint(name: str) -> str | None:
    """Return the role that `name` suggests. A numbered name, such as day3, suggests none.

    >>> [hint(name) for name in ("Time (s)", "age_years", "SubjectID", "Unnamed: 0", "day3")]
    ['time', 'time', 'subject', 'index', None]
    """
    if re.search(r"\d", name := _ASIDE.sub("", name)):
        return None
    words = words_of(name)
    units = [word for word in words if stated_unit(f"in {word}")]
    plain = " ".join(word for word in words if word not in units or len(words) == 1)
    if found := next((hint for hint, form in _PATTERNS.items() if form.fullmatch(plain)), None):
        return found if plain or not units else "time"
    return "time" if any(map(stated_unit, words[:1] + words[-1:] * ("study" in words))) else None
