"""What a column's name suggests about its role. The column's contents have the last word."""

import re

from boldwarp._utils.names import words_of
from boldwarp.data.units import stated_unit

NO_NAME = ("", "n/a", "N/A", "#N/A")  # NA and null may be names
MISSING = (*NO_NAME, "NA", "na", "NaN", "nan", "-nan", "NAN", "NULL", "null", "None", "<NA>", ".")
NAMING = ("subject", "site", "id")
OTHER_AXES = "wave ?(length|number)|freq(uency)?|ppm|nm|depth"  # after a time, these are measures

_TAG = "( ?(id|no|nr|num|number|name|code))?"
_HINTS = {
    "index": "|x|row|rownames?|no|nr|obs",
    "counter": "index|idx|volume|frame|scan|tr|step|point|sub brick|node id",
    "subject": "(u?subj(ect)?|sub|participant|patient|person|child|animal|mouse|rat|sample|proband"
    f"|sujeto?|paciente){_TAG}",
    "site": "(site|station|ch(an(nel)?)?|electrode|sensor|location|roi|vox(el)?|vertex|parcel"
    f"|joint|axis|muscle|variable|stn|tract|hemi(sphere)?){_TAG}",
    "id": "(.* |p|pt|r)?id|name|curve|series",
    "repeat": f"(visit|ses(sion)?|run|trial|rep(eat|licate)?|wave|label|condition|group){_TAG}",
    "place": "(. )?(lat(itude)?|lo?ng?|longitude)( .+)?|[xyz] mni|region|network|community",
    "time": "t|(.* )?(time(s|stamp|point)?|date(time)?|elapsed)( .*)?|age|quarter|zeit|datum"
    f"|temps|tiempo|fecha|yyyymmdd|{OTHER_AXES}",
}
_ASIDE = re.compile(r"\s*([(\[]|since\b).*|^(Unnamed: |level_|\.\.\.)1?0?(\.\d)?$")


def hint(name: str) -> str | None:
    """Return the role that `name` suggests. A numbered name, such as day3, suggests none.

    >>> [hint(name) for name in ("Time (s)", "age_years", "SubjectID", "Unnamed: 0", "day3")]
    ['time', 'time', 'subject', 'index', None]
    """
    if (name.isalnum() and not name.isalpha()) or re.search(r"\d", name := _ASIDE.sub("", name)):
        return None
    words = words_of(name)
    plain = " ".join(words[:-1] if words[1:] and stated_unit(f"in {words[-1]}") else words)
    found = next((hint for hint, form in _HINTS.items() if re.fullmatch(form, plain)), None)
    is_unit = plain == "study" or (any(map(stated_unit, words[:1])) and words[0] != "min")
    return found or ("time" if is_unit else None)
