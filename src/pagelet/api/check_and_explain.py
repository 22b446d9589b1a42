"""Checks and explains a wrapper, on pages or on its site."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from pagelet.api.arguments import PagesOrSources, pages_or_sources
from pagelet.api.site import Site, SiteOptions
from pagelet.maintenance.verification import Health
from pagelet.maintenance.verification.profiling import accepting
from pagelet.maintenance.verification.verifier import check_as, page_type_of
from pagelet.maintenance.verification.wrapper_page_types import page_types
from pagelet.page import Page
from pagelet.teaching.explain_site import PageExplanation, explain_site
from pagelet.teaching.repairing.check_site import sample_site
from pagelet.web import run_sync
from pagelet.wrapper.catalog import Fanout
from pagelet.wrapper.storage import WrapperFile


@dataclass(frozen=True)
class Verification:
    """The result of a check, and the pages that it read, each with the fanout that leads to it."""

    blueprint: WrapperFile
    health: Health
    pages: Sequence[tuple[Page, Fanout | None]]

    def accepted(self) -> WrapperFile:
        return accepting(self.blueprint, self.health, self.pages)


def verify(blueprint: WrapperFile, pages: PagesOrSources | None, **options: Unpack[SiteOptions]) -> Verification:
    given = pages_or_sources(pages, options)
    if isinstance(given, list):
        site = Site.of(given, options, blueprint.entry)
        return Verification(blueprint, *run_sync(sample_site(site.applied_to(blueprint), site.settings)))
    types = page_types(blueprint)
    sample = [(page, page_type_of(page, types).fanout) for page in given]
    return Verification(blueprint, check_as(blueprint, sample), sample)


def explain_sources(
    blueprint: WrapperFile, sources: Sequence[str], field: str | None, record: int | None, options: SiteOptions
) -> list[PageExplanation]:
    site = Site.of(sources, options, blueprint.entry)
    return site.run(lambda session: explain_site(session, blueprint.catalog, field, record))
