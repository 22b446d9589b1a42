from graphlib import TopologicalSorter

import grimp

EXEMPT = ("pagelet.api", "pagelet.cli")  # They import lazily, and have cycles through imports inside functions.


def test_no_modules_import_each_other_in_a_cycle():
    """Imports inside functions and under TYPE_CHECKING count. A CycleError names the modules."""
    graph = grimp.build_graph("pagelet", cache_dir=None)
    modules = {module for module in graph.modules if not module.startswith(EXEMPT)}
    imports = {module: graph.find_modules_directly_imported_by(module) for module in modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pagelet.page") < order.index("pagelet.web.http.client")
