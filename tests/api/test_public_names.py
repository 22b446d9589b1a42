import ast
import subprocess
import sys
from dataclasses import fields
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest

import pagelet
from pagelet.web.settings import SettingsOptions

RELEASED = {
    "pagelet": """Categories ContentReader Mark Not Page PageletError Repository Settings Summary Wrapper content diff
        discover learn load next_link patch rank repair sample teach to_arrow to_pandas to_polars watch write""",
    "pagelet.integrations.dask": "extract",
    "pagelet.integrations.responses": "extract page_of",
    "pagelet.integrations.scrapy": "WrapperSpider",
    "pagelet.rules": "Matcher Span parse",
    "pagelet.web": "Query crawl",
    "pagelet.wrapper.storage": "json_schema",
}
UNRELEASED = """Change Content Crawl Diff Doubt Evidence Explanation FetchError FetchedPages Form FormatError Health
    LearningError LoginError MissingExtraError Outcome PageError PageExplanation PartialRunWarning Problem Query
    RecordList Repair RepairError Report RepositoryError RuleChange Run SamplingError SiteOptions Skip StoredRun
    TeachingSession UsageError Watch WrapperError crawl fetch forms propose_repair"""


@pytest.mark.parametrize("module", RELEASED)
def test_the_released_names_are_still_there(module):
    assert [name for name in RELEASED[module].split() if not callable(getattr(import_module(module), name, None))] == []


def test_the_package_exports_exactly_these_names():
    assert pagelet.__all__ == sorted([*RELEASED["pagelet"].split(), *UNRELEASED.split()])
    assert [getattr(pagelet, name).__name__ for name in pagelet.__all__] == pagelet.__all__
    assert pagelet.__version__ == version("pagelet")


def test_type_checkers_see_the_same_names():
    nodes = ast.walk(ast.parse(Path(pagelet.__file__).read_text()))
    assert sorted(node.asname for node in nodes if isinstance(node, ast.alias) and node.asname) == pagelet.__all__


def test_the_keywords_are_the_fields_of_the_settings():
    assert list(SettingsOptions.__annotations__) == [field.name for field in fields(pagelet.Settings)]


def test_importing_loads_only_what_is_used():
    def loaded(program):
        command = [sys.executable, "-c", f"import sys, pagelet; {program}; print(*sys.modules)"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert [name for name in loaded("pass") if name.startswith("pagelet")] == ["pagelet"]
    assert not {"pagelet.web", "pagelet.learning", "asyncio"} & set(loaded("pagelet.load"))
