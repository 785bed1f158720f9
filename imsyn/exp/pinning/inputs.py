"""Finds an experiment's data files, checked against their checksums."""

import hashlib
import os
from pathlib import Path
from urllib.parse import urlsplit

from imsyn.core.files import user_path, visible_files
from imsyn.core.problems import Mistake, raise_if_errors
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.design.spec import Input


def fetch_inputs(experiment: Experiment, root: Path) -> dict[str, str]:
    paths, problems = {}, []
    for name, wanted in experiment.spec.inputs.items():
        try:
            paths[name] = str(_fetch(wanted, root))
        except Mistake as cause:
            problems.append(
                experiment.source.error(("inputs", name), f"input `{name}` {cause.message}", cause.hint)
            )
    raise_if_errors(problems)
    return paths


def _fetch(wanted: Input, root: Path) -> Path:
    checksum = (wanted.sha256 or "").lower()
    name = Path(urlsplit(wanted.url).path if wanted.url else wanted.path or "").name
    if checksum and (found := _in_data_folder(name, checksum)):
        return found
    if wanted.url:
        return _download(wanted.url, name, checksum)
    path = user_path(root, wanted.path or "")
    if not path.exists():
        raise Mistake(f"is not at {wanted.path}", "Paths are relative to the notebook's root.")
    if checksum and path.is_dir():
        raise Mistake("is a folder, which has no checksum", "Remove `sha256`, or name a file.")
    if checksum and (actual := _sha256(path)) != checksum:
        raise Mistake(f"has the checksum {actual}", "Restore the file, or correct `sha256`.")
    return path


def _in_data_folder(name: str, checksum: str) -> Path | None:
    """A file in $IMSYN_DATA with the right bytes, whatever it is called."""
    if not (folder := os.environ.get("IMSYN_DATA")):
        return None
    files = visible_files(user_path(Path.cwd(), folder).resolve())
    files.sort(key=lambda file: (file.name != name, file.stat().st_size))
    return next((file for file in files if _sha256(file) == checksum), None)


def _download(url: str, name: str, checksum: str) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, checksum, f"{checksum[:16]}-{name}", pooch.os_cache("imsyn")))
    except ValueError as cause:
        raise Mistake(f"was refused: {cause}", "Check `url` and `sha256`.") from None
    except OSError as cause:
        reason = getattr(getattr(cause, "response", None), "reason", type(cause).__name__)
        hint = "Check `url`, or put the file in a folder and name that in IMSYN_DATA."
        raise Mistake(f"could not be downloaded ({reason})", hint) from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
