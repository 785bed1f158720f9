"""What lm-evaluation-harness saves with `--log_samples`: a trial for each model and task."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.configs import as_params, read_json
from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.importing.tables.rows import read_objects
from imsyn.exp.tasks.trial import as_number
from imsyn.record.labels import is_number, value_text

KIND = "lm-evaluation-harness results"
_FILE = re.compile(r"(?:samples_(?P<task>.+)|results)_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl?")
_SETTINGS = ("model_args", "gen_kwargs", "limit")


def recognises(file: Path, options: Options) -> bool:
    return bool(_FILE.fullmatch(file.name))


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    names = {file: match for file in files if (match := _FILE.fullmatch(file.name))}
    for file, name in names.items():
        results = file.with_name(f"results_{name['date']}.json")
        summary = read_json(results) if results.exists() else {}
        if name["task"]:
            yield _read_task(file, name["task"], summary, reading)
        elif not any(file.parent.glob(f"samples_*_{name['date']}.jsonl")):
            groups = {group for group, tasks in summary.get("group_subtasks", {}).items() if tasks}
            tasks = [task for task in summary.get("results", {}) if task not in groups]
            yield from (_read_task(file, task, summary, reading) for task in tasks)


def _read_task(file: Path, task: str, summary: dict[str, Any], reading: Reading) -> FoundTrial:
    trial = FoundTrial(
        file, folder=file.parent, place=file.parent.parent, id=f"{file.parent.name} {file.name} {task}"
    )
    trial.arm = summary.get("model_name") or file.parent.name.replace("__", "/")
    trial.params = as_params({name: summary.get("config", {}).get(name) for name in _SETTINGS})
    trial.params |= {"benchmark": task, "num_fewshot": summary.get("n-shot", {}).get(task)}
    trial.params |= {name: summary.get(name) for name in ("system_instruction_sha", "chat_template_sha")}
    trial.params = {name: value for name, value in trial.params.items() if value is not None}
    if date := summary.get("date"):
        trial.started = datetime.fromtimestamp(int(date), UTC)
    # Its own figures stand, since not every metric is a mean over examples. They are named `metric,filter`.
    scores = {
        name: as_number(value)
        for name, value in summary.get("results", {}).get(task, {}).items()
        if "," in name and "_stderr" not in name and is_number(value)
    }
    samples = read_objects(file) if file.suffix == ".jsonl" else []
    filters = {name.partition(",")[2] for name in scores} | {row.get("filter", "none") for _, row in samples}

    def named(metric: str) -> str:
        return metric if len(filters) > 1 or metric == reading.options.metric else metric.partition(",")[0]

    trial.metrics = {named(name): value for name, value in scores.items()}
    examples: dict[Any, dict[str, Any]] = defaultdict(dict)
    for line, row in samples:
        if "doc_id" not in row:
            raise Failure(error("this sample has no `doc_id`", "Give the file as it was saved.", file, line))
        example, by = examples[row["doc_id"]], row.get("filter", "none")
        example |= {"id": row["doc_id"]} | _texts(row)
        example[named(f"response,{by}")] = _response(row)
        for name in row.get("metrics") or [name for name in row if name != "doc_id"]:
            if isinstance(row.get(name), int | float) and name != "target":
                example[named(f"{name},{by}")] = as_number(row[name])
    if examples:
        reading.keep_examples(trial, examples.values())
    return trial


def _requests(row: dict[str, Any]) -> list[list[Any]]:
    """Each is a prompt, and then a continuation to score or the options for writing one."""
    given = row.get("arguments", [])
    return [list(each.values()) for each in given.values()] if isinstance(given, dict) else given


def _texts(row: dict[str, Any]) -> dict[str, str]:
    requests, target = _requests(row), value_text(row.get("target", ""))
    if len(requests) > 1 and target.isdecimal() and int(target) < len(requests):
        target = value_text(requests[int(target)][1]).strip()
    return {"prompt": value_text(requests[0][0] if requests else row.get("doc", "")), "target": target}


def _response(row: dict[str, Any]) -> str:
    """What the model wrote, or the choice that it found likeliest."""
    responses, requests = row.get("filtered_resps", []), _requests(row)
    if len(responses) == len(requests) > 1 and all(isinstance(each, list) for each in responses):
        likeliest = max(range(len(responses)), key=lambda index: float(responses[index][0]))
        return value_text(requests[likeliest][1]).strip()
    return "\n".join(map(value_text, responses))
