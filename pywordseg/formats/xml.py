"""Reads XML within limits."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..errors import InputError
from .text import reading

LARGEST_FILE = 256 << 20
DEEPEST_NESTING = 32
_LINE = " line"


def line_of(element: Element) -> int:
    return int(element.attrib[_LINE])


def read_xml(path: Path, root: str, verbatim: bool = False) -> Element:
    """Gives the root element, which must have this name. No external file is read. A
    `verbatim` tree can be written again: it has its comments, and no line numbers."""
    parser, builder, depth = expat.ParserCreate(), TreeBuilder(insert_comments=verbatim), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > DEEPEST_NESTING:
            raise InputError(f"its elements nest deeper than the limit of {DEEPEST_NESTING}.", path)
        builder.start(
            tag, attributes | ({} if verbatim else {_LINE: str(parser.CurrentLineNumber)})
        )

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(*_: object) -> None:
        raise InputError("its DOCTYPE declares entities, which no annotation tool does.", path)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    parser.CommentHandler = builder.comment
    try:
        with reading(path, LARGEST_FILE), path.open("rb") as file:
            parser.ParseFile(file)
    except expat.ExpatError as error:
        reason = expat.errors.messages[error.code]
        raise InputError(f"this is not XML: {reason}.", path, error.lineno) from None
    except (LookupError, ValueError) as error:
        raise InputError(f"this cannot be read: {error}. Save it as UTF-8.", path) from None
    if (element := builder.close()).tag != root:
        raise InputError(f"its root element is {element.tag}, and not {root}.", path)
    return element
