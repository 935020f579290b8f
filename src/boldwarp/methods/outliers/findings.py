"""The sentences of `method: outliers`."""

from collections.abc import Iterator
from dataclasses import replace

from boldwarp._utils.messages import listed
from boldwarp.data.result import Result
from boldwarp.methods.observations import curve_names
from boldwarp.methods.outliers.settings import Settings

_MOST_SITES = 3
_WORDS = {"amplitude": "shape", "phase": "timing", "value": "value"}


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its findings and methods."""
    methods = (
        "The curves were registered elastically to their median. Each curve's median distance to "
        "the others was taken in amplitude and in phase (Harris et al., 2021), and between aligned "
        "values. A curve was an outlier if a distance passed a fence, extrapolated from the "
        f"quartiles so that {100 * settings.alpha:g}% of a Gaussian sample would pass one. Box "
        "plots follow Sun and Genton (2011)."
    )
    if "tolerance" in result.tables:
        methods += (
            " Tolerance bands were jackknife conformal bands (Lei et al., 2018) of all curves."
        )
    return replace(result, findings=list(_findings(result, settings)), methods=methods)


def _findings(result: Result, settings: Settings) -> Iterator[str]:
    summary, table = result.summary, result.tables["depths"]
    n, found = summary["n_curves"], summary["n_outliers"]
    remoteness = table.filter(like="_outlyingness").max(axis=1).sort_values(ascending=False)
    names = curve_names(table)[remoteness.index]
    if found:
        counts = {word: (table[f"{kind}_outlyingness"] > 1).sum() for kind, word in _WORDS.items()}
        ways = ", ".join(f"{count:,} in {word}" for word, count in counts.items() if count)
        verb = "is an outlier" if found == 1 else "are outliers"
        yield (
            f"{found:,} of {n:,} curves ({found / n:.1%}) {verb}: {ways}. From the most remote: "
            f"{listed(names[:found], 8)}."
        )
    else:
        yield (
            f"None of the {n:,} curves is an outlier. The most remote, {listed(names[:1])}, is "
            f"{remoteness.iloc[0]:.0%} of the way to the fence."
        )
    if not summary["warped"]:
        yield "Cannot tell which curves are unusual in timing: none stood out from the noise."
    share = f"{100 * settings.level:g}% of new curves"
    if "tolerance" in result.tables:
        bands = result.tables["tolerance"].fillna({"site": ""})
        widths = (bands["upper"] - bands["lower"]).groupby([bands["part"], bands["site"]]).mean()
        sizes = []
        for site, width in widths["curves"].iloc[:_MOST_SITES].items():
            aligned = f" ({widths['amplitude'][site]:.3g} once aligned)" * summary["warped"]
            sizes.append(f"{width:.3g} wide{f' in {site}' * bool(site)}{aligned}")
        yield f"A band that holds {share} whole is on average {' and '.join(sizes)}."
    else:
        yield f"Cannot give a band for {share}: that needs {summary['least_for_bands']} curves."
