"""The classifiers and their results, in the words of a report."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from boldwarp._utils.messages import listed
from boldwarp.classification.grid import checked_grid
from boldwarp.data.result import Result
from boldwarp.methods.classify.checks import TUNING_FOLDS
from boldwarp.methods.classify.settings import ClassSettings, Settings

_NOTABLE = 0.2  # of the decision, for a view to be named
_VIEWS = {
    "local shape": "the curves' local shapes, wherever they occur",
    "connectivity": "the connectivity between sites",
    "evoked covariance": "how a sample's responses follow the mean response",
    "warped distance": "the likeness of the regions' mean curves under warping",
    "quantiles": "the spread of the regions' mean curves in stretches of time",
    "spectrum": "each site's power at slow and fast rhythms",
    "elastic": "the regions' mean curves once aligned",
    "amplitude": "the level and height of the regions' responses",
    "curves": "the curves as they are",
    "pattern": "the pattern over all sites",
    "selected sites": "a few sites",
    "selected patches": "a few patches of sites",
    "betas": "each trial's response, freed of its neighbours'",
}
_OPTIONAL_VIEWS = {
    "connectivity": "connectivity in the tangent space (Varoquaux et al., 2010), ",
    "evoked covariance": "covariances with the mean response, ",
    "betas": "trial-wise GLM betas (Mumford et al., 2012), ",
}


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its findings, warnings and methods."""
    summary = result.summary
    return replace(
        result,
        findings=_findings(summary, settings) + _evidence(result),
        warnings=_warnings(summary, settings),
        methods=_methods(summary, settings, list(result.tables.get("view_weights", ()))),
    )


def rests_on_connectivity(result: Result) -> bool:
    """Tell whether connectivity has enough of a say in the decision for its edges to be shown."""
    return "edges" in result.tables and result.tables["view_weights"]["connectivity"].mean() >= 0.1


def describe_classifier(
    name: str, settings: ClassSettings, cycles: float, views: Collection[str] = ()
) -> str:
    """Return a sentence or two on the classifier `name`; the four SVMs share theirs.

    `views` are those that the elastic classifier had, if they are known.
    """
    span = "the whole curve" if cycles == 1 else f"the mean of {cycles:.3g} cycles"
    if name == "elastic":
        optional = "".join(words for view, words in _OPTIONAL_VIEWS.items() if view in views)
        return (
            "The elastic classifier fitted a ridge regression to each of several views of a "
            f"sample, among them random convolutions (Dempster et al., 2021), {optional}patterns "
            "over sites, whole curves, spectra, and noise-weighted region means before and after "
            f"elastic registration of {span}. It stacked them by their held-out scores (Breiman, "
            "1996), and calibrated the result by logistic regression."
        )
    axes = vars(checked_grid(settings.grid.given()))
    grid = "; ".join(f"{axis} {', '.join(f'{v:g}' for v in axes[axis])}" for axis in axes)
    return (
        "The functional SVMs (Cortes and Vapnik, 1995) used the square-root velocity functions "
        f"(Srivastava and Klassen, 2016) of {span}, registered to each region's template in rfSVM "
        "and srfSVM, and with neighbouring sites weighted in sfSVM and srfSVM. They were tuned by "
        f"{TUNING_FOLDS}-fold cross-validation within the training samples, over: {grid}."
    )


def _findings(summary: dict[str, Any], settings: Settings) -> list[str]:
    counts, baselines = summary["classes"], summary["baselines"]
    total = sum(counts.values())

    def interval(found: dict[str, float], measure: str, form: str = ".1%") -> str:
        value, low, high = (format(found[measure + end], form) for end in ("", "_low", "_high"))
        return f"{value} (95% interval {low} to {high})"

    best = min(baselines, key=lambda name: baselines[name]["error"])
    sentences = [
        f"On {total} held-out samples of {len(counts)} classes ({listed(counts, 8)}), the {name} "
        f"classifier has an error of {interval(found, 'error')}, a balanced accuracy of "
        f"{interval(found, 'balanced_accuracy')} and an AUC of {interval(found, 'auc', '.2f')}."
        for name, found in summary["classifiers"].items()
    ]
    sentences.append(
        f"The best of {len(baselines)} baselines, {best}, has an error of "
        f"{interval(baselines[best], 'error')}. Always naming the commonest class would give "
        f"{1 - max(counts.values()) / total:.1%}."
    )
    beyond = ""
    if alone := summary["covariates_alone"]:
        beyond = " once the covariates are allowed for"
        sentences.append(
            f"These figures leave out what the covariates ({listed(settings.covariates)}) explain. "
            f"By themselves, the covariates give an error of {interval(alone, 'error')} and an AUC "
            f"of {interval(alone, 'auc', '.2f')}."
        )
    if (pvalue := summary["pvalue"]) is not None:
        verdict = "is better than" if pvalue <= 0.05 else "cannot be told from"
        sentences.append(
            f"By a permutation test, the {summary['classifier']} classifier {verdict} chance "
            f"at the 5% level{beyond} (p = {pvalue:.3g})."
        )
    return sentences


def _evidence(result: Result) -> list[str]:
    """What the decision rests on, if it beats chance."""
    summary = result.summary
    if summary["classifier"] != "elastic" or _may_be_chance(summary):
        return []
    weights = result.tables["view_weights"].drop(columns="fold").mean().nlargest(2)
    weights = weights[weights >= _NOTABLE]
    parts = [f"{_VIEWS[name]} ({share:.0%} of the weight)" for name, share in weights.items()]
    sentences = [f"The decision rests most on {', and on '.join(parts)}."] if parts else []
    if rests_on_connectivity(result):
        edge = result.tables["edges"].iloc[0]
        levels = [f"{edge[f'correlation_{name}']:.2f} in {name}" for name in summary["classes"]]
        sentences.append(
            f"The edge that follows it most closely joins {edge['from']} and {edge['to']}: their "
            f"mean correlation is {', '.join(levels)}. As the pick of many, it overstates the gap."
        )
    return sentences


def _may_be_chance(summary: dict[str, Any]) -> bool:
    return summary["auc_low"] <= 0.5 or (summary["pvalue"] or 0) > 0.05


def _warnings(summary: dict[str, Any], settings: Settings) -> list[str]:
    counts, found = list(summary["classes"].values()), []
    if left_out := summary["left_out"]:
        lacking = "no label or another" + ", or a missing covariate" * bool(settings.covariates)
        total = left_out + sum(counts)
        found.append(f"{left_out} of {total} samples, with {lacking}, were left out.")
    if (alone := summary["covariates_alone"]) and alone["auc"] >= 0.9:
        found.append(
            "The covariates nearly settle the class, so these data can hardly tell whether the "
            "curves add anything."
        )
    if max(counts) >= 2 * min(counts):
        found.append("The classes are unbalanced: go by balanced accuracy and AUC, not by error.")
    if _may_be_chance(summary):
        found.append("The classifier may be at chance; if so, its maps show only noise.")
    return found


def _methods(summary: dict[str, Any], settings: Settings, views: list[str]) -> str:
    grouped = summary["groups"] < sum(summary["classes"].values())
    together = f", which kept each of {summary['groups']} groups within one fold" if grouped else ""
    if summary["gap"]:
        together = (
            " over unbroken stretches of the run, with no training epoch starting within "
            f"{summary['gap']:.3g} s of a test epoch"
        )
    names, cycles = settings.classifier, summary["cycles"]
    sentences = [
        f"Performance was estimated by stratified {summary['folds']}-fold cross-validation"
        f"{together}. All filters, templates and tuning were fitted within each training set.",
        *dict.fromkeys(describe_classifier(name, settings, cycles, views) for name in names),
        f"The baselines ({'; '.join(summary['baselines'])}) used the same folds.",
        "Intervals are Wilson's (1927), for the sample size that the spread of groups implies.",
    ]
    if settings.covariates:
        sentences.append(
            f"The covariates ({', '.join(settings.covariates)}) were regressed out of every "
            "classifier's features within each training set, and shuffled labels kept their "
            "relation to them (Berrett et al., 2020)."
        )
    if shuffles := settings.permutations:
        fixed = "" if names[0] == "elastic" else ", with the SVM held at the middle of its grid"
        sentences.append(
            f"Balanced accuracy was tested against {shuffles} refits to shuffled labels (Ojala and "
            f"Garriga, 2010), keeping the groups, each fold's class counts and any order of "
            f"classes within a run{fixed}."
        )
    sentences.append("Maps correlate the data with the held-out scores (Haufe et al., 2014).")
    return " ".join(sentences)
