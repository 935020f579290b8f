"""The dissertation's Figures 3.9 to 3.11, with the default model beside its own."""

from collections.abc import Iterator

from boldwarp.data.result import Result
from boldwarp.methods.bayes.figures import TITLES, draw_means, draw_shifts, flag
from boldwarp.plotting.style import Plot, panels


def plots(result: Result) -> Iterator[Plot]:
    """Yield the means, the warps and the means with their spread, under each prior."""
    assert result.layout is not None
    labels = {"xlabel": result.layout.time_label, "ylabel": result.layout.value_label}
    captions = {
        "means": "The region's pointwise mean before and after alignment under the CAR prior.",
        "warps": "The posterior mean warps, less the identity, with some of their 95% bands.",
        "spread": "The pointwise mean and two standard deviations, before and after alignment.",
    }
    for plot, caption in captions.items():
        names = ["model2", "car"] if plot == "means" else list(result.summary)
        figure, axes = panels(len(names) // 2, 2, (4.6, 2.7), sharey=True)
        for panel, name in zip(axes, names, strict=True):
            fit = result.arrays.sel(fit=name)
            if plot == "warps":
                draw_shifts(panel, fit, TITLES[name], labels["xlabel"])
            else:
                draw_means(panel, fit, spread=plot == "spread", title=TITLES[name], **labels)
        if plot != "warps":  # a whole run of fMRI leaves a legend no room in the panels
            figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
        flag(figure, {TITLES[name]: result.summary[name] for name in names})
        yield Plot(plot, figure, caption)
