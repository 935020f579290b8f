"""A group's maps and tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp.data.result import Result
from boldwarp.latency.cohort import Effects, group_effects
from boldwarp.methods.latency.checks import absent_columns
from boldwarp.methods.latency.cohort import AVERAGED, KINDS, Cohort, stored
from boldwarp.methods.latency.names import MEAN, difference_name, effect_name, map_name
from boldwarp.methods.latency.settings import GroupSettings


def group_result(cohort: Cohort, settings: GroupSettings, seed: int) -> Result:
    """Return the group's mean maps, and the tests of its delays."""
    assert cohort.layout is not None
    fits, rng = pd.DataFrame(cohort.rows), np.random.default_rng(seed)
    if faults := list(absent_columns(fits, settings)):
        raise InputError("\n".join(faults))
    tables = {key: pd.concat(pieces, ignore_index=True) for key, pieces in cohort.tables.items()}
    regional = pd.concat([tables[key] for key in ("regions", "differences") if key in tables])
    regional = regional.set_index(["sample", "condition", "region"])[KINDS]
    values = pd.concat(cohort.values, keys=fits["sample"], names=["sample"])
    conditions, differences = cohort.summary["conditions"], cohort.summary["differences"]
    people, label = fits, settings.label if settings.label in fits else None
    by_site, by_region = values, regional
    if fits["subject"].duplicated().any():
        by_site, by_region = (_within_subjects(own, fits, label) for own in (values, regional))
        conditions, differences = _within_names(conditions, differences, fits[label])
        people, label = fits.drop_duplicates("subject").assign(sample=lambda f: f["subject"]), None
    design = _design(people, label, settings.covariates)
    sites = _effects(by_site, people["sample"], design, settings.permutations, rng)
    regions = _effects(by_region, people["sample"], design, settings.permutations, rng)
    maps = _maps(sites, len(cohort.layout.sites), conditions, differences, list(design))
    own = {f"subject_{key}": table for key, table in tables.items()}
    found = {"effects": _effect_table(sites, settings.alpha), "regions": regions, "subjects": fits}
    if "responses" in tables and cohort.summary["reference"] != "signal":  # each has its own
        found["responses"] = _mean_responses(tables["responses"])
    summary = cohort.summary | {
        "conditions": conditions,
        "differences": differences,
        "subject_conditions": [cohort.summary["conditions"], cohort.summary["differences"]],
        "effects": list(design),
        "n_subjects": len(people),
        "n_sites": len(cohort.layout.sites),
        "n_responding": int(sites["position"].nunique()),
        **{key: int(fits[key].sum()) for key in ("n_runs", "n_beyond_reach")},
    }
    layout = replace(cohort.layout, samples=pd.concat(cohort.samples, ignore_index=True))
    return Result(
        summary=summary, tables=found | own, maps=maps, arrays=stored(values), layout=layout
    )


def _within_names(
    conditions: list[str], differences: list[str], labels: pd.Series
) -> tuple[list[str], list[str]]:
    """Labels that vary within subjects multiply the conditions, and are compared with the first."""
    first, *others = levels = sorted(labels.astype(str).unique())
    crossed = [
        [f"{name}_{level}" for name in own for level in levels] for own in (conditions, differences)
    ]
    changes = [f"{name}_{difference_name(level, first)}" for name in conditions for level in others]
    return crossed[0], crossed[1] + changes


def _within_subjects(values: pd.DataFrame, fits: pd.DataFrame, label: str | None) -> pd.DataFrame:
    """Index `values` by subject, with the conditions that `_within_names` lists."""
    if label is None or fits.duplicated(["subject", label]).any():
        twice = fits["subject"][fits["subject"].duplicated()]
        raise InputError(
            f"{listed(twice.unique())} would count twice; set `label` to what differs."
        )
    place, about = values.index.names[-1], fits.set_index("sample")
    table = values.reset_index()
    levels = table["sample"].map(about[label].astype(str))
    table["sample"] = table["sample"].map(about["subject"])
    parts = {k: own.set_index(["sample", "condition", place]) for k, own in table.groupby(levels)}
    first = min(about[label].astype(str))
    for level in sorted(set(parts) - {first}) if first in parts else []:
        later, earlier = parts[level].align(parts[first], "inner")
        error = np.hypot(later["delay_error"], earlier["delay_error"])
        change = {"delay": later["delay"] - earlier["delay"], "delay_error": error}
        parts[difference_name(level, first)] = pd.DataFrame(change)
    renamed = [own.rename(lambda c, k=k: f"{c}_{k}", level="condition") for k, own in parts.items()]
    return pd.concat(renamed) if renamed else values


def _design(people: pd.DataFrame, label: str | None, covariates: list[str]) -> pd.DataFrame:
    """A column for the mean, and centred ones for each later group and each covariate."""
    columns = {MEAN: np.ones(len(people))}
    for name in dict.fromkeys(filter(None, [label, *covariates])):
        own = people[name].infer_objects()
        if name != label and own.dtype.kind in "fiu":
            columns[name] = own.to_numpy(float) - own.mean()
            continue
        first, *others = sorted(own.astype(str).unique())
        for level in others:
            member, title = (own.astype(str) == level).to_numpy(), difference_name(level, first)
            columns[title if name == label else f"{name}_{title}"] = member - member.mean()
    design = pd.DataFrame(columns)
    if len(columns) > 1 and (
        len(people) <= len(columns) or np.linalg.matrix_rank(design) < len(columns)
    ):
        raise InputError(
            f"The effects {listed(columns)} cannot be separated in {len(people)} subjects; use "
            "fewer `covariates`, list a measurement there and not as the `label`, or set `label: "
            "null`."
        )
    return design


def _effects(
    values: pd.DataFrame,
    people: pd.Series,
    design: pd.DataFrame,
    n_flips: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each effect, condition and place at which enough subjects have a delay."""
    values = values.dropna(subset="delay")
    columns, places = pd.factorize(values.index.droplevel("sample"))
    rows = pd.Index(people).get_indexer(values.index.get_level_values("sample"))

    def fitted(measure: str, n_flips: int) -> Effects:
        wide = np.full((2, len(people), len(places)), np.nan, np.float32)
        wide[:, rows, columns] = values[[measure, f"{measure}_error"]].to_numpy().T
        return group_effects(wide[0], wide[1], design.to_numpy(), n_flips, rng)

    delay, others = fitted("delay", n_flips), {name: fitted(name, 0) for name in AVERAGED}
    keys = pd.DataFrame(places.tolist(), columns=values.index.names[1:])
    reach, tables = stdtrit(delay.freedom, 0.975) * delay.error, []
    for i, effect in enumerate(design):
        own = {"subjects": np.bincount(columns, minlength=len(keys)), "delay": delay.estimate[i]}
        own |= {"delay_error": delay.error[i], "pvalue": delay.pvalue[i]}
        own |= {"delay_lower": own["delay"] - reach[i], "delay_upper": own["delay"] + reach[i]}
        for name, effects in others.items():
            own |= {name: effects.estimate[i], f"{name}_error": effects.error[i]}
        tables.append(keys.assign(effect=effect, **own))
    return pd.concat(tables, ignore_index=True).dropna(subset="delay").reset_index(drop=True)


def _maps(
    sites: pd.DataFrame,
    n_sites: int,
    conditions: list[str],
    differences: list[str],
    effects: list[str],
) -> dict[str, np.ndarray]:
    maps = {}
    for condition in (*conditions, *differences):
        for effect in effects:
            own = sites[(sites["condition"] == condition) & (sites["effect"] == effect)]
            kinds = ["delay", "delay_error", "pvalue"]
            if effect == MEAN:
                kinds += ["subjects", *(kind for kind in KINDS[2:] if own[kind].notna().any())]
            for kind in kinds:
                values = np.full(n_sites, np.nan)
                values[own["position"].to_numpy(int)] = own[kind]
                maps[map_name(effect_name(kind, effect), condition, conditions)] = values
    return maps


def _effect_table(sites: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """A row for each map that was tested."""
    found = sites["pvalue"] <= alpha
    marked = sites.assign(later=found & (sites["delay"] > 0), earlier=found & (sites["delay"] < 0))
    return marked.groupby(["condition", "effect"], sort=False, as_index=False).agg(
        sites=("delay", "size"),
        later=("later", "sum"),
        earlier=("earlier", "sum"),
        least_pvalue=("pvalue", "min"),
        median_delay=("delay", "median"),
        median_error=("delay_error", "median"),
    )


def _mean_responses(responses: pd.DataFrame) -> pd.DataFrame:
    """The mean of the subjects' fitted responses, with its pointwise 95% band."""
    groups = responses.round({"time": 6}).groupby(["region", "condition", "time"], sort=False)
    table = groups["response"].agg(["mean", "sem", "size"]).query("size > 1").reset_index()
    reach = stdtrit(table.pop("size") - 1, 0.975) * table.pop("sem")
    mean = table.pop("mean")
    return table.assign(response=mean, lower=mean - reach, upper=mean + reach)
