"""Copy the tables in results/benchmarks/ to their marked places in docs/benchmarks.md."""

import re

from harness import HERE, RESULTS

PAGE = HERE.parent / "docs" / "benchmarks.md"


def filled(place):
    table = (RESULTS / f"{place[1]}.md").read_text(encoding="utf-8")
    return f"<!-- {place[1]} -->\n{table}<!-- end -->"


if __name__ == "__main__":
    page = PAGE.read_text(encoding="utf-8")
    page = re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, page, flags=re.DOTALL)
    PAGE.write_text(page, encoding="utf-8")
