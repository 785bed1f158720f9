"""Condenses a task's description of every point into the lines of the page's Setup."""

from collections import defaultdict
from collections.abc import Hashable

from imsyn.record.manifest import Params, SetupRow
from imsyn.record.trials import point_key


def setup_rows(described: list[tuple[str, Params, dict[str, str]]]) -> list[SetupRow]:
    """From each arm, point and its lines, one row for each distinct line, with where it holds."""
    by_label: dict[str, dict[str, list[tuple[Params, str]]]] = defaultdict(lambda: defaultdict(list))
    for arm, point, lines in described:
        for label, text in lines.items():
            by_label[label][arm].append((point, text))
    all_arms = list(dict.fromkeys(arm for arm, _, _ in described))
    rows: dict[Hashable, SetupRow] = {}
    for label, by_arm in by_label.items():
        for arm, texts in by_arm.items():
            for text, points in _where_each_holds(texts).items():
                key = label, text, tuple(map(point_key, points))
                rows.setdefault(key, SetupRow(label, text, points=points)).arms.append(arm)
    for row in rows.values():
        if row.arms == all_arms:
            row.arms = []
    return list(rows.values())


def _where_each_holds(texts: list[tuple[Params, str]]) -> dict[str, list[Params]]:
    """Each text with its points, cut down to the parameters that the text depends on."""
    deciding = [name for name in texts[0][0] if _depends_on(name, texts)]
    places: dict[str, dict[Hashable, Params]] = defaultdict(dict)
    for point, text in texts:
        place = {name: point[name] for name in deciding}
        places[text][point_key(place)] = place
    return {text: [place for place in found.values() if place] for text, found in places.items()}


def _depends_on(name: str, texts: list[tuple[Params, str]]) -> bool:
    seen: dict[Hashable, str] = {}
    return any(seen.setdefault(point_key(point | {name: None}), text) != text for point, text in texts)
