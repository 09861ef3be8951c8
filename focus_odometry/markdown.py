"""Tables as the benchmarks print them."""

from collections.abc import Iterable, Sequence


def markdown_table(title: str, header: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    """Empty if there are no rows."""
    lines = ("| " + " | ".join(cells) + " |" for cells in (header, ["---"] * len(header), *rows))
    return f"### {title}\n\n" + "\n".join(lines) if rows else ""
