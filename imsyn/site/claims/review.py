"""Whether the author has reviewed an LLM's block as it now stands."""

import hashlib
from typing import Literal

from imsyn.core.problems import Mistake
from imsyn.site.notebook import Notebook
from imsyn.site.outline import BlockOutline, Outline
from imsyn.stats.evaluate import Evaluator

Review = Literal["author", "reviewed", "unreviewed", "lapsed"]


def review_of(notebook: Notebook, page: Outline, block: BlockOutline) -> Review:
    if not block.has_llm_text:
        return "author"
    if block.stamp is None:
        return "unreviewed"
    return "reviewed" if block.stamp == stamp_for(notebook, page, block, block.stamped_words) else "lapsed"


def stamp_for(notebook: Notebook, page: Outline, block: BlockOutline, words_digest: str) -> str:
    """A digest of what a reader sees: the block's words, and its live numbers as they are shown."""
    shown = [number_text(notebook, page, expression) for expression in block.numbers]
    return hashlib.sha256(" ".join([words_digest, *shown]).encode()).hexdigest()[:12]


def number_text(notebook: Notebook, page: Outline, expression: str) -> str:
    try:
        return Evaluator(notebook.run_finder(page)).number(expression).text()
    except Mistake:
        return "?"  # reported where its own page is rendered
