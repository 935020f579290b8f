"""The SVM study's results, in the words of a report."""

from dataclasses import replace

from boldwarp.data.result import Result
from boldwarp.methods.classify.findings import describe_classifier
from boldwarp.paper.svm_study.settings import Settings

_DRAWN = {"cohorts": "new simulated cohorts", "splits": "random splits of the one dataset"}
_SHARED_SAMPLES = (
    "The splits share their samples, so the standard errors describe the splitting alone, and not "
    "how another cohort would fare."
)


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its findings, warnings and methods."""
    summary = result.summary
    count, errors = summary["replicates"], summary["errors"]
    fresh = "fresh_error" in result.tables["replicates"]
    on, key = (f"{settings.fresh} fresh subjects", "fresh") if fresh else ("the test set", "test")
    listing = (f"{name} {errors[name][f'{key}_error_mean']:.1%}" for name in summary["ranking"])
    findings = [f"Mean error on {on}, over {count} replicates: {', '.join(listing)}."]
    if best := summary.get("best_svm"):
        findings.append(
            f"Of the SVMs, {best['name']} leads {best['second']} by {100 * best['lead']:.1f} "
            f"points (standard error {100 * best['lead_se']:.1f}), and is best or tied in "
            f"{best['wins']} of {count} replicates."
        )
    design = (
        f"In each of {count} {_DRAWN[settings.draw]}, {settings.test_share:.0%} of the "
        "subjects were set aside, and all fitting and tuning used the rest."
    )
    described = [describe_classifier(c, settings, summary["cycles"]) for c in settings.classifier]
    return replace(
        result,
        findings=findings,
        warnings=[_SHARED_SAMPLES] if settings.draw == "splits" else [],
        methods=" ".join([design, *dict.fromkeys(described)]),
    )
