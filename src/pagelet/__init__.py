"""Show it a result or two. It gets every result, behind every link, and tells you what changed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagelet.api.changes import diff as diff
    from pagelet.api.changes import patch as patch
    from pagelet.api.content import ContentReader as ContentReader
    from pagelet.api.content import content as content
    from pagelet.api.crawling import Crawl as Crawl
    from pagelet.api.discovery import crawl as crawl
    from pagelet.api.discovery import discover as discover
    from pagelet.api.learning import TeachingSession as TeachingSession
    from pagelet.api.learning import learn as learn
    from pagelet.api.learning import teach as teach
    from pagelet.api.notebook import RecordList as RecordList
    from pagelet.api.output import PartialRunWarning as PartialRunWarning
    from pagelet.api.output import to_arrow as to_arrow
    from pagelet.api.output import to_pandas as to_pandas
    from pagelet.api.output import to_polars as to_polars
    from pagelet.api.output import write as write
    from pagelet.api.pages import FetchedPages as FetchedPages
    from pagelet.api.pages import fetch as fetch
    from pagelet.api.pages import forms as forms
    from pagelet.api.repairing import propose_repair as propose_repair
    from pagelet.api.repairing import repair as repair
    from pagelet.api.sampling import sample as sample
    from pagelet.api.site import SiteOptions as SiteOptions
    from pagelet.api.watching import Watch as Watch
    from pagelet.api.watching import watch as watch
    from pagelet.api.wrapper import Wrapper as Wrapper
    from pagelet.api.wrapper import load as load
    from pagelet.changes import Change as Change
    from pagelet.changes import Diff as Diff
    from pagelet.content_extraction import Content as Content
    from pagelet.errors import LearningError as LearningError
    from pagelet.errors import MissingExtraError as MissingExtraError
    from pagelet.errors import PageError as PageError
    from pagelet.errors import PageletError as PageletError
    from pagelet.errors import UsageError as UsageError
    from pagelet.errors import WrapperError as WrapperError
    from pagelet.formats import FormatError as FormatError
    from pagelet.learning.cotesting import Doubt as Doubt
    from pagelet.learning.examples import Mark as Mark
    from pagelet.learning.examples import Not as Not
    from pagelet.maintenance.repair.result import Repair as Repair
    from pagelet.maintenance.repair.result import RepairError as RepairError
    from pagelet.maintenance.repair.result import RuleChange as RuleChange
    from pagelet.maintenance.verification import Health as Health
    from pagelet.maintenance.verification import Problem as Problem
    from pagelet.page import Page as Page
    from pagelet.page.forms.form import Form as Form
    from pagelet.pagination import next_link as next_link
    from pagelet.repository import Repository as Repository
    from pagelet.repository import RepositoryError as RepositoryError
    from pagelet.repository import StoredRun as StoredRun
    from pagelet.sampling.categories import Categories as Categories
    from pagelet.sampling.database_selection import rank as rank
    from pagelet.sampling.sampler import SamplingError as SamplingError
    from pagelet.sampling.summary import Summary as Summary
    from pagelet.teaching.explain_site import PageExplanation as PageExplanation
    from pagelet.watching import Outcome as Outcome
    from pagelet.web import Evidence as Evidence
    from pagelet.web import FetchError as FetchError
    from pagelet.web import Query as Query
    from pagelet.web import Report as Report
    from pagelet.web import Run as Run
    from pagelet.web import Settings as Settings
    from pagelet.web import Skip as Skip
    from pagelet.web.errors import LoginError as LoginError
    from pagelet.wrapper.explain import Explanation as Explanation

    __version__: str

# Each name is imported on first use, so that `import pagelet` and the command line start quickly.
_EXPORTS = {
    "api.changes": ["diff", "patch"],
    "api.content": ["ContentReader", "content"],
    "api.crawling": ["Crawl"],
    "api.discovery": ["crawl", "discover"],
    "api.learning": ["TeachingSession", "learn", "teach"],
    "api.repairing": ["propose_repair", "repair"],
    "api.notebook": ["RecordList"],
    "api.output": ["PartialRunWarning", "to_arrow", "to_pandas", "to_polars", "write"],
    "api.pages": ["FetchedPages", "fetch", "forms"],
    "api.sampling": ["sample"],
    "api.site": ["SiteOptions"],
    "api.watching": ["Watch", "watch"],
    "api.wrapper": ["Wrapper", "load"],
    "changes": ["Change", "Diff"],
    "content_extraction": ["Content"],
    "errors": ["LearningError", "MissingExtraError", "PageError", "PageletError", "UsageError", "WrapperError"],
    "formats": ["FormatError"],
    "learning.cotesting": ["Doubt"],
    "learning.examples": ["Mark", "Not"],
    "maintenance.repair.result": ["Repair", "RepairError", "RuleChange"],
    "maintenance.verification": ["Health", "Problem"],
    "page": ["Page"],
    "page.forms.form": ["Form"],
    "pagination": ["next_link"],
    "repository": ["Repository", "RepositoryError", "StoredRun"],
    "sampling.categories": ["Categories"],
    "sampling.database_selection": ["rank"],
    "sampling.sampler": ["SamplingError"],
    "sampling.summary": ["Summary"],
    "teaching.explain_site": ["PageExplanation"],
    "watching": ["Outcome"],
    "web": ["Evidence", "FetchError", "Query", "Report", "Run", "Settings", "Skip"],
    "web.errors": ["LoginError"],
    "wrapper.explain": ["Explanation"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:  # Type checkers would otherwise accept any name.
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("pagelet")
        if name not in _MODULES:
            raise AttributeError(f"module 'pagelet' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"pagelet.{_MODULES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
