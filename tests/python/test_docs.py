import ast
import doctest
import re
from pathlib import Path

from rlhost.lib import _native


def test_manual_examples_pass(source_directory):
    page = source_directory / "docs/python.md"
    text = re.sub(r"^```.*", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.DocTestRunner(optionflags=flags).run(examples)
    assert (failed, attempted > 0) == (0, True)


def test_stub_matches_extension_module():
    stub = ast.parse(Path(_native.__file__).with_name("_native.pyi").read_text())

    def get_public_names(names):
        return {name for name in names if not name.startswith("_")}

    declared = {"version"}
    for node in stub.body:
        if isinstance(node, ast.FunctionDef):
            declared.add(node.name)
        elif isinstance(node, ast.ClassDef) and not node.bases:
            declared.add(node.name)
            assert get_public_names(m.name for m in node.body) == get_public_names(
                vars(getattr(_native, node.name))
            )
    assert declared == get_public_names(vars(_native))
