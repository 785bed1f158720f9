"""The figures that every run gets. Each function returns None where its figure would say nothing."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from imsyn.charts.results_table import ErrorBars, across_text
from imsyn.record.cells import Cell, best_cell
from imsyn.record.curves import read_curve
from imsyn.record.folder import RunFolder
from imsyn.record.labels import is_number, symbol, trial_text, value_text
from imsyn.record.results import Results
from imsyn.record.trials import value_key

# Okabe and Ito's palette, which stays distinct with colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#999933"]
MARKERS = "os^Dv"
STYLE: Any = {
    "text.parse_math": False,  # a `$` in a name is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
MAX_PANELS = 9
MAX_ARMS = 24
MAX_POINTS = 1000


def standard_figures(results: Results, folder: RunFolder) -> dict[str, Figure]:
    metric = results.manifest.metric
    figures = {
        f"comparison_{metric}": _comparison(results, [metric]),
        "comparison_by_condition": _comparison(results, results.metrics) if results.metrics[1:] else None,
        f"peak_vs_{results.manifest.x}": _peak_against_x(results),
        "curves": _curves(results, folder),
    }
    return {name: figure for name, figure in figures.items() if figure}


def _comparison(results: Results, metrics: list[str]) -> Figure | None:
    """Each metric over the sweep, or arm by arm where nothing is swept."""
    metrics = [metric for metric in metrics if any(cell.sample(metric) for cell in results.cells())]
    if not metrics:
        return None
    figure, panels = _panels(metrics)
    subject = metrics[0] if len(metrics) == 1 else "Each metric"
    if results.across:
        for metric, axes in panels.items():
            _draw_across(axes, results, metric)
        _legend(figure, _arms(results))
        where = ", at each arm's best point" if results.tuned else ""
        figure.set_label(
            f"{subject} by {', '.join(results.manifest.across)}{where}: the {ErrorBars(results).describe()}."
        )
        return figure
    if not results.swept:
        for metric, axes in panels.items():
            _draw_arms(axes, results, metric)
        figure.set_figheight(max(2.2, 0.9 + 0.3 * len(_arms(results))) * _rows(len(panels)))
        figure.set_label(f"{subject} by arm: each seed, and the mean ± one standard deviation.")
        return figure
    x = max(results.swept, key=lambda name: len({value_key(c.point.get(name)) for c in results.cells()}))
    for metric, axes in panels.items():
        _draw_sweep(axes, results, metric, x)
    levels = [arm for arm in results.arms if not any(x in cell.point for cell in results.arms[arm])]
    _legend(figure, _arms(results), levels)
    others = ", ".join(symbol(name) for name in results.swept if name != x)
    caption = f"{subject} over {symbol(x)}: the mean over seeds ± one standard deviation"
    figure.set_label(caption + (f", at the {others} best for {results.manifest.metric}." if others else "."))
    return figure


def _draw_sweep(axes: Axes, results: Results, metric: str, x: str) -> None:
    place = _x_axis(axes, x, [cell.point[x] for cell in results.cells() if x in cell.point])
    for index, arm in enumerate(_arms(results)):
        columns = defaultdict(list)
        for cell in results.arms[arm]:
            columns[place.get(value_key(cell.point[x])) if x in cell.point else None].append(cell)
        chosen = {
            at: best_cell(cells, results.manifest.metric, results.manifest.goal)
            for at, cells in columns.items()
        }
        samples = {at: sample for at, cell in chosen.items() if cell and (sample := cell.sample(metric))}
        style = _style(index)
        if level := samples.pop(None, None):  # an arm outside the sweep is a level to compare with
            axes.axhline(level.mean, color=style["color"], linestyle="--")
            axes.axhspan(level.mean - (level.sd or 0), level.mean + (level.sd or 0), **_band(index))
        xs = sorted(at for at in samples if at is not None)
        means, spreads = np.array([[samples[at].mean, samples[at].sd or 0] for at in xs]).reshape(-1, 2).T
        axes.plot(xs, means, markersize=4 if len(xs) < 60 else 0, **style)
        axes.fill_between(xs, means - spreads, means + spreads, **_band(index))


def _draw_across(axes: Axes, results: Results, metric: str) -> None:
    """The arms side by side for each benchmark or the like, and last for their average."""
    arms, bars = _arms(results), ErrorBars(results)
    for index, arm in enumerate(arms):
        cell, shift = results.reported[arm], 0.6 * ((index + 0.5) / len(arms) - 0.5)
        for place, each in enumerate([*cell.parts, cell] if cell else []):
            if sample := each.sample(metric):
                axes.errorbar(
                    place + shift, sample.mean, yerr=bars.of(each, metric), capsize=2, **_style(index)
                )
    labels = [*(_short(across_text(point)) for point in results.across), "average"]
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, labels)) > 40 else {}
    axes.set_xticks(range(len(labels)), labels, **slant)
    axes.axvline(len(labels) - 1.5, color="#999999", linewidth=1)


def _draw_arms(axes: Axes, results: Results, metric: str) -> None:
    arms = _arms(results)
    for row, arm in enumerate(arms):
        if (cell := results.reported[arm]) and (sample := cell.sample(metric)):
            axes.plot(
                sample.values[:MAX_POINTS],
                [row] * min(sample.n, MAX_POINTS),
                "o",
                color=COLOURS[0],
                alpha=0.35,
            )
            axes.errorbar(sample.mean, row, xerr=sample.sd, fmt="|", markersize=14, color="#222222")
            if arm == results.manifest.baseline:
                axes.axvline(sample.mean, color=COLOURS[1], linestyle="--", linewidth=1)
    axes.set_yticks(range(len(arms)), [_short(arm) for arm in arms])
    axes.set(ylim=(len(arms) - 0.5, -0.5), xlabel=axes.get_ylabel(), ylabel="")
    axes.locator_params(axis="x", nbins=5)


def _peak_against_x(results: Results) -> Figure | None:
    x, metric = results.manifest.x, results.manifest.metric
    cells = [cell for cell in results.reported.values() if cell and x in results.params(cell)]
    if x is None or not cells:
        return None
    figure, panels = _panels([metric])
    place = _x_axis(panels[metric], x, [results.params(cell)[x] for cell in cells])
    rows = sorted(
        (place[value_key(results.params(cell)[x])], sample.mean, sample.sd or 0)
        for cell in cells
        if (sample := cell.sample(metric))
    )
    xs, means, spreads = zip(*rows, strict=True)
    line = "-" if len(set(xs)) == len(xs) else "none"
    panels[metric].errorbar(xs, means, yerr=spreads, capsize=3, linestyle=line, **_style(0))
    best = "best " if results.tuned else ""
    figure.set_label(f"Each arm's {best}mean {metric} ± one standard deviation, against {symbol(x)}.")
    return figure


def _curves(results: Results, folder: RunFolder) -> Figure | None:
    """Every seed's trace, at each arm's reported point, or at every point where there are few."""
    cells: list[Cell] = list(results.cells())
    everywhere = len(cells) <= len(COLOURS)
    if not everywhere:
        cells = [cell.parts[0] for arm in _arms(results) if (cell := results.reported[arm])]
    traces = defaultdict(list)
    for index, cell in enumerate(cells):
        for trial in list(cell.trials.values())[:20]:
            rows = read_curve(folder.path / trial.curve) if trial.curve else []
            for metric in dict.fromkeys(name for row in rows for name in row if name != "step"):
                points = [(row.get("step"), row[metric]) for row in rows if metric in row]
                if len(points) > 1:
                    traces[metric].append((index, _thinned(np.array(points, dtype=float))))
    if not traces:
        return None
    figure, panels = _panels(sorted(traces, key=lambda name: name != results.manifest.metric))
    for metric, axes in panels.items():
        for index, trace in traces[metric]:
            axes.plot(*trace.T, color=_style(index)["color"], linewidth=1, alpha=0.7)
        axes.set_xlabel("step")
    _legend(figure, [trial_text(cell.arm, cell.point) for cell in cells])
    where = "" if everywhere or not results.tuned else ", at each arm's best point"
    figure.set_label(f"Training curves, a line for each seed{where}.")
    return figure


def _thinned(trace: np.ndarray) -> np.ndarray:
    """A long trace cut down to the lowest and highest point of each stretch, so that spikes survive."""
    if len(trace) <= MAX_POINTS:
        return trace
    stretches = np.array_split(np.arange(len(trace)), MAX_POINTS // 2)
    extremes = [stretch[pick(trace[stretch, 1])] for stretch in stretches for pick in (np.argmin, np.argmax)]
    return trace[sorted(extremes)]


def _x_axis(axes: Axes, name: str, values: list[Any]) -> dict[Any, float]:
    """Set up an axis that suits the values, and return where each one lies on it."""
    axes.set_xlabel(symbol(name))
    distinct = {value_key(value): value for value in values}
    if not all(map(is_number, values)):
        axes.set_xticks(range(len(distinct)), [_short(value_text(value)) for value in distinct.values()])
        return {key: index for index, key in enumerate(distinct)}
    ordered = sorted(distinct.values())
    gaps = np.diff(ordered)
    if len(gaps) > 1 and ordered[0] > 0 and gaps[-1] >= 4 * gaps[0]:  # spaced by ratio
        axes.set_xscale("log")
        if len(ordered) <= 10:
            axes.set_xticks(ordered, [f"{value:g}" for value in ordered])
            axes.minorticks_off()
    return distinct


def _panels(metrics: list[str]) -> tuple[Figure, dict[str, Axes]]:
    metrics = metrics[:MAX_PANELS]
    rows = _rows(len(metrics))
    columns = math.ceil(len(metrics) / rows)
    figure = Figure(figsize=(7.2, 4.0) if len(metrics) == 1 else (8.4, 2.9 * rows + 0.4))
    panels = {
        name: figure.add_subplot(rows, columns, i + 1, ylabel=_short(name)) for i, name in enumerate(metrics)
    }
    return figure, panels


def _rows(panels: int) -> int:
    return math.ceil(panels / 2)


def _legend(figure: Figure, labels: list[str], levels: Collection[str] = ()) -> None:
    if len(labels) > 1:
        level: dict[str, Any] = {"linestyle": "--", "marker": ""}
        handles = [
            Line2D([], [], **_style(i) | (level if label in levels else {})) for i, label in enumerate(labels)
        ]
        figure.legend(handles, map(_short, labels), loc="outside lower center", ncols=min(len(labels), 4))


def _arms(results: Results) -> list[str]:
    return list(results.arms)[:MAX_ARMS]


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def _band(index: int) -> dict[str, Any]:
    return {"color": _style(index)["color"], "alpha": 0.14, "linewidth": 0}


def _short(text: str) -> str:
    return text if len(text) <= 32 else text[:31] + "…"
