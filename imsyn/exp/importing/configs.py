"""Parameters from the files that lie beside a trial's log, and from Hydra's record of its job."""

import json
from pathlib import Path
from typing import Any

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, error
from imsyn.core.yamlfile import parse_yaml, read_scalar
from imsyn.exp.tasks.reading import flattened
from imsyn.record.manifest import Params

CONFIG_FILES = ("config.json", "config.yaml", "args.json", "args.yaml", "params.json", "hparams.yaml")
MAX_JSON_BYTES = 500_000_000


def params_beside(folder: Path) -> Params:
    params: Params = {}
    for file in (folder / name for name in CONFIG_FILES):
        if file.is_file():
            params |= as_params(read_json(file) if file.suffix == ".json" else _read_yaml(file))
    return params


def hydra_job(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / ".hydra/config.yaml").is_file()), None)


def hydra_params(job: Path) -> Params:
    """The composed config, and the choices such as `model=vit` that it was composed from."""
    params, file = as_params(_read_yaml(job / ".hydra/config.yaml")), job / ".hydra/overrides.yaml"
    for override in (_read_yaml(file) if file.is_file() else None) or []:
        name, equals, value = str(override).lstrip("+").partition("=")
        if equals and not name.startswith("~"):
            params.setdefault(name, read_scalar(value))
    return params


def as_params(config: Any) -> Params:
    """Nested settings by their dotted names."""
    return dict(flattened(config)) if isinstance(config, dict) else {}


def read_json(file: Path) -> Any:
    try:
        return json.loads(read_text(file, MAX_JSON_BYTES))
    except json.JSONDecodeError as cause:
        raise Failure(
            error(f"this is not valid JSON: {cause.msg}", "Was it cut short?", file, cause.lineno)
        ) from None


def _read_yaml(file: Path) -> Any:
    return parse_yaml(read_text(file), file).data
