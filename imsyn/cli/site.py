"""The `imsyn-site` command. Each subcommand imports what it needs, so that --help is instant."""

import gc
import json
import os
import sys
from pathlib import Path

import click
import msgspec

from imsyn.cli.output import SETTINGS, Commands, example, report
from imsyn.core.problems import Failure, Problem
from imsyn.core.root import find_root

strict_option = click.option(
    "--strict", is_flag=True, help="Fail on warnings too, apart from those in drafts."
)


@click.group(
    cls=Commands, context_settings=SETTINGS, epilog=example("imsyn-site init", "imsyn-site serve --watch")
)
@click.version_option(package_name="imsyn")
def main() -> None:
    """Build a notebook's site from its runs and notes."""
    # A build makes millions of objects that live to its end, and looking among them for garbage is wasted.
    gc.set_threshold(200_000, 50, 50)


@main.command(epilog=example("imsyn-site init --workflow"))
@click.option("--workflow", is_flag=True, help="Add a GitHub Actions workflow that publishes on each push.")
@click.option(
    "--install", metavar="REQUIREMENT", help="What the workflow gives pip.  [default: where you got imsyn]"
)
def init(workflow: bool, install: str | None) -> None:
    """Start a notebook in this folder."""
    from imsyn.site.init import init_notebook

    for line in init_notebook(Path.cwd().resolve(), workflow or bool(install), install):
        click.echo(line)
    click.echo(
        "Next: `imsyn exp new NAME` starts an experiment, and `imsyn-site serve --watch` shows the notebook."
    )


@main.command(epilog=example("imsyn-site build --strict"))
@click.option("--out", type=click.Path(path_type=Path), help="The output folder.  [default: build/]")
@strict_option
def build(out: Path | None, strict: bool) -> None:
    """Build the published notebook."""
    from imsyn.record.labels import count_text
    from imsyn.site.notebook import with_notebook
    from imsyn.site.writing.build import build

    root = find_root()
    out = out or root / "build"
    built = with_notebook(root, lambda notebook: build(notebook, out, strict))
    report(built.warnings)
    left_out = f" ({count_text(built.drafts, 'draft')} left out)" if built.drafts else ""
    click.echo(f"Built {count_text(built.pages, 'page')} into {os.path.relpath(out)}{left_out}")


@main.command(epilog=example("imsyn-site check --json", "imsyn-site check --unreviewed"))
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs and LLMs.")
@click.option("--unreviewed", is_flag=True, help="Also list the LLM-drafted blocks that await review.")
@strict_option
def check(as_json: bool, unreviewed: bool, strict: bool) -> None:
    """Report what `build` would, and write nothing."""
    from imsyn.site.notebook import Notebook, with_notebook
    from imsyn.site.reviewing import Awaiting, awaiting_review
    from imsyn.site.writing.build import check

    def examine(notebook: Notebook) -> tuple[list[Problem], list[Awaiting]]:
        return check(notebook, strict), list(awaiting_review(notebook)) if unreviewed or as_json else []

    try:
        problems, blocks = with_notebook(find_root(), examine)
    except Failure as failure:
        problems, blocks = failure.problems, []
    awaiting = [vars(block) | {"file": os.path.relpath(block.file)} for block in blocks]
    if as_json:
        listed = msgspec.to_builtins([problem.relative() for problem in problems])
        click.echo(json.dumps({"problems": listed, "awaiting_review": awaiting}, indent=1))
    else:
        for each in awaiting:
            click.echo("{file}:{line}: {kind} {anchor} is {state}".format_map(each))
        report(problems)
        if not problems:
            click.echo("No problems.")
    sys.exit(any(problem.severity == "error" for problem in problems))


@main.command(epilog=example("imsyn-site serve --watch --port 8080"))
@click.option("--watch", is_flag=True, help="Follow changes, and reload the browser.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(watch: bool, port: int) -> None:
    """Show the notebook, drafts included, on this machine alone."""
    import threading

    from imsyn.site.notebook import with_notebook
    from imsyn.site.serving.preview import Preview
    from imsyn.site.serving.server import Server
    from imsyn.site.serving.watch import Watcher, follow

    def tell(problems: list[Problem]) -> None:
        report(problems)
        if not problems:
            click.echo("No problems.", err=True)

    root = find_root()
    os.chdir(root)  # a checkout may remove the folder that this was started in
    preview = with_notebook(root, Preview, preview=True)
    server, watcher = Server(preview, port), Watcher(preview)
    if watch:
        watcher.start()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    click.echo(f"Serving at http://127.0.0.1:{server.server_port}/ (Ctrl-C stops it)")
    follow(preview, watcher.written, tell)


@main.command(epilog=example("imsyn-site publish --dry-run"))
@click.option("--remote", default="origin", show_default=True)
@click.option("--dry-run", is_flag=True, help="List what would become public, and push nothing.")
@click.option(
    "--force", is_flag=True, help="Replace the live site, even if that loses pages or others' files."
)
def publish(remote: str, dry_run: bool, force: bool) -> None:
    """Build the notebook and push it to the gh-pages branch."""
    from collections import Counter

    from imsyn.site.writing.publish import publish

    publication = publish(find_root(), remote, dry_run, force)
    report(publication.problems)
    tally = ", ".join(
        f"{count:,} {change}" for change, count in Counter(publication.changes.values()).items()
    )
    if dry_run:
        click.echo("\n".join(f"{change:<10}{name}" for name, change in publication.changes.items()))
        click.echo(f"Nothing was pushed. Files: {tally}.")
    elif publication.commit:
        click.echo(f"Pushed {publication.commit[:7]} to gh-pages on {remote}. Files: {tally}.")
    else:
        click.echo("The published site is up to date.")


@main.command(epilog=example("imsyn-site review my-conclusion", "imsyn-site review site_src/about.md"))
@click.argument("anchor")
@click.option("--yes", is_flag=True, help="Stamp it without asking.")
@click.option("--as", "reviewer", default="", metavar="WRITER", help="Who you are, of site.yaml's `writers`.")
def review(anchor: str, yes: bool, reviewer: str) -> None:
    """Record that you, the author, have reviewed an LLM-drafted block.

    ANCHOR may also be a block's FILE:LINE, or a page's file or name for its prose outside blocks.
    """
    from imsyn.site.notebook import with_notebook
    from imsyn.site.reviewing import find_for_review

    block = with_notebook(find_root(), lambda notebook: find_for_review(notebook, anchor, reviewer))
    click.echo(f"{os.path.relpath(block.file)}:{block.line}\n\n{block.text.strip()}\n")
    if yes or click.confirm("Have you read this, and do you stand by it?"):
        block.write_stamp()
        click.echo("Stamped. The stamp lapses if its words, live numbers, verdicts or quoted titles change.")
    else:
        click.echo("Left as it was.")
