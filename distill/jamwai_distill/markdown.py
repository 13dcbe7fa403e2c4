"""A Markdown document as statements that make sense on their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from mdit_py_plugins.front_matter import front_matter_plugin

from jamwai_core.redact import without_private_spans

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# It only finds the block: YAML parsers reject Cursor's `globs: *.ts`.
_FRONT_MATTER = MarkdownIt("zero").use(front_matter_plugin)
_WRAP = re.compile(r"(?<=[^\n]{40}[^.!?\n])\n(?=[a-z])")
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")
_NO_KNOWLEDGE = re.compile(
    r"(?i)\W*(?:(?:table of )?contents|toc|licen[cs]e|acknowledge?ments?|contributors|sponsors?"
    r"|star history|credits|change ?log|badges|authors?|code of conduct|สารบัญ|สัญญาอนุญาต)\W*"
)
_BOILERPLATE = re.compile(
    r"(?i)this (?:file|document) (?:provides|contains|gives) (?:guidance|instructions|context)"
    r"|thanks? (?:you )?for"
)
_LONGEST, _SHORT_ITEM, _CODE_LINES = 700, 45, 8
_FRAGMENT, _LONGEST_LEAD, _STATEMENT_AS_LEAD = 25, 160, 100  # characters
_LEAST_WORDS, _LEAST_THAI_LETTERS, _LEAST_CHARACTERS = 3, 12, 15
_LEAST_BESIDE_LINKS = 20
_SHELLS = ("bash", "sh", "shell", "console", "zsh", "powershell")


@dataclass
class Statement:
    heading: str
    text: str


def front_matter(document: str) -> tuple[str, str]:
    """Return a document's front matter, and the rest."""
    text = document.lstrip()
    for token in _FRONT_MATTER.parse(text)[:1] if text.startswith("---") else []:
        if token.type == "front_matter" and token.map:
            return token.content, "\n".join(text.split("\n")[token.map[1] :])
    return "", document


def _blocks(body: str) -> list[Node]:
    return list(Node(_PARSER.parse(body)).children)


def _body(document: str) -> str:
    return without_private_spans(front_matter(document)[1])


def notes(document: str) -> Iterator[str]:
    """Yield notes as written: each list item, and each other line unless it is wrapped prose."""
    body = _body(document)
    lines = body.split("\n")
    for block in _blocks(body):
        for part in block.children if block.type in _LISTS else [block]:
            source = [line.strip() for line in lines[slice(*(part.map or (0, 0)))] if line.strip()]
            if part.type == "list_item":
                yield re.sub(r"^(?:[-*+]|\d+[.)])\s*(?:\[[ xX]\] )?", "", "\n".join(source))
            elif part.type in ("paragraph", "code_block"):
                text = "\n".join(line.lstrip("•· ") for line in source)
                yield from (
                    _WRAP.sub(" ", text) if text[:1].isupper() and text.endswith(".") else text
                ).split("\n")
            elif part.type in ("blockquote", "fence"):
                yield _text(part)
            elif part.type == "table":
                yield from _rows(part)


def statements(document: str) -> Iterator[Statement]:
    headings: dict[int, str] = {}
    blocks = _blocks(_body(document))
    lead = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.type == "heading":
            level = int(block.tag[1])
            headings = {
                **{depth: text for depth, text in headings.items() if depth < level},
                level: _text(block),
            }
            lead = ""
            continue
        if any(_NO_KNOWLEDGE.fullmatch(text) for text in headings.values()):
            continue
        if block.type == "paragraph" and following and following.type in (*_LISTS, *_CODE, "table"):
            text = _text(block)
            if text.endswith(":") or (len(text) < _SHORT_ITEM and not text.endswith(".")):
                lead = text.rstrip(":") + ": "
                continue
        below_title = [text for depth, text in headings.items() if depth > 1] or list(
            headings.values()
        )
        heading = " > ".join(
            re.sub(r"^[^\w`]*(?:\d+[.)] )?", "", text).rstrip(":") for text in below_title[-2:]
        )
        texts = list(_texts(block, lead)) or (
            [lead.rstrip(": ")] if len(lead) > _STATEMENT_AS_LEAD else []
        )
        yield from (Statement(heading, text) for text in texts if _is_whole(text))
        lead = ""


def _texts(block: Node, lead: str) -> Iterator[str]:
    if block.type in _LISTS:
        yield from _items(block, lead)
    elif block.type == "table":
        rows = list(_rows(block))
        if sum(map(len, rows)) <= 2 * _SHORT_ITEM * len(rows):
            yield from _packed(lead, rows, " | ")
        else:
            yield from (lead + row[:_LONGEST] for row in rows)
    elif block.type == "fence" and block.info.strip() in _SHELLS:
        groups = [group.strip() for group in block.content.split("\n\n")]
        fitting = [group for group in groups if 0 < len(group) <= _LONGEST]
        yield from _packed(f"{lead}\n" if lead else "", fitting, "\n")
    elif block.type in _CODE:
        if lead and (code := _text(block)):
            yield f"{lead.rstrip()}\n{code}"
    elif block.type in ("paragraph", "blockquote") and not _is_signpost(block):
        sentences = re.split(r"(?<=[.!?]) (?=[A-Z`])|(?<=[ก-๎]) (?=[ก-๎])", _text(block))
        yield from _packed("", sentences, " ")


def _items(block: Node, lead: str) -> Iterator[str]:
    texts = [text for item in block.children if not _is_signpost(item) and (text := _text(item))]
    length = sum(map(len, texts))
    if block.type == "ordered_list" and length <= _LONGEST:
        yield from _packed(lead, [f"{place}. {text}" for place, text in enumerate(texts, 1)], " ")
    elif length <= _SHORT_ITEM * len(texts):  # short items mean something only together
        yield from _packed(lead, texts, "; ")
    else:
        yield from _packed(lead, [text for text in texts if len(text) < _FRAGMENT], "; ")
        for text in (text for text in texts if len(text) >= _FRAGMENT):
            sentences = re.split(r"(?<=[.;]) ", text)
            yield from _packed(lead if len(lead) < _LONGEST_LEAD else "", sentences, " ")


def _packed(lead: str, parts: list[str], separator: str) -> Iterator[str]:
    pack: list[str] = []
    for part in parts:
        if pack and sum(map(len, pack)) + len(part) > _LONGEST:
            yield lead + separator.join(pack)
            pack = []
        pack.append(part[: _LONGEST * 3])
    if pack:
        yield lead + separator.join(pack)


def _rows(table: Node) -> Iterator[str]:
    head, *rows = (
        [_text(cell) for cell in row.children] for part in table.children for row in part.children
    )
    for row in rows:
        yield ", ".join(
            f"{name}: {cell}" if name else cell
            for name, cell in zip(head, row, strict=False)
            if cell
        )


def _text(node: Node) -> str:
    if node.type == "text":
        return node.content
    if node.type == "code_inline":
        return f"`{node.content}`"
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if node.type in _CODE:
        code = node.content.strip()
        return code if code.count("\n") < _CODE_LINES and not re.search("[│├└┌─]", code) else ""
    if node.type == "html_inline" and "private" in node.content.lower():
        return node.content  # never closed, so the write gate hides the rest of the statement
    if node.type in ("image", "html_inline", "html_block", "s"):
        return ""
    separator = (
        "; " if node.type in _LISTS else " " if node.type in ("list_item", "blockquote") else ""
    )
    text = separator.join(filter(None, map(_text, node.children)))
    return re.sub(r"^\[(?:[ xX]|![A-Z]+)\] ", "", text.strip()) if node.type == "inline" else text


def _is_signpost(node: Node) -> bool:
    """Badges, tables of contents and "see also": little is left without the links."""
    links = [_text(link) for link in node.walk() if link.type == "link"]
    letters, linked = (len(re.sub(r"\W", "", text)) for text in (_text(node), "".join(links)))
    return bool(links) and letters - linked < _LEAST_BESIDE_LINKS


def _is_whole(text: str) -> bool:
    enough = (
        len(text.split()) >= _LEAST_WORDS
        or len(re.findall("[ก-๎]", text)) >= _LEAST_THAI_LETTERS
        or "\n" in text
    )
    return (
        enough
        and len(text) >= _LEAST_CHARACTERS
        and not text.endswith(":")
        and not _BOILERPLATE.match(text)
    )
