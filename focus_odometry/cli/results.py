"""focus-odometry results"""

from pathlib import Path

import click

from focus_odometry.atomic import atomic_file, require_apart


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--output", type=click.Path(path_type=Path), help="A Markdown file. By default the page is printed.")
@click.option("--brief", is_flag=True, help="Only the headline, the baselines and the coverage, as in docs/results.md.")
def command(files: tuple[Path, ...], output: Path | None, brief: bool) -> None:
    """Write the page of results, with each target met or not, from what `benchmark --json` saved.

    Where several FILES hold a method on a suite, the last one counts.
    """
    from focus_odometry.lab.benchmark.brief_page import brief_page
    from focus_odometry.lab.benchmark.page import page
    from focus_odometry.lab.benchmark.score_files import read_scores

    text = (brief_page if brief else page)(read_scores(files))
    if output is None:
        click.echo(text, nl=False)
        return
    require_apart([output], files)
    with atomic_file(output) as draft:
        draft.write_text(text, encoding="utf-8")
