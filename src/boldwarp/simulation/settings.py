"""The settings of each `simulate: {model: ...}`."""

import math
from typing import ClassVar, Literal

from boldwarp._utils.limits import check_limit
from boldwarp._utils.settings import Section, setting

NoiseLaw = Literal[
    "iid",
    "ar0.3",
    "ar0.6",
    "ar0.8",
    "ar+white",
    "heavy-tailed",
    "drifting",
    "low-passed",
    "band-passed",
    "two-timescale",
    "mixed",
    "shared-volatility",
    "separate-volatility",
]


class Simulation(Section):
    """A model's settings. `note` marks the figures of its data."""

    note: ClassVar[str] = "Simulated data"
    parts: ClassVar[str | None] = None  # the setting that counts the parts, if there are several

    def shape(self) -> tuple[int, int, int]:
        """Return the numbers of samples, sites and times, or a little more."""
        raise NotImplementedError

    def values(self) -> int:
        """Return the number of values in all parts."""
        return math.prod(self.shape())

    def check_size(self, where: str) -> None:
        """Refuse a simulation that is past a limit."""
        for what, size in zip(("samples", "sites", "points per curve"), self.shape(), strict=True):
            check_limit(what, size, where)
        parts = getattr(self, self.parts) if self.parts else 1
        check_limit("simulated parts", parts, where)
        check_limit("simulated values", self.values(), where)
        check_limit("values in one simulated part", self.values() // parts, where)


class Noise(Section):
    """The weights of the kinds of noise."""

    white: float = setting("White noise.", default=0.3, minimum=0)
    temporal: float = setting("AR(1) noise.", default=0.3, minimum=0)
    drift: float = setting("Slow drift.", default=0.01, minimum=0)
    physiological: float = setting("Heartbeat and breathing.", default=0.09, minimum=0)
    task: float = setting("Noise during the task.", default=0, minimum=0)
    spatial: float = setting("Spatially smooth noise.", default=0.3, minimum=0)


class BoldSettings(Simulation):
    """Task fMRI of two groups, in the manner of neuRosim, with warped responses."""

    setup: Literal["I", "II", "antisaccade"] = setting(
        "I and II are the dissertation's: a 50 x 50 image, two regions of 49 voxels, 100 scans. "
        "antisaccade has the sizes of its real study: 20 regions, 1,666 voxels in 3-D, 182 "
        "scans.",
        default="I",
    )
    scenario: Literal["A", "B", "C"] = setting(
        "What the dissertation leaves open. B: neuRosim's noise, and the same warp in each "
        "cycle. A: far weaker noise, all of it scaled by the SNR. C: one warp over the whole "
        "run.",
        default="B",
    )
    subjects: int | None = setting(
        "Subjects, who alternate between the groups. By default 100, or 61 for antisaccade.",
        default=None,
        minimum=1,
    )
    voxels: Literal["regions", "image"] = setting(
        "Simulate only the regions, or the whole image with its silent background.",
        default="regions",
    )
    design: Literal["block", "event"] = setting(
        "Blocks, or brief events at jittered times within the blocks.", default="block"
    )
    effect: float = setting("The peak of group 2's response. Group 1's is 1.", default=1.2)
    peak_shape: float | None = setting(
        "The shape of group 2's response, which peaks at 0.9 times this many seconds. Group 1's "
        "is 6. By default 7 in setup I, otherwise 6.",
        default=None,
        minimum=1,
        maximum=11,
    )
    amplitude_spread: float | None = setting(
        "The standard deviation of each subject's gain. By default 0, or 0.2 for antisaccade.",
        default=None,
        minimum=0,
    )
    fading: float = setting(
        "A voxel d voxels from its region's centre responds with weight (1 + exp(-fading d²)) / 2.",
        default=0,
        minimum=0,
    )
    warp: float | None = setting(
        "The standard deviation of the warps' Fourier coefficients. By default 0.1, or 0.02 in "
        "scenario C.",
        default=None,
        minimum=0,
        maximum=1,
    )
    warp_per: Literal["region", "voxel"] = setting(
        "Each subject has one warp per region, or one per voxel.", default="region"
    )
    snr: float | None = setting(
        "Group 1's mean activation over the noise level. By default 5 in setup II, otherwise 2.",
        default=None,
        exclusiveMinimum=0,
    )
    noise: Noise = setting("The weights of the kinds of noise.", default=Noise())
    rician: bool = setting("Make the white noise Rician.", default=False)
    autocorrelation: float | None = setting(
        "The temporal noise's AR(1) coefficient. By default 0.2, or 0.4 in scenario C.",
        default=None,
        minimum=0,
        maximum=0.99,
    )
    fwhm: float | None = setting(
        "The spatial noise's smoothness, in voxels. By default 4, or 3 in scenario C.",
        default=None,
        minimum=0.1,
        maximum=10,
    )
    baseline: float = setting(
        "A constant added to every voxel. It does not change the noise level.", default=0
    )

    def shape(self) -> tuple[int, int, int]:
        if self.setup == "antisaccade":
            return self.subjects or 61, 1666 if self.voxels == "regions" else 64 * 64 * 33, 182
        return self.subjects or 100, 98 if self.voxels == "regions" else 2500, 100


class CurvesSettings(Simulation):
    """Noisy copies of a two-peaked curve, each under its own random warp and gain."""

    parts = "samples"

    samples: int = setting("The number of samples, each a part of its own.", default=1, minimum=1)
    curves: int = setting("Curves (sites) per sample.", default=20, minimum=2)
    points: int = setting("Time points per curve, evenly spaced on [0, 1].", default=101, minimum=5)
    warp: float = setting(
        "The warps' typical Fisher-Rao distance from the identity.", default=0.15, minimum=0
    )
    noise: float = setting(
        "The standard deviation of the white noise. The higher peak is about 1.",
        default=0.03,
        minimum=0,
    )

    def shape(self) -> tuple[int, int, int]:
        return self.samples, self.curves, self.points


class GroupsSettings(Simulation):
    """Patients and controls in three regions, where the patients' response is larger, later and
    the same. Patients are also older, and age delays every region.
    """

    subjects: int = setting("The number of subjects, half of them patients.", default=40, minimum=6)
    noise: float = setting(
        "The standard deviation of the white noise. The higher peak is about 1.",
        default=0.05,
        minimum=0,
    )

    def shape(self) -> tuple[int, int, int]:
        return self.subjects, 3, 41


class GrowthSettings(Simulation):
    """Real heights from the Berkeley Growth Study, which ship with the fdars package."""

    note = "Berkeley Growth Study (Tuddenham and Snyder, 1954), as shipped with fdars"

    children: Literal["girls", "boys", "all"] = setting(
        "Whose curves. With all, each sex is a region.", default="girls"
    )

    def shape(self) -> tuple[int, int, int]:
        return 1, 93, 101


class LatticeSettings(Simulation):
    """One slice of noisy curves, under warps that vary smoothly in space."""

    side: int = setting("Voxels along each side.", default=7, minimum=2, maximum=1000)
    points: int = setting(
        "Time points per curve, evenly spaced on [0, 1].", default=101, minimum=11
    )
    warp: float = setting(
        "The standard deviation of the warps' first Fourier coefficients.",
        default=0.1,
        minimum=0,
        maximum=0.3,
    )
    length: float = setting(
        "The warps' correlation length, in voxels; 0 makes them independent.",
        default=3,
        minimum=0,
        maximum=100,
    )
    noise: float = setting(
        "The standard deviation of the noise. The signal's is 0.86.", default=0.3, minimum=0
    )
    autocorrelation: float = setting(
        "The noise's AR(1) coefficient.", default=0, minimum=0, maximum=0.99
    )

    def shape(self) -> tuple[int, int, int]:
        return 1, self.side**2, self.points


class OutlierSettings(Simulation):
    """Ten warped sine waves and an outlier of five times their frequency. The sites lie on a
    circle round the outlier, so `max_distance: 1` gives the dissertation's hub-and-ring
    graph.
    """

    points: int = setting(
        "Time points per curve, evenly spaced on [0, 1].", default=101, minimum=21
    )
    warp: float = setting(
        "The standard deviation of the warps' first Fourier coefficients.",
        default=0.1,
        minimum=0,
        maximum=0.3,
    )
    noise: float = setting("The standard deviation of the white noise.", default=0, minimum=0)

    def shape(self) -> tuple[int, int, int]:
        return 1, 11, self.points


class RestingSettings(Simulation):
    """A resting cohort of small volumes, in which some subjects have one known epidemic change."""

    subjects: int = setting(
        "The number of readable scans. Adding some leaves the others as they are.",
        default=197,
        minimum=1,
        maximum=5000,
    )
    corrupt: int = setting("The number of further scans that cannot be read.", default=0, minimum=0)
    frames: int = setting(
        "Volumes per scan, two seconds apart.", default=200, minimum=30, maximum=5000
    )
    side: int = setting("Voxels along each side of the volume.", default=10, minimum=4, maximum=100)
    noise: NoiseLaw = setting("The temporal law of the noise.", default="drifting")
    mean_share: float = setting(
        "The chance that a subject's mean changes.", default=0.4, minimum=0, maximum=1
    )
    shift: float = setting(
        "The change in the mean, in standard deviations of the noise along its pattern.", default=3
    )
    covariance_share: float = setting(
        "The chance that a subject whose mean is steady has a change in the covariance.",
        default=0.2,
        minimum=0,
        maximum=1,
    )
    variance_factor: float = setting(
        "By how much an extra network multiplies the variance along its pattern.",
        default=6,
        minimum=1,
    )

    def shape(self) -> tuple[int, int, int]:
        return self.subjects + self.corrupt, self.side**3, self.frames


class SurfaceSettings(Simulation):
    """One noisy map per subject on the left fsaverage5 hemisphere, with three true components."""

    samples: int = setting("The number of subjects.", default=50, minimum=4)
    signal: Literal["smooth", "detailed", "patches"] = setting(
        "The true components, whose scores have standard deviations 5, 3 and 1. Laplace-Beltrami"
        " eigenfunctions 1, 2 and 3 (smooth) or 20, 50 and 100 (detailed), or local bumps "
        "(patches).",
        default="smooth",
    )
    noise: float = setting(
        "The standard deviation of the noise. Each component has unit mean square.",
        default=10,
        minimum=0,
    )
    noise_passes: int = setting(
        "Passes of heat-kernel smoothing that correlate the noise in space; 0 for white noise.",
        default=0,
        minimum=0,
        maximum=1000,
    )

    def shape(self) -> tuple[int, int, int]:
        return self.samples, 10_242, 1


class LatencySettings(Simulation):
    """Sounds and pictures on the left fsaverage5 hemisphere, with delays that vary over it."""

    parts = "subjects"

    subjects: int = setting(
        "The number of subjects. Every second one is a patient.", default=1, minimum=1, maximum=500
    )
    frames: int = setting("Volumes, two seconds apart.", default=200, minimum=50, maximum=5000)
    noise: float = setting(
        "The noise's standard deviation in percent; the largest response is 2.",
        default=1,
        minimum=0,
    )
    patient_delay: float = setting("How many seconds later patients respond to sounds.", default=1)

    def shape(self) -> tuple[int, int, int]:
        return self.subjects, 10_242, self.frames


MODELS: dict[str, type[Simulation]] = {
    "bold": BoldSettings,
    "curves": CurvesSettings,
    "groups": GroupsSettings,
    "growth": GrowthSettings,
    "latency": LatencySettings,
    "lattice": LatticeSettings,
    "outlier": OutlierSettings,
    "resting": RestingSettings,
    "surface": SurfaceSettings,
}
