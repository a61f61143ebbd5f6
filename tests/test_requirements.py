import ast
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
OWN = {path.parent.name for path in ROOT.glob("*/__init__.py")}
OPTIONAL, PART_OF_ANOTHER = {"ray"}, {"pydantic_core"}


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            yield from (name.partition(".")[0] for name in names)


def test_every_library_that_the_product_imports_is_declared():
    declared = set(re.findall(r"^[\w-]+", (ROOT / "requirements.txt").read_text().replace("_", "-"), re.MULTILINE))
    files = [file for package in OWN - {"tests", "benchmarks"} for file in (ROOT / package).rglob("*.py")]
    used = {name for file in files for name in imported(file)} - OWN - OPTIONAL - PART_OF_ANOTHER
    providers = packages_distributions()
    assert {"torch", "fastapi"} <= used
    for name in used - sys.stdlib_module_names:
        assert declared & {each.lower().replace("_", "-") for each in providers[name]}, name
