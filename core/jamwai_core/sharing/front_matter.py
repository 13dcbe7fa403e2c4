"""YAML front matter as people type it. Every value is read as text, as it was written."""

import re
from dataclasses import dataclass

import yaml

from ..errors import InvalidInput

_BROKEN = "memory_fields.file_broken"
# YAML would take a glob that begins with `*` for an alias, and one with `!` for a tag.
_BARE_GLOB = re.compile(r"(?m)^([ \t]*(?:- +|[\w-]+: +|- +[\w-]+: +))([*!][^\n]*?)[ \t]*$")
_FLOW_LIST = re.compile(r"(?m)^([ \t]*(?:- +)?[\w-]+: *\[)([^\n]*)(?=\][ \t]*$)")
_ITEM = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|“[^”]*”|\{[^{}]*\}|[^,])+""")
_CURLY_QUOTED = re.compile(r"[“”„](.*)[“”]|[‘’](.*)[‘’]", re.S)
_SPACES = str.maketrans("\u00a0\u202f\u2009\u3000", "    ")

Value = str | list["Value"] | dict[str, "Value"]


@dataclass(frozen=True)
class Field:
    """One top-level key, with its value and the lines that it takes in the file."""

    key: str
    value: Value
    source: str


def _quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _quote_items(found: re.Match[str]) -> str:
    items = (item.strip() for item in _ITEM.findall(found[2]))
    is_bare = re.compile(r"[*!“]|[^\"'{\[].*[{\[]").match
    return found[1] + ", ".join(_quoted(item) if is_bare(item) else item for item in items)


def _value(node: yaml.Node) -> Value:
    if isinstance(node, yaml.SequenceNode):
        return [_value(item) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _value(item) for key, item in node.value}
    is_null = not node.style and node.value in ("~", "null")  # type: ignore[attr-defined]
    return "" if is_null else _unquoted(node.value)


def _unquoted(text: str) -> str:
    found = _CURLY_QUOTED.fullmatch(text.strip())
    return (found[1] or found[2] or "") if found else text


def parse(text: str) -> list[Field]:
    """Return the fields of the text between the two `---` lines."""
    prepared = _FLOW_LIST.sub(_quote_items, text.translate(_SPACES))
    prepared = _BARE_GLOB.sub(lambda found: found[1] + _quoted(found[2]), prepared)
    try:
        events = yaml.parse(prepared) if "&" in prepared else ()  # an alias needs an anchor
        if any(isinstance(event, yaml.AliasEvent) for event in events):
            raise InvalidInput(_BROKEN)  # aliases can nest without end
        root = yaml.compose(prepared, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InvalidInput(_BROKEN) from error
    if root is None:
        return []
    if not isinstance(root, yaml.MappingNode):
        raise InvalidInput(_BROKEN)
    lines = text.splitlines(keepends=True)
    starts = [key.start_mark.line for key, _ in root.value]
    return [
        Field(str(key.value), _value(node), "".join(lines[start:end]))
        for (key, node), start, end in zip(root.value, starts, [*starts[1:], None], strict=True)
    ]


def texts(name: str, value: Value, *, at_commas: bool = True) -> list[str]:
    """Return a value as a list of texts. A single text is split at commas outside braces."""
    if isinstance(value, str):
        value = [*map(_unquoted, _ITEM.findall(value))] if at_commas else [value]
    if isinstance(value, dict) or not all(isinstance(item, str) for item in value):
        raise InvalidInput("memory_fields.file_no_list", name=name)
    return [text for item in value if (text := str(item).strip())]
