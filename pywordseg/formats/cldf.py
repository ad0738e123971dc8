"""A word list in the Cross-Linguistic Data Formats (CLDF) 1.0."""

import json
from collections.abc import Sequence
from typing import Any

from .lift import AUDIO_FOLDER, Entry
from .table import format_csv

TERMS = "http://cldf.clld.org/v1.0/terms.rdf#"
# Each table's file, component, and columns with their terms.
TABLES = {
    "forms.csv": (
        "FormTable",
        {
            "ID": "id",
            "Language_ID": "languageReference",
            "Parameter_ID": "parameterReference",
            "Form": "form",
            "Comment": "comment",
            "Media_ID": "mediaReference",
        },
    ),
    "languages.csv": ("LanguageTable", {"ID": "id", "Name": "name"}),
    "parameters.csv": ("ParameterTable", {"ID": "id", "Name": "name"}),
    "media.csv": (
        "MediaTable",
        {"ID": "id", "Media_Type": "mediaType", "Download_URL": "downloadUrl"},
    ),
}
REFERENCES = {
    "Language_ID": "languages.csv",
    "Parameter_ID": "parameters.csv",
    "Media_ID": "media.csv",
}


def _schema(name: str) -> dict[str, Any]:
    component, columns = TABLES[name]
    keys = [
        {"columnReference": [column], "reference": {"resource": file, "columnReference": ["ID"]}}
        for column, file in REFERENCES.items()
        if column in columns
    ]
    described = [
        {
            "name": column,
            "propertyUrl": TERMS + term,
            "datatype": "anyURI" if "URL" in column else "string",
        }
        for column, term in columns.items()
    ]
    schema = {"columns": described, "primaryKey": ["ID"], "foreignKeys": keys}
    return {"url": name, "dc:conformsTo": TERMS + component, "tableSchema": schema}


def format_cldf(entries: Sequence[Entry], language: str) -> dict[str, str]:
    """Gives each file's text. A gloss is a parameter, and so is each unknown meaning."""
    meanings = [entry.gloss or k for k, entry in enumerate(entries)]
    parameters = {meaning: k for k, meaning in enumerate(dict.fromkeys(meanings), 1)}
    numbered = list(enumerate(zip(entries, meanings, strict=True), 1))
    rows: dict[str, Sequence[Sequence[object]]] = {
        "forms.csv": [
            (k, language, parameters[meaning], e.form, e.note, k if e.sound else "")
            for k, (e, meaning) in numbered
        ],
        "languages.csv": [(language, language)],
        "parameters.csv": [(k, m if isinstance(m, str) else "") for m, k in parameters.items()],
        "media.csv": [
            (k, "audio/wav", f"{AUDIO_FOLDER}/{e.sound}") for k, (e, _) in numbered if e.sound
        ],
    }
    metadata = {
        "@context": "http://www.w3.org/ns/csvw",
        "dc:conformsTo": TERMS + "Wordlist",
        # Text that a spreadsheet would run has a space in front, which readers of CLDF trim.
        "dialect": {"commentPrefix": None, "trim": True},
        "tables": [_schema(name) for name in TABLES],
    }
    files = {name: format_csv([list(TABLES[name][1]), *own], " ") for name, own in rows.items()}
    return files | {"Wordlist-metadata.json": json.dumps(metadata, indent=1) + "\n"}
