"""The Lexicon Interchange Format (LIFT) 0.13, which FLEx and WeSay import."""

import uuid
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

# FLEx looks for an entry's sound in this folder, beside the file.
AUDIO_FOLDER = "audio"


class Entry(NamedTuple):
    key: str
    """It is the same in every export, so that FLEx updates the entry and does not add another."""
    form: str
    gloss: str
    note: str
    sound: str
    """The file's name, or nothing."""


def _text(parent: Element, tag: str, language: str, text: str) -> None:
    SubElement(SubElement(parent, tag, lang=language), "text").text = text


def format_lift(entries: Iterable[Entry], language: str, gloss_language: str) -> str:
    root = Element("lift", version="0.13", producer="pywordseg")
    for key, form, gloss, note, sound in entries:
        guid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"pywordseg:{language}:{key}"))
        entry = SubElement(root, "entry", id=f"{form}_{guid}", guid=guid)
        _text(SubElement(entry, "lexical-unit"), "form", language, form)
        if sound:
            SubElement(SubElement(entry, "pronunciation"), "media", href=sound)
        sense = SubElement(entry, "sense", id=str(uuid.uuid5(uuid.UUID(guid), "sense")))
        if gloss:
            _text(sense, "gloss", gloss_language, gloss)
        if note:
            _text(SubElement(entry, "note"), "form", gloss_language, note)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
