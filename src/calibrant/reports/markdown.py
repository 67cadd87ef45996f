"""A document as GitHub-flavoured Markdown, to be posted. It quotes no row's content."""

import re
from collections.abc import Iterator

from calibrant.reports.document import Block, Bullets, Document, Paragraph, Table
from calibrant.reports.wording import printable

_MARKS = {"pass": "✅", "fail": "❌", "inconclusive": "⚠️"}
_SYNTAX = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)] )")
# GitHub links these even when escaped, unless something invisible breaks them up.
_LINKED = re.compile(r"(@|#(?=\d)|:(?=//)|\bwww(?=\.))", re.IGNORECASE)


def render(document: Document) -> str:
    first, *rest = map(_escaped, document.answer)
    parts = [f"## {_verdict(document.verdict)}: {_escaped(document.title)}", f"**{first}**", *rest]
    for section in document.sections:
        if section.title:
            verdict = f"{_verdict(section.verdict)}: " if section.verdict else ""
            parts.append(f"### {verdict}{_escaped(section.title)}")
        parts += filter(None, ("\n".join(_block(block)) for block in section.blocks))
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _escaped(block.text)
    elif isinstance(block, Bullets) and block.items:
        yield f"**{_escaped(block.caption)}**\n"
        yield from (f"- {_escaped(item)}" for item in block.items)
    elif isinstance(block, Table) and block.rows:
        shown = [
            (index, column) for index, column in enumerate(block.columns) if not column.private
        ]
        yield f"**{_escaped(block.caption)}**\n"
        yield _row([_escaped(column.title) for _, column in shown])
        yield _row(["--:" if column.kind == "number" else ":--" for _, column in shown])
        for row in block.rows:
            yield _row([(_verdict if c.kind == "verdict" else _escaped)(row[i]) for i, c in shown])


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _verdict(verdict: str) -> str:
    return f"{_MARKS[verdict]} {verdict}"


def _escaped(text: str) -> str:
    text = _LIST_NUMBER.sub(r"\1\\\2", _SYNTAX.sub(r"\\\g<0>", printable(text)))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _LINKED.sub(r"\1&#8203;", text)
