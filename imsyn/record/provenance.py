"""How a run's trials were made and checked, in words for the terminal and the page."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from imsyn.record.labels import count_text
from imsyn.record.manifest import Difference, Verification
from imsyn.record.results import Results
from imsyn.record.trials import TrialRecord

NAMES_SHOWN = 8
FILES_FOR_A_FOLDER = 4  # from which it is named in their place
SEEDS_SHOWN = 50


def pinning_caveats(results: Results) -> Iterator[str]:
    """All that made some trial, and that a reader who checks out the commit doesn't get."""
    if unpinned := {name for launch in results.manifest.history for name in launch.unpinned}:
        yield f"Not pinned by the commit, and used by the trials: {names_text(unpinned)}."
    if exposed := [trial for trial in results.trials if trial.changed]:
        files = names_text({name for trial in exposed for name in trial.changed})
        yield (
            f"{files} changed while the run was under way, so {count_text(len(exposed), 'trial')}"
            f" can't be credited to the commit: {trials_text(exposed)}."
        )


def stale_figures(results: Results) -> set[str]:
    """The images that were drawn from other trials than the run now has."""
    manifest = results.manifest
    if not manifest.drawn_from:  # the first release drew them whenever the runner got to its end
        return set(manifest.captions) if manifest.origin == "runner" and not results.finished else set()
    count = sum(trial.metrics is not None for trial in results.trials)
    return {file for file, then in manifest.drawn_from.items() if then != count}


def names_text(names: Collection[str], most: int = NAMES_SHOWN) -> str:
    by_folder = defaultdict(list)
    for name in sorted(names):
        by_folder[name.rstrip("/").rpartition("/")[0]].append(name)
    shown = []
    for folder, its in by_folder.items():
        shown += [f"{len(its):,} files in {folder}/"] if folder and len(its) >= FILES_FOR_A_FOLDER else its
    return some_of(shown, most)


def trials_text(trials: Collection[TrialRecord]) -> str:
    seeds = defaultdict(set)
    for trial in trials:
        seeds[trial.arm].add(trial.seed)
    return "; ".join(
        f"{arm}, seeds {some_of([str(seed) for seed in sorted(its)], SEEDS_SHOWN)}"
        for arm, its in seeds.items()
    )


def verified_count(verification: Verification) -> str:
    """`4 of 12 trials`. The first release didn't record of how many."""
    if not verification.of:
        return count_text(verification.trials, "trial")
    return f"{verification.trials:,} of {count_text(verification.of, 'trial')}"


def verification_details(verification: Verification) -> Iterator[str]:
    yield from map(_difference_text, verification.differences)
    yield from (f"Could not run: {obstacle}" for obstacle in verification.obstacles)
    if verification.outcome != "identical" and verification.circumstances:
        yield f"Unlike in the run, {'; '.join(verification.circumstances[:NAMES_SHOWN])}."
    if verification.compared:
        yield f"Compared: {some_of(verification.compared)}."
    if verification.skipped:
        yield f"Skipped, as measures of the machine: {', '.join(verification.skipped)}."
    if verification.unpinned:
        yield f"Not pinned, and so not checked: {names_text(verification.unpinned)}."


def _difference_text(difference: Difference) -> str:
    was, again = ("not a number" if value is None else value for value in (difference.was, difference.again))
    text = f"{difference.trial}: {difference.metric} was {was} and is {again}"
    if difference.was is None or difference.again is None:
        return f"{text}."
    noise = "with no spread between seeds to set that beside"
    if difference.seed_sd:
        noise = f"or {difference.size / difference.seed_sd:.2g} times the sd between seeds"
    return f"{text}, {difference.size:.2g} apart, {noise}."


def some_of(names: list[str], most: int = NAMES_SHOWN) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
