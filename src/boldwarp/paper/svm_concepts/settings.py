"""The settings of `method: svm_concepts`."""

from boldwarp.methods.base import Cost, MethodSettings


class Settings(MethodSettings):
    """The dissertation's explanatory Figures 2.1 and 2.4."""

    needs_dataset = False
    cost = Cost()
