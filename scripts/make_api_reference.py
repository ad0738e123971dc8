"""Writes docs/api.md from the docstrings of the public names. A test checks that it is current."""

import ast
import inspect
import textwrap
from pathlib import Path

import pywordseg

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
HEAD = """# API reference

Every name here is in `pywordseg`. [Usage](usage.md#python) introduces them, and
[Plugins](plugins.md) the protocols. `python scripts/make_api_reference.py` writes this page.
"""


def is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def generic(node: ast.FunctionDef) -> str:
    parameters = ", ".join(map(ast.unparse, node.type_params))
    return f"{node.name}[{parameters}]" if parameters else node.name


def outline(node: ast.stmt) -> list[str]:
    """Gives the lines of a stub: signatures, fields and docstrings."""
    if is_text(node):
        return f'"""{inspect.cleandoc(node.value.value)}"""'.split("\n")
    if isinstance(node, ast.AnnAssign):
        return [f"{ast.unparse(node.target)}: {ast.unparse(node.annotation)}"]
    if isinstance(node, ast.ClassDef):
        bases = [ast.unparse(base) for base in node.bases]
        head = f"class {node.name}({', '.join(bases)}):" if bases else f"class {node.name}:"
        members = [each for each in node.body if is_public(each)]
    elif isinstance(node, ast.FunctionDef):
        marks = [ast.unparse(each) for each in node.decorator_list]
        signature = f"def {generic(node)}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}:"
        head = "\n".join(textwrap.wrap(signature, 96, subsequent_indent="        "))
        head = "".join(f"@{mark.removeprefix('cached_')}\n" for mark in marks) + head
        members = [each for each in node.body[:1] if is_text(each)]
    else:
        return []
    body = [line for member in members for line in outline(member)] or ["..."]
    return head.split("\n") + [f"    {line}".rstrip() for line in body]


def is_public(node: ast.stmt) -> bool:
    name = getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", "")
    return name == "__init__" or not name.startswith("_")


def reference() -> str:
    named = {name: getattr(pywordseg, name) for name in pywordseg.__all__ if name != "testing"}
    named["testing.check_plugin"] = pywordseg.testing.check_plugin
    sections = [HEAD]
    for name in sorted(named, key=lambda name: (inspect.isclass(named[name]), name)):
        [node] = ast.parse(inspect.getsource(named[name])).body
        if not ast.get_docstring(node):
            raise ValueError(f"pywordseg.{name} has no docstring.")
        sections.append(f"## {name}\n\n```pyi\n" + "\n".join(outline(node)) + "\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
