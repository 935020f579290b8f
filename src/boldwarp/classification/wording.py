"""The classifiers in the words of a methods section."""

from typing import Any

from boldwarp.classification.checks import TUNING_FOLDS
from boldwarp.classification.grid import checked_grid

REFERENCES = [
    "Breiman, L. (1996). Stacked regressions. Machine Learning 24, 49-64.",
    "Cortes, C. and Vapnik, V. (1995). Support-vector networks. Machine Learning 20, 273-297.",
    "Srivastava, A. and Klassen, E. P. (2016). Functional and Shape Data Analysis. Springer.",
]


def describe_classifier(name: str, settings: dict[str, Any], cycles: float) -> str:
    """Return a sentence or two on the classifier `name`; the four SVMs share theirs."""
    span = "the whole curve" if cycles == 1 else f"the mean of {cycles:.3g} cycles"
    if name == "elastic":
        return (
            "The elastic classifier fitted a ridge regression to each of several views of a sample "
            "(patterns over sites, whole curves, spectra, and noise-weighted region means before "
            f"and after elastic registration of {span}), stacked them by their held-out scores "
            "(Breiman, 1996), and calibrated the result by logistic regression."
        )
    axes = vars(checked_grid(settings["grid"]))
    grid = "; ".join(f"{axis} {', '.join(f'{v:g}' for v in axes[axis])}" for axis in axes)
    return (
        "The functional SVMs (Cortes and Vapnik, 1995) used the square-root velocity functions "
        f"(Srivastava and Klassen, 2016) of {span}, registered to each region's template in rfSVM "
        "and srfSVM, and with neighbouring sites weighted in sfSVM and srfSVM. They were tuned by "
        f"{TUNING_FOLDS}-fold cross-validation within the training samples, over: {grid}."
    )
