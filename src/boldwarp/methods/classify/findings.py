"""The classifiers and their results, in the words of a report."""

from typing import Any

from boldwarp._utils.messages import listed
from boldwarp.classification.grid import checked_grid
from boldwarp.methods.classify.checks import TUNING_FOLDS
from boldwarp.methods.classify.settings import ClassSettings, Settings


def describe_classifier(name: str, settings: ClassSettings, cycles: float) -> str:
    """Return a sentence or two on the classifier `name`; the four SVMs share theirs."""
    span = "the whole curve" if cycles == 1 else f"the mean of {cycles:.3g} cycles"
    if name == "elastic":
        return (
            "The elastic classifier fitted a ridge regression to each of several views of a sample "
            "(patterns over sites, whole curves, spectra, and noise-weighted region means before "
            f"and after elastic registration of {span}), stacked them by their held-out scores "
            "(Breiman, 1996), and calibrated the result by logistic regression."
        )
    axes = vars(checked_grid(settings.grid.given()))
    grid = "; ".join(f"{axis} {', '.join(f'{v:g}' for v in axes[axis])}" for axis in axes)
    return (
        "The functional SVMs (Cortes and Vapnik, 1995) used the square-root velocity functions "
        f"(Srivastava and Klassen, 2016) of {span}, registered to each region's template in rfSVM "
        "and srfSVM, and with neighbouring sites weighted in sfSVM and srfSVM. They were tuned by "
        f"{TUNING_FOLDS}-fold cross-validation within the training samples, over: {grid}."
    )


def findings(summary: dict[str, Any]) -> list[str]:
    """Return the sentences that open the report of `method: classify`."""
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
    if (pvalue := summary["pvalue"]) is not None:
        verdict = "is better than" if pvalue <= 0.05 else "cannot be told from"
        sentences.append(
            f"By a permutation test, the {summary['classifier']} classifier {verdict} chance "
            f"at the 5% level (p = {pvalue:.3g})."
        )
    return sentences


def warnings(summary: dict[str, Any], n_given: int) -> list[str]:
    """Return what a reader of those findings must not miss."""
    counts, found = list(summary["classes"].values()), []
    if left_out := n_given - sum(counts):
        found.append(f"{left_out} of {n_given} samples, with no label or another, were left out.")
    if max(counts) >= 2 * min(counts):
        found.append("The classes are unbalanced: go by balanced accuracy and AUC, not by error.")
    if summary["auc_low"] <= 0.5:
        found.append("The classifier may be at chance; if so, its maps show only noise.")
    return found


def methods(summary: dict[str, Any], settings: Settings) -> str:
    """Return the paragraph on `method: classify` for a paper."""
    grouped = summary["groups"] < sum(summary["classes"].values())
    together = f", which kept each of {summary['groups']} groups within one fold" if grouped else ""
    names, cycles = settings.classifier, summary["cycles"]
    sentences = [
        f"Performance was estimated by stratified {summary['folds']}-fold cross-validation"
        f"{together}. All filters, templates and tuning were fitted within each training set.",
        *dict.fromkeys(describe_classifier(name, settings, cycles) for name in names),
        f"The baselines ({'; '.join(summary['baselines'])}) used the same folds.",
        "Intervals are Wilson's (1927), for the sample size that the spread of groups implies.",
    ]
    if shuffles := settings.permutations:
        fixed = "" if names[0] == "elastic" else ", with the SVM held at the middle of its grid"
        sentences.append(
            f"Balanced accuracy was tested against {shuffles} refits to shuffled labels (Ojala and "
            f"Garriga, 2010), keeping the groups and each fold's class counts{fixed}."
        )
    sentences.append("Maps correlate the data with the held-out scores (Haufe et al., 2014).")
    return " ".join(sentences)
