"""A Markdown document as statements that make sense on their own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from mdit_py_plugins.front_matter import front_matter_plugin

from jamwai_core.privacy.redact import redact
from jamwai_core.sharing import published

# Without HTML, so that `<Suspense>` stays text. `_MARKUP` takes out what is only layout.
_MARKUP = re.compile(
    r"(?s)<!--.*?-->|^[ \t]*(?:</?(?:a|b|br|center|details|div"
    r"|h[1-6]|hr|img|p|picture|source|summary"
    r"|sub|sup|table|td|tr)\b[^<>]*>[ \t]*)+$|<(?:img|a) [^<>]*(?:src|href)=[^<>]*>|</a>|<br ?/?>",
    re.M,
)
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# It only finds the block: YAML parsers reject Cursor's `globs: *.ts`.
_FRONT_MATTER = MarkdownIt("zero").use(front_matter_plugin)
_WRAP = re.compile(r"(?<=[^\n]{40}[^.!?\n])\n(?=[a-z])")
# Text that is pasted from a page may have no-break spaces around a list's or a heading's mark.
_PASTED_MARK = re.compile(r"(?m)^[ \xa0]*(?:[-*+]|#{1,6}|\d{1,9}[.)])[ \xa0]+")
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")
_NO_KNOWLEDGE = re.compile(
    r"(?i)\W*(?:(?:table of )?contents|toc|licen[cs]e|acknowledge?ments?|contributors|sponsors?"
    r"|star history|credits|change ?log|badges|authors?|.*code of conduct"
    r"|release notes|(?:cross-)?references|see also|สารบัญ|สัญญาอนุญาต)\W*"
)
_BOILERPLATE = re.compile(
    r"(?i)this (?:file|document) (?:provides|contains|gives) (?:guidance|instructions|context)"
    r"|thanks? (?:you )?for|ไฟล์นี้สำหรับ|//|.{0,100}\b(?:the above|(?:list|table"
    r"|example|section)s? (?:above|below))"
)
_BINDING = re.compile(
    r"(?i)\b(?:never|always|must|do not|don't)\b|^(?:avoid|no|prefer|use)\b|ห้าม|ต้อง|อย่า(?!ง)"
)
_SHORTEST_RULE = 10  # characters
_LONGEST, _SHORT_ITEM, _LONGEST_CODE, _LONGEST_TOPIC = 700, 45, 1200, 3000
# It makes no sense without what stands before it.
_DEPENDENT = re.compile(
    r"(?i)\W*(?:this (?!project|repo|app|package|library|code ?base)|these|that|those|it|they|then"
    r"|so|but|and|or|otherwise|however|also|instead|here|for (?:example|instance)|e\.g|example|why"
    r"|how to apply|reason|note|alternatively|good|bad|after that|the same|full"
    r" (?:details?|rationale)|for the (?:first|second|third|last)|\w+"
    r" again|next|finally"
    r"|the (?:first \w+ is|second|third|fourth|former|latter))\b|ตัวอย่าง|จากนั้น"
    # Or its first words point at the page.
    r"|^[—–]|.{0,160}\b(?:that same|these (?:files|documents)|all (?:three|four|five)\b(?! [a-z])"
    r"|this (?:sentence|paragraph|section)"
    r"|(?<!is )(?:above|below)(?=[,.:;]| (?:is|are|describes?|shows?|appl\w+)\b))"
)
_GENERAL = re.compile(
    r"(?i)overview|introduction|usage|examples?|notes?|summary|features|requirements"
)
_PLAIN_TITLE = re.compile(
    r"(?i)\W*(?:my |project )?(?:notes?|memory|memories|index|rules|preferences|โน้ต|บันทึก)\W*"
)
_FRAGMENT, _LONGEST_LEAD, _STATEMENT_AS_LEAD = 25, 160, 100  # characters
_LEAST_WORDS, _LEAST_THAI_LETTERS, _LEAST_CHARACTERS = 3, 12, 15
_LEAST_BESIDE_LINKS = 20


@dataclass
class Statement:
    """A piece of a document that makes sense alone, with the heading above it."""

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


def front_matter_field(document: str, name: str) -> str:
    """Return a one-line field of a document's front matter, or an empty string."""
    found = re.search(rf"(?m)^\s*{name}:[ \t]*(.*)", front_matter(document)[0])
    return found[1].strip().strip("\"'") if found else ""


def _body(document: str) -> str:
    """Return a document without its front matter, layout markup, secrets and published block.

    It is redacted whole, as splitting could part a key or a private span from its marks.
    """
    body = redact(published.without_block(front_matter(document)[1]))
    body = _PASTED_MARK.sub(lambda mark: mark[0].replace("\xa0", " "), body)
    parts = re.split(r"(?ms)(^[ \t]*```.*?^[ \t]*```|`[^`\n]+`)", body)
    return "".join(part if place % 2 else _MARKUP.sub("", part) for place, part in enumerate(parts))


def _under_headings(body: str) -> Iterator[tuple[dict[int, str], list[Node]]]:
    headings: dict[int, str] = {}
    for is_heading, blocks in groupby(_blocks(body), key=lambda block: block.type == "heading"):
        if not is_heading:
            yield headings, list(blocks)
            continue
        for block in blocks:
            level, text = int(block.tag[1]), re.sub(r"^[^\w`<]*(?:\d+[.)] )?", "", _text(block))
            above = {depth: title for depth, title in headings.items() if depth < level}
            headings = {**above, level: text.rstrip(":")}


def _led(blocks: list[Node]) -> Iterator[tuple[str, Node]]:
    """Yield each block with the line that introduces it, if one does."""
    lead = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        text = _text(block) if block.type == "paragraph" else ""
        opens = following and following.type in (*_LISTS, *_CODE, "table")
        if opens and text and (text.endswith(":") or (len(text) < _SHORT_ITEM and text[-1] != ".")):
            lead = text.rstrip(":") + ": "
        else:
            yield lead, block
            lead = ""


def _joined(texts: Iterable[str], limit: int) -> list[str]:
    """Join each text that depends on the one before it to that."""
    whole: list[str] = []
    for text in texts:
        if whole and _DEPENDENT.match(text) and len(whole[-1]) + len(text) < limit:
            whole[-1] += f"\n{text}"
        else:
            whole.append(text)
    return whole


def notes(document: str, *, one_topic: bool = False) -> Iterator[str]:
    """Yield notes as written, each with its heading and the line that opens its list.

    A file that names its subject in front matter is one note, as is a short one on `one_topic`.
    """
    body = _body(document).strip()
    subject = front_matter_field(document, "description") or front_matter_field(document, "name")
    is_list = any(block.type in _LISTS for block in _blocks(body)[:2])
    if body and (subject or (one_topic and not is_list)) and len(body) <= _LONGEST_TOPIC:
        words = re.findall(r"\w+", subject.lower())
        yield body if all(word in body.lower() for word in words) else f"{subject}: {body}"
        return
    lines = body.split("\n")
    for headings, blocks in _under_headings(body):
        titles = [
            title
            for title in (subject, *headings.values())
            if title and not _PLAIN_TITLE.fullmatch(title)
        ]
        heading = f"{' > '.join(titles[-2:])}: " if titles else ""
        own = (
            lead + note
            for lead, block in _led(blocks)
            for note in _as_written(block, lines)
            if note
        )
        yield from (heading + text for text in _joined(own, _LONGEST_TOPIC))


def _as_written(block: Node, lines: list[str]) -> Iterator[str]:
    for part in block.children if block.type in _LISTS else [block]:
        source = [line.strip() for line in lines[slice(*(part.map or (0, 0)))] if line.strip()]
        if part.type == "list_item":
            item = re.sub(r"^(?:[-*+]|\d+[.)])\s*(?:\[[ xX]\] )?", "", "\n".join(source))
            yield "" if re.match(r"\[.*\]\(.*\.md\)", item) else item  # an index of other files
        elif part.type in ("paragraph", "code_block"):
            text = "\n".join(line.lstrip("•· ") for line in source)
            is_prose = text[:1].isupper() and text.endswith(".")
            yield from (_WRAP.sub(" ", text) if is_prose else text).split("\n")
        elif part.type == "table":
            yield from _rows(part)
        else:
            yield part.content.strip() if part.type == "fence" else _text(part)


def statements(document: str, *, rules: bool = True) -> Iterator[Statement]:
    """Yield the statements of a document, without boilerplate such as licences.

    In a file of `rules` each list item stands alone. Elsewhere only a whole sentence does.
    """
    for headings, blocks in _under_headings(_body(document)):
        if any(_NO_KNOWLEDGE.fullmatch(text) for text in headings.values()):
            continue
        titles = [text for depth, text in headings.items() if depth > 1]
        if not titles or (len(titles) == 1 and not rules and _GENERAL.fullmatch(titles[0])):
            titles = list(headings.values())
        heading = " > ".join(titles[-2:])
        texts = _section(blocks, titles[-1] if titles else "", rules=rules)
        for place, text in enumerate(_joined(texts, _LONGEST_CODE)):
            is_code = blocks[0].type in _CODE and not place
            if (is_code or _is_whole(text) or (rules and _is_short_rule(text))) and not (
                place and _DEPENDENT.match(text)
            ):
                yield Statement(heading, text)


def _section(blocks: list[Node], title: str, *, rules: bool) -> list[str]:
    texts: list[str] = []
    for lead, block in _led(blocks):
        own = list(_texts(block, lead, rules=rules))
        # Code shows what was just said, and a title such as "Notes" gives a list no subject.
        follows = block.type in _CODE or (block.type in _LISTS and _GENERAL.fullmatch(title))
        if follows and texts and not lead and len(texts[-1]) + sum(map(len, own)) < _LONGEST_CODE:
            texts[-1] = "\n".join([texts[-1], *own])
        elif block.type not in _CODE or lead or title:
            texts += own or ([lead.rstrip(": ")] if len(lead) > _STATEMENT_AS_LEAD else [])
    return texts


def _texts(block: Node, lead: str, *, rules: bool) -> Iterator[str]:
    if block.type in _LISTS:
        yield from _items(block, lead, rules=rules)
    elif block.type == "table":
        yield from _packed(lead, list(_rows(block)), " | ", _LONGEST_TOPIC)
    elif block.type in _CODE:
        if code := _text(block):
            yield f"{lead.rstrip()}\n{code}".lstrip()
    elif block.type in ("paragraph", "blockquote") and not _is_signpost(block):
        sentences = re.split(r"(?<=[.!?]) (?=[A-Z`])|(?<=[ก-๎]) (?=[ก-๎])", _text(block))
        yield from _on_one_subject("", sentences)


def _items(block: Node, lead: str, *, rules: bool) -> Iterator[str]:
    texts = [text for item in block.children if not _is_signpost(item) and (text := _text(item))]
    length = sum(map(len, texts))
    is_index = 2 * sum(" — " in text[:_SHORT_ITEM] for text in texts) > len(texts)  # name — gloss
    completes_lead = len(lead) > _SHORT_ITEM and not any(text.endswith(".") for text in texts)
    if rules and not (is_index or completes_lead) and _are_rules(texts, block.type):
        # Each has to stand alone, so that it can have a guard of its own.
        for text in _joined(texts, _LONGEST):
            sentences = re.split(r"(?<=[.;]) ", text)
            yield from _on_one_subject(lead if len(lead) < _LONGEST_LEAD else "", sentences)
    elif block.type == "ordered_list":
        yield from _packed(lead, [f"{place}. {text}" for place, text in enumerate(texts, 1)], " ")
    elif (
        length <= _SHORT_ITEM * len(texts)
        or is_index
        or completes_lead
        or not (rules or all(item[-1] == "." for item in texts))
    ):
        # They mean something only together.
        yield from _packed(lead, texts, "; ")
    else:
        texts = _joined(texts, _LONGEST)
        yield from _packed(lead, [text for text in texts if len(text) < _FRAGMENT], "; ")
        for text in (text for text in texts if len(text) >= _FRAGMENT):
            sentences = re.split(r"(?<=[.;]) ", text)
            yield from _on_one_subject(lead if len(lead) < _LONGEST_LEAD else "", sentences)


def _are_rules(texts: list[str], list_type: str) -> bool:
    """Return whether a list's items are separate rules, and not steps, names or fragments."""
    binding = sum(bool(_BINDING.search(text)) for text in texts)
    if list_type == "ordered_list":
        return 2 * binding > len(texts)
    sentences = sum(text.endswith(".") or bool(_BINDING.search(text)) for text in texts)
    return bool(binding) and 2 * sentences > len(texts)


def _on_one_subject(lead: str, sentences: list[str]) -> Iterator[str]:
    """Split a long paragraph into parts, repeating its first sentence in each."""
    first, *rest = sentences
    if rest and len(first) < _LONGEST_LEAD:
        yield from _packed(f"{lead}{first} ", rest, " ")
    else:
        yield from _packed(lead, sentences, " ", _LONGEST_CODE)


def _packed(lead: str, parts: list[str], separator: str, limit: int = _LONGEST) -> Iterator[str]:
    pack: list[str] = []
    for part in parts:
        if pack and sum(map(len, pack)) + len(part) > limit:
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
        return code if len(code) <= _LONGEST_CODE and not re.search("[│├└┌─]", code) else ""
    if node.type in ("image", "s"):
        return ""
    separator = (
        "; " if node.type in _LISTS else " " if node.type in ("list_item", "blockquote") else ""
    )
    text = separator.join(filter(None, map(_text, node.children)))
    return re.sub(r"^\[(?:[ xX]|![A-Z]+)\] ", "", text.strip()) if node.type == "inline" else text


def _is_signpost(node: Node) -> bool:
    """Return whether a block is little but links, as badges and tables of contents are."""
    links = [_text(link) for link in node.walk() if link.type == "link"]
    letters, linked = (len(re.sub(r"\W", "", text)) for text in (_text(node), "".join(links)))
    return bool(links) and letters - linked < _LEAST_BESIDE_LINKS


def _is_short_rule(text: str) -> bool:
    is_rule = _BINDING.search(text) or (text.endswith(".") and not _BOILERPLATE.match(text))
    return bool(is_rule) and len(text) >= _SHORTEST_RULE and not text.endswith(":")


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
