"""What the settings of every method have in common."""

from typing import ClassVar

from boldwarp._utils.settings import Section


class MethodSettings(Section):
    """A method's settings. The subclass's docstring says what the method does."""

    needs_dataset: ClassVar[bool] = True
