"""The cells of a CSV file that boldwarp wrote, as a reader should see them."""

import re


def as_typed(text: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running a name as a formula.

    >>> as_typed("'=1+1"), as_typed("'tis")
    ('=1+1', "'tis")
    """
    return re.sub(r"^'(?=\s*[=+@-])", "", text)


def rounded(text: str) -> str:
    """Show a long fraction to four figures, and everything else as it is.

    >>> rounded("0.123456"), rounded("001"), rounded("12345.67891")
    ('0.1235', '001', '12346')
    """
    if not re.fullmatch(r"-?\d+\.\d{4,}(e[-+]\d+)?", text):
        return text
    return f"{float(text):.4g}" if abs(float(text)) < 1000 else f"{float(text):.0f}"
