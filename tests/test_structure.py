"""The shape of the package."""

import re
from graphlib import TopologicalSorter

import grimp

from sharedtask.files import PACKAGE
from support import ROOT


def test_no_modules_import_each_other_even_lazily_or_for_their_types():
    graph = grimp.build_graph("sharedtask", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # The sorter raises an error that lists the modules of a cycle.
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_the_page_on_the_architecture_names_every_folder_and_only_paths_that_exist():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`(\w[\w/]*(?:/|\.py))`", page))
    parents = (ROOT, PACKAGE, PACKAGE / "sandbox", PACKAGE / "kinds")
    assert [path for path in named if not any((parent / path).exists() for parent in parents)] == []
    assert {f"{path.parent.name}/" for path in PACKAGE.glob("*/__init__.py")} <= named
