"""Numbers a page's equations, and gives each formula the rows that its `\\\\` and `&` ask for."""

import re
from dataclasses import dataclass, field

from imsyn.core.problems import Mistake, suggest

_WHOLE = re.compile(r"\\begin\{(equation|align|gather|multline)(\*?)\}(.*)\\end\{\1\2\}([.,;]?)", re.DOTALL)
_STRUCTURE = re.compile(r"\\begin\b|\\end\b|\\\\(?:\[[^\]]*\])?|\\.|[{}&]")
_LABEL = re.compile(r"\\label\s*\{([^{}]*)\}")
_TAG = re.compile(r"\\tag(\*?)\s*\{((?:[^{}]|\{[^{}]*\})*)\}")
_NO_NUMBER = re.compile(r"\\no(?:number|tag)\b")


@dataclass
class Equations:
    count: int = 0
    numbers: dict[str, str] = field(default_factory=dict)  # by label

    def arranged(self, latex: str) -> tuple[str, list[str]]:
        """With each number as a `\\tag`, and its labels apart."""
        whole = _WHOLE.fullmatch(latex)
        if whole and f"\\end{{{whole[1]}{whole[2]}}}" in whole[3]:
            raise Mistake("this holds two environments", "Put each in a formula of its own.")
        kind, body = (whole[1], whole[3] + whole[4]) if whole else ("equation", latex)
        is_numbered = bool(whole and not whole[2])
        rows, has_columns = _rows(body)
        if kind == "equation" and (has_columns or len(rows) > 1):
            if len(_TAG.findall(body)) + len(_LABEL.findall(body)) > 1 and not is_numbered:
                kind = "align" if has_columns else "gather"
            else:
                inner = "aligned" if has_columns else "gathered"
                rows = [f"\\begin{{{inner}}}{body}\\end{{{inner}}}"]
        elif kind == "multline":
            rows = [body]
        tagged = "\\\\".join(self._tagged(row, is_numbered) for row in rows)
        if kind != "equation" or "\\tag" in tagged:
            tagged = f"\\begin{{{kind}*}}{tagged}\\end{{{kind}*}}"
        return tagged, [label.strip() for label in _LABEL.findall(body)]

    def with_numbers(self, latex: str, form: str) -> str:
        """Each `\\eqref` and `\\ref` becomes its number, in this format."""

        def number(reference: re.Match[str]) -> str:
            if (label := reference[2].strip()) not in self.numbers:
                hint = suggest(label, self.numbers) or "Give one a `\\label{…}`."
                raise Mistake(f"no equation on this page has the label `{label}`", hint)
            return form.format(f"({self.numbers[label]})" if reference[1] else self.numbers[label])

        return re.sub(r"\\(eq)?ref\{([^{}]*)\}", number, latex)

    def _tagged(self, row: str, is_numbered: bool) -> str:
        labels, star, number = _LABEL.findall(row), "", ""
        if tag := _TAG.search(row):
            star, number = tag[1], re.sub(r"\\text\w*|[{}$]", "", tag[2]).strip()
        elif labels or (is_numbered and not _NO_NUMBER.search(row)):
            self.count += 1
            number = str(self.count)
        for label in map(str.strip, labels):
            if label in self.numbers:
                raise Mistake(f"the label `{label}` is used twice", "Rename one.")
            self.numbers[label] = number
        bare = _NO_NUMBER.sub("", _TAG.sub("", _LABEL.sub("", row)))
        return f"{bare}\\tag{star}{{{number}}}" if number else bare


def _rows(latex: str) -> tuple[list[str], bool]:
    """Those that are not within braces or an environment, and whether they have columns."""
    rows, start, depth, has_columns = [], 0, 0, False
    for match in _STRUCTURE.finditer(latex):
        depth += (match[0] in ("{", "\\begin")) - (match[0] in ("}", "\\end"))
        if not depth and match[0].startswith("\\\\"):
            rows.append(latex[start : match.start()])
            start = match.end()
        has_columns |= not depth and match[0] == "&"
    return [*rows, latex[start:]] if latex[start:].strip() else rows, has_columns
