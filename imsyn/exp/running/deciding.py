"""A run's registered hypotheses, and the seeds to add where they are undecided."""

from dataclasses import dataclass

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, error
from imsyn.exp.design.experiment import Experiment
from imsyn.notes.text import plain_text
from imsyn.notes.tree import Expectation, walk
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import ExtraReplicates
from imsyn.stats.runs import runs_beside
from imsyn.stats.verdicts import BlockVerdict, judge

# One seed gives no verdict, so the next look has most of the error budget. Two seeds would waste it.
AFTER_ONE_SEED = 5


@dataclass(frozen=True)
class Hypothesis:
    title: str
    verdict: BlockVerdict


def registered_hypotheses(folder: RunFolder) -> list[Hypothesis]:
    """Those with conditions. As they were registered, whatever the notes now say."""
    if not folder.registered.exists():
        return []
    from imsyn.notes.parse import parse_notes  # slow to import, and most commands have no notes to read

    find_run, hypotheses = runs_beside(folder), []
    for section in parse_notes(read_text(folder.registered), folder.registered).sections:
        expectations = (node for node in walk(section.nodes) if isinstance(node, Expectation))
        conditions = [condition.expression for each in expectations for condition in each.conditions]
        if section.block and section.block.kind == "hypothesis" and conditions:
            title = " ".join(plain_text(section.block.title).text.split()) or section.id
            hypotheses.append(Hypothesis(title, judge(find_run, conditions)))
    return hypotheses


def check_decidable(folder: RunFolder, experiment: Experiment, most: int) -> None:
    if most < experiment.spec.replicates:
        message = f"the run already has {experiment.spec.replicates} seeds"
        raise Failure(error(message, "--replicates is the most that any point may have."))
    if not (hypotheses := registered_hypotheses(folder)):
        hint = "Those are in NAME.md, beside NAME.yaml, before the run. Use --replicates alone."
        raise Failure(error(f"{folder.id} has no registered hypothesis to decide", hint))
    lines = [line for hypothesis in hypotheses for line in hypothesis.verdict.lines]
    if all(line.mistake for line in lines):
        raise Failure(*(line.mistake.at(folder.registered) for line in lines if line.mistake))


def doubled_seeds(folder: RunFolder, hypotheses: list[Hypothesis], most: int) -> list[ExtraReplicates]:
    """Only at the points of this run that an undecided condition reads, and up to `most`."""
    wanted: list[ExtraReplicates] = []
    for line in (line for hypothesis in hypotheses for line in hypothesis.verdict.undecided):
        own = [selection for selection in line.selections if selection.run.id == folder.id]
        cells = [part for selection in own for cell in selection.eligible for part in cell.parts]
        # From the fewest, so that the points of one condition come to share all their seeds.
        fewest = min((len(cell.planned) for cell in cells), default=0)
        replicates = min(AFTER_ONE_SEED if fewest == 1 else 2 * fewest, most)
        wanted += (
            ExtraReplicates(cell.arm, cell.point, replicates)
            for cell in cells
            if len(cell.planned) < replicates
        )
    return wanted
