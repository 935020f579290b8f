"""The kernel of most evidence, for each kind of variation."""

from collections.abc import Iterable
from dataclasses import replace

from boldwarp._utils.validation import Floats
from boldwarp.regression.evidence import Evidence, Targets
from boldwarp.regression.views import DECAYS, Kernel, View

PHASE_SHARES = (0.01, 0.1, 0.5, 0.9, 0.99)
_RATES = (1.0, 0.06)
# There are many nonlinear kernels, so one must beat the linear ones by this much log evidence.
_HANDICAP = 2.0


class Search:
    """Weighs kernels on some curves. `linear` and `best` hold the winners for each source."""

    def __init__(self, views: dict[View, Floats], targets: Targets) -> None:
        self._views, self._targets = views, targets
        self._weighed: dict[Kernel, Evidence] = {}
        self.linear: dict[str, Kernel] = {}
        curved: dict[str, Kernel] = {}
        for source in ("unaligned", "amplitude", "phase"):
            self.linear[source] = self.winner(alone(View(source, decay)) for decay in DECAYS)
            own = [view for view in views if view.source == source and view.decay is None]
            curved[source] = self._tuned(alone(view, rate) for view in own for rate in _RATES)
        self.linear["joint"] = self.winner(joined(self.linear, s) for s in PHASE_SHARES)
        curved["joint"] = self._tuned(joined(curved, share) for share in PHASE_SHARES[1:-1])
        self.best = {kind: self.winner([self.linear[kind], curved[kind]]) for kind in curved}

    def winner(self, kernels: Iterable[Kernel]) -> Kernel:
        """Return the kernel of most evidence; the first, of any that tie."""
        return max(kernels, key=lambda k: self.evidence(k).value - _HANDICAP * (k.rate is not None))

    def evidence(self, kernel: Kernel) -> Evidence:
        """Return a kernel's evidence."""
        if kernel not in self._weighed:
            matrix = kernel.matrix(self._views, self._views)
            self._weighed[kernel] = Evidence.of(matrix, self._targets)
        return self._weighed[kernel]

    def _tuned(self, kernels: Iterable[Kernel]) -> Kernel:
        first = self.winner(kernels)
        assert first.rate is not None
        return self.winner(replace(first, rate=first.rate * factor) for factor in (1, 1 / 4, 4))


def alone(view: View, rate: float | None = None) -> Kernel:
    """Return the kernel on one view."""
    return Kernel(((view, 1.0),), rate)


def joined(kernels: dict[str, Kernel], share: float) -> Kernel:
    """Return the kernel on the views of amplitude and of phase, which has this `share`."""
    amplitude, phase = kernels["amplitude"], kernels["phase"]
    return Kernel(
        ((amplitude.shares[0][0], 1 - share), (phase.shares[0][0], share)), amplitude.rate
    )
