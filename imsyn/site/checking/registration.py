"""Whether a hypothesis still means what it meant when it was registered. Its words alone can't show that."""

from urllib.parse import quote

from msgspec import Struct

from imsyn.core.problems import Mistake
from imsyn.notes.tree import Block
from imsyn.record.manifest import Manifest
from imsyn.site.checking.findings import Pinned
from imsyn.site.checking.names import Names
from imsyn.site.reading.registration import RUN_NAME, History, Registration
from imsyn.site.reading.trials import published_manifest
from imsyn.stats.verdicts import BlockVerdict


class Registered(Struct):
    registration: Registration | None
    caveat: str = ""  # says more exactly why it was not written before the run
    pinned: Pinned | None = None


def check_registration(
    names: Names, block: Block, history: History, verdict: BlockVerdict | None
) -> Registered:
    registration = history.registrations.get(block.id)
    if registration in (None, "retroactive"):
        return Registered(registration)
    try:
        manifest = names.find_run(None).results.manifest
    except Mistake:  # which checking the run reports
        return Registered(registration)
    pinned = _pinned(published_manifest(names.step, manifest), history.lines[block.id])
    if registration == "edited":
        renamed = history.renamed.get(block.id)
        if not renamed or any(names.meant_at(old, manifest.started) != new for old, new in renamed):
            return Registered(registration, pinned=pinned)
        registration = history.unchanged  # it only names its runs by their ids
    if any(_means_another_run(names, name, manifest) for name in RUN_NAME.findall(" ".join(block.words))):
        return Registered("edited", "now reads another run than it was written about", pinned)
    if verdict and verdict.gained_points:
        return Registered("edited", "now reads arms or points that were added later", pinned)
    runs = {each.run.id: each.results.manifest for each in (verdict.selections if verdict else [])}
    if (
        runs
        and names.origin.source.id not in runs
        and all(run.started <= manifest.started for run in runs.values())
    ):
        return Registered("retroactive", "written after the run that it reads", pinned)
    return Registered(registration, pinned=pinned)


def _means_another_run(names: Names, name: str, manifest: Manifest) -> bool:
    try:
        return names.meant_at(name, manifest.started) not in (None, names.find_run(name).id)
    except Mistake:  # which is reported where it stands
        return False


def _pinned(manifest: Manifest, line: int) -> Pinned | None:
    code, file = manifest.code, manifest.registered_in
    if not (code and code.commit and file):
        return None
    url = f"{code.repo}/blob/{code.commit}/{quote(file)}?plain=1#L{line}" if code.repo else ""
    return Pinned(code.commit[:7], file, url)
