"""What `imsyn exp list` and `show` print."""

import click
import msgspec

from imsyn.charts.results_table import results_table
from imsyn.cli.output import report
from imsyn.cli.tables import print_results, print_table
from imsyn.core.problems import Failure
from imsyn.exp.running.deciding import registered_hypotheses
from imsyn.record.cells import Cell
from imsyn.record.checks import run_checks
from imsyn.record.folder import RunFolder
from imsyn.record.labels import trial_text
from imsyn.record.provenance import pinning_caveats
from imsyn.record.results import Results
from imsyn.stats.comparison import Comparison
from imsyn.stats.runs import runs_beside

FAILURES_SHOWN = 10


def print_runs(folders: list[RunFolder]) -> None:
    rows = []
    for folder in folders:
        try:
            results = Results.read(folder)
        except Failure as failure:
            report(problem.softened() for problem in failure.problems)
            rows.append([folder.id, "unreadable", "", "", ""])
            continue
        manifest = results.manifest
        done = sum(trial.metrics is not None for trial in results.trials)
        count = f"{done}/{manifest.planned_trials}" if manifest.planned_trials else str(done)
        best = results.text(results.best, manifest.metric)
        rows.append([folder.id, results.live_status(folder), count, manifest.metric, best])
    if rows:
        print_table(["run", "status", "trials", "metric", "best"], rows)
    else:
        click.echo("There are no runs yet. `imsyn exp new NAME` starts an experiment.")


def print_run(folder: RunFolder) -> None:
    find_run = runs_beside(folder)
    results = find_run(None).results
    code = results.manifest.code
    pinned = "not pinned"
    if code and code.commit:
        pinned = f"commit {code.commit[:7]}{' with uncommitted changes' * code.dirty}"
    click.echo(f"{folder.id} · {results.live_status(folder)} · {pinned}\n")
    for caveat in pinning_caveats(results):
        click.echo(f"{caveat}\n")
    print_results(find_run)
    print_hypotheses(folder)
    for trial in [trial for trial in results.trials if trial.metrics is None][:FAILURES_SHOWN]:
        click.echo(f"{trial_text(trial.arm, trial.point, trial.seed)} failed: {trial.error}")


def print_hypotheses(folder: RunFolder) -> None:
    hypotheses = registered_hypotheses(folder)
    for hypothesis in hypotheses:
        click.echo(f"\n{hypothesis.verdict.outcome.label}: {hypothesis.title}")
        for line in hypothesis.verdict.lines:
            click.echo(f"  {line.condition}\n    {line.mistake or line.evidence}")
    lines = [line for hypothesis in hypotheses for line in hypothesis.verdict.undecided]
    if counts := [line.need.count for line in lines if line.need and line.need.count]:
        command = f"imsyn exp extend {folder.id} --until-decided --replicates {2 * max(counts)}"
        click.echo(f"\n`{command}` adds seeds only where they are needed.")


def print_run_as_json(folder: RunFolder) -> None:
    find_run = runs_beside(folder)
    results = find_run(None).results
    manifest = results.manifest

    def numbers(cell: Cell) -> dict[str, object]:
        samples = {metric: sample for metric in results.metrics if (sample := cell.sample(metric))}
        metrics = {
            name: {"mean": s.mean, "sd": s.sd, "n": s.n, "by_seed": s.by_seed} for name, s in samples.items()
        }
        return {"point": cell.point, "metrics": metrics}

    arms = {
        row.arm: {
            "params": manifest.arms[row.arm].params if row.arm in manifest.arms else {},
            "result": row.headline,
            "flags": row.flags,
            "against_baseline": row.comparison and _comparison_fields(row.comparison),
            "points": [numbers(cell) for cell in results.arms[row.arm]],
        }
        for row in results_table(find_run).rows
    }
    shown = {
        "id": folder.id,
        "name": manifest.name,
        "status": results.live_status(folder),
        "code": manifest.code,
        "metric": manifest.metric,
        "goal": manifest.goal,
        "seeds": results.seeds,
        "baseline": manifest.baseline,
        "checks": {check.name: check.outcome for check in run_checks(results)},
        "arms": arms,
        "hypotheses": [
            {
                "title": each.title,
                "verdict": each.verdict.outcome.label,
                "conditions": {line.condition: line.evidence for line in each.verdict.lines},
            }
            for each in registered_hypotheses(folder)
        ],
    }
    click.echo(msgspec.json.format(msgspec.json.encode(shown), indent=1))


def _comparison_fields(comparison: Comparison) -> dict[str, object]:
    difference = comparison.difference
    return {
        "difference": difference and difference.value,
        "interval": difference and difference.interval,
        "verdict": comparison.verdict,
        "p": comparison.p,
        "reason": comparison.reason,
    }
