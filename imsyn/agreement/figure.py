"""The paper's Figure 2: seen and unseen pairings side by side, each with matching and mismatching nouns."""

from matplotlib.figure import Figure

from imsyn.record.cells import Cell
from imsyn.record.results import Results

_COLOURS = {"match": "#0072B2", "mismatch": "#D55E00"}


def seen_and_unseen(results: Results) -> Figure | None:
    """For the first arm that sweeps α alone. Oneshot arms, where α is infinite, stand at the right."""
    swept = (cells for cells in results.arms.values() if len(cells) > 1 and list(cells[0].point) == ["alpha"])
    if (cells := next(swept, None)) is None:
        return None
    alphas = [cell.point["alpha"] for cell in cells]
    oneshot = [cell for cell in results.cells() if results.params(cell).get("pairing") == "oneshot"][:1]
    beyond = alphas[-1] + (alphas[-1] - alphas[0]) / 6
    figure = Figure(figsize=(8.4, 3.7))
    for axes, pairings in zip(figure.subplots(1, 2, sharey=True), ("seen", "unseen"), strict=True):
        for nouns, colour in _COLOURS.items():
            means, lows, highs = _spread(cells, f"{pairings}_{nouns}")
            axes.plot(
                alphas, means, "o-" if nouns == "match" else "s-", color=colour, markersize=3, label=nouns
            )
            axes.fill_between(alphas, lows, highs, color=colour, alpha=0.14, linewidth=0)
            for mean, low, high in zip(*_spread(oneshot, f"{pairings}_{nouns}"), strict=True):
                axes.errorbar(
                    beyond, mean, [[mean - low], [high - mean]], fmt="D", color=colour, markersize=4
                )
        axes.axhline(50, color="#777777", linestyle=":", linewidth=1)
        axes.set(title=f"{pairings.title()} pairings", xlabel="α", ylim=(-2, 102))
        if oneshot:
            ticks = [tick for tick in axes.get_xticks() if alphas[0] <= tick <= alphas[-1]]
            axes.set_xticks([*ticks, beyond], [*(f"{tick:g}" for tick in ticks), "oneshot"])
    figure.axes[0].set_ylabel("pairs right (%)")
    figure.axes[0].legend(loc="lower right", title="other nouns")
    figure.set_label(
        f"All four conditions in arm {cells[0].arm}: mean ± one standard deviation. Chance is 50."
    )
    return figure


def _spread(cells: list[Cell], metric: str) -> tuple[list[float], list[float], list[float]]:
    """The means, and one standard deviation below and above them."""
    samples = [cell.sample(metric) for cell in cells]
    means, lows, highs = (
        [sample.mean + side * (sample.sd or 0) if sample else float("nan") for sample in samples]
        for side in (0, -1, 1)
    )
    return means, lows, highs
