"""`imsyn gen`: the agreement task's data, as English."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from imsyn.cli.output import example
from imsyn.core.problems import error, raise_if_errors

if TYPE_CHECKING:
    from imsyn.agreement.grammar import Grammar


@click.group(epilog=example("imsyn gen dataset --alpha 1.2 | head"))
def gen() -> None:
    """Write the agreement task's sentences or minimal pairs."""


def language_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--alpha", type=float, help="How concentrated the pairings are.  [default: 1]"),
        click.option("--pairing", type=click.Choice(["zipfian", "oneshot"])),
        click.option("--vocab", type=int, help="Noun lemmas, and as many verbs.  [default: 40]"),
        click.option("--holdout", type=int, help="Unseen nouns for each verb.  [default: 10]"),
        click.option("--seed", type=click.IntRange(min=0), default=42, show_default=True),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@gen.command(epilog=example("imsyn gen dataset --alpha 1.2 --out data"))
@language_options
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for the three splits."
)
def dataset(seed: int, out: Path | None, **language: Any) -> None:
    """Print a seed's sentences, or write train.txt, valid.txt and test.txt."""
    grammar = _grammar(language)
    for split, sentences in grammar.dataset(seed).items():
        text = "".join(f"{sentence}\n" for sentence in grammar.english(sentences))
        if out:
            out.mkdir(parents=True, exist_ok=True)
            (out / f"{split}.txt").write_text(text)
            text = f"{out / split}.txt: {len(sentences):,} sentences\n"
        click.echo(text, nl=False)


@gen.command(epilog=example("imsyn gen pairs --alpha 1.2 --out pairs.tsv"))
@language_options
@click.option("--out", type=click.File("w"), default="-", help="A file, in place of standard output.")
def pairs(seed: int, out: TextIO, **language: Any) -> None:
    """Print the pairs that a seed's model is scored on, separated by tabs."""
    from imsyn.agreement.grammar import CONDITIONS

    grammar = _grammar(language)
    out.write("condition\tgrammatical\tungrammatical\n")
    for condition in CONDITIONS:
        drawn = grammar.pairs(condition, seed)
        for good, bad in zip(grammar.english(drawn[:, 0]), grammar.english(drawn[:, 1]), strict=True):
            out.write(f"{condition}\t{good}\t{bad}\n")


def _grammar(options: dict[str, Any]) -> "Grammar":
    from imsyn.agreement.grammar import Grammar
    from imsyn.agreement.settings import complaints, read_settings

    params = {name: value for name, value in options.items() if value is not None}
    raise_if_errors(map(error, complaints(params)))
    return Grammar(read_settings(params))
