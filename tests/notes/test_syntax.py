"""Each syntax's fixtures. A case is a title, the notes and what they render as, parted by lines of `.`.

What they render as is HTML, then `text:` and the plain text, then any problems. Blocks and slots, which a
site's theme renders, are written as tags that show what was parsed.
"""

from pathlib import Path

import pytest
from markdown_it.utils import read_fixture_file
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.myst_role import myst_role_plugin
from msgspec import structs

from imsyn.notes import syntax
from imsyn.notes.builder import Syntax
from imsyn.notes.dialect import SYNTAXES, Dialect
from imsyn.notes.html import HtmlRenderer
from imsyn.notes.parse import parse_notes
from imsyn.notes.settings import Settings, Writer
from imsyn.notes.text import plain_text
from imsyn.notes.tree import Block

FIXTURES = Path(__file__).with_name("syntax")
SETTINGS = Settings(
    writers={"lead": Writer("The Lead"), "assistant": Writer("A Model", llm=True)},
    macros=r"\newcommand{\loss}{L}",
)


class Showing(HtmlRenderer):
    def slot(self, node):
        fields = {name: value for name, value in structs.asdict(node).items() if value and name != "by"}
        return f"<{type(node).__name__} {' '.join(f'{name}={value!r}' for name, value in fields.items())}>"

    def credit(self, node):
        return f"<Credit {node.key}>"

    def table(self, node):
        return f"<Table {node.address}>"

    def body(self, nodes, by):
        return "".join(self.block(n) if isinstance(n, Block) else self.render([n], by) for n in nodes)

    def block(self, block):
        names = "".join(f" {name!r}" for name in (block.writer, block.reviewer) if name)
        opening = f"<Block {block.kind} #{block.id} by={block.by}{' retracted' * block.retracted}{names}>"
        return (
            f"{opening}{self.render(block.title, block.by)}\n{self.body(block.children, block.by)}</Block>\n"
        )


def rendered(notes, **options):
    document = parse_notes(notes, Path("notes.md"), SETTINGS, lambda key: key in ("a", "b"), **options)
    lines = [Showing().body(document.body, "author").strip()]
    lines += (f"footnote: {Showing().render(note.children, 'author').strip()}" for note in document.footnotes)
    texts = (plain_text(section.nodes).text for section in document.sections)
    lines.append(f"text: {' '.join(' '.join(texts).split())}".strip())
    lines += (f"line {problem.line}: {problem.message}" for problem in document.problems)
    return "\n".join(filter(None, lines)) + "\n"


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        pytest.param(notes, expected, id=f"{file.stem}: {title}")
        for file in sorted(FIXTURES.glob("*.txt"))
        for _, title, notes, expected in read_fixture_file(file)
    ],
)
def test_notes_render_as_their_fixture_says(notes, expected):
    assert rendered(notes) == expected


def test_every_syntax_has_fixtures():
    modules = {file.stem for file in Path(syntax.__file__).parent.glob("[!_]*.py")}
    assert modules <= {file.stem for file in FIXTURES.glob("*.txt")}


@pytest.mark.parametrize(
    ("plugin", "notes", "html"),
    [
        (myst_role_plugin, "[{abbr}`SGD`]{by=llm}", '<span data-by="llm"><code class="myst role">'),
        (
            lambda md: container_plugin(md, "aside", marker="%"),
            "::: llm\n%%% aside\nWords.\n%%%\n:::",
            '<span data-by="llm"><div class="aside">\n<p>Words.</p>\n</div>',
        ),
    ],
)
def test_a_stock_plugin_works_when_it_is_listed(plugin, notes, html):
    assert html in rendered(notes, dialect=Dialect([*SYNTAXES, Syntax(plugin)]))
