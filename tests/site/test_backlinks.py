import random

import networkx as nx
import pytest
from lab import PUBLISHED, text


def write_graph(lab, graph, pages):
    for page in range(pages):
        blocks = (
            f"::: result n{node} {{#n{node}}}\n{' '.join(f'@{{n{to}}}' for to in graph[node])}\n:::\n"
            for node in graph
            if node % pages == page
        )
        lab.record(f"r{page}", PUBLISHED + "".join(blocks))


@pytest.mark.parametrize("seed", range(12))
def test_backlinks_agree_with_networkx(lab, seed):
    rng = random.Random(seed)
    size = rng.choice([4, 15, 40, 160])
    graph = nx.gnm_random_graph(size, int(size * rng.uniform(0.7, 2.5)), seed, directed=True)
    graph.add_edges_from([(0, 0), (1, 2), (2, 1)])
    write_graph(lab, graph, pages=3)
    pages = [lab.page(f"r{page}") for page in range(3)]

    for node in graph:
        distances = nx.single_source_shortest_path_length(graph.reverse(copy=False), node)
        del distances[node]
        backlinks = pages[node % 3].find(id=f"n{node}").select_one(".backlinks")
        if not distances:
            assert backlinks is None
            continue
        direct = list(distances.values()).count(1)
        transitive = len(distances) - direct
        counted = f", {'100+' if transitive > 100 else transitive} transitive" if transitive else ""
        assert text(backlinks.summary) == f"Referenced by ({direct} direct{counted})"
        listed = {
            int(text(link)[1:]): depth
            for depth, level in enumerate(backlinks("ul"), 1)
            for link in level("a")
        }
        assert listed.items() <= distances.items()
        assert sorted(listed.values()) == sorted(distances.values())[:20]


@pytest.mark.parametrize(("length", "count"), [(102, "100"), (103, "100+")])
def test_the_transitive_count_stops_past_a_hundred(lab, length, count):
    write_graph(lab, nx.path_graph(length, nx.DiGraph).reverse(), pages=1)
    backlinks = lab.page("r0").select_one("#n0 .backlinks")
    assert text(backlinks.summary) == f"Referenced by (1 direct, {count} transitive)"
    assert "graph.html" in backlinks("a")[-1]["href"]


def test_a_reference_comes_from_the_innermost_block_or_else_the_page(lab):
    lab.write("site_src/about.md", "# About\n@{target} @{~target}")
    page = lab.page_of("""
        ::: intent Target {#target}
        :::
        ::: conclusion Outer {#outer}
        ::: result Inner {#inner}
        @{target}
        :::
        :::
    """)
    assert [text(link) for link in page.select("#target .backlinks a")] == ["About", "Inner"]
