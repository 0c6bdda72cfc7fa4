"""The package's modules import each other in one direction only."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "src" / "sluice"


def imported_names(source: str) -> list[str]:
    """Return the full name of all that a module imports, even inside a function or under TYPE_CHECKING."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = ["sluice"] if node.level else []
            if node.module:
                parents.append(node.module)
            names += [".".join([*parents, alias.name]) for alias in node.names]
    return names


def import_order(sources: dict[str, str]) -> list[str]:
    """Sort modules so that each comes after those that it imports, or raise CycleError."""
    graph: TopologicalSorter[str] = TopologicalSorter()
    for module, source in sources.items():
        graph.add(module)
        for name in imported_names(source):
            package, _, rest = name.partition(".")
            imported = rest.partition(".")[0]
            if package == "sluice":
                graph.add(module, imported if imported in sources else "__init__")
    return list(graph.static_order())


def test_the_modules_have_no_import_cycle() -> None:
    order = import_order({path.stem: path.read_text() for path in PACKAGE.glob("*.py")})
    assert order.index("_gated") < order.index("_async")


@pytest.mark.parametrize(
    "source",
    [
        "from .a import A",
        "from . import a",
        "from . import A",
        "import sluice.a",
        "from sluice import A",
        "if TYPE_CHECKING:\n    from .a import A",
        "def later():\n    from .a import A",
    ],
)
def test_a_cycle_is_found_however_it_is_written(source: str) -> None:
    with pytest.raises(CycleError):
        import_order({"__init__": "from .a import A", "a": "from .b import B", "b": source})
