"""Summarises hidden document databases through their search forms."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Unpack

from pagelet.api.arguments import as_names, check_keywords
from pagelet.api.site import Site, SiteOptions
from pagelet.sampling.sampler import Sampler, SamplingPlan
from pagelet.sampling.summary import Summary
from pagelet.web import run_sync


class SampleOptions(SiteOptions, total=False):
    """The keyword arguments of `sample`: those of `SiteOptions`, and the options of `pagelet sample`."""

    documents: int
    per_query: int
    queries: int
    seed: int
    terms: str | Sequence[str]  # Searched for first.
    box: str | None
    links: str | None
    keep_templates: bool
    settings: Mapping[str, Any] | None  # The fields of `Settings` in one dict.


class SamplingRun:
    """As `sample`, with a `report` that another thread can read while `run` works."""

    def __init__(self, url: str, **options: Unpack[SampleOptions]) -> None:
        check_keywords(options, SampleOptions.__annotations__)
        rest: dict[str, Any] = {**options, "terms": as_names(options.get("terms", ()))}
        plan = SamplingPlan(
            **{field.name: rest.pop(field.name) for field in fields(SamplingPlan) if field.name in rest}
        )
        settings = rest.pop("settings", None) or {}
        site = Site.of(url, {**settings, **rest})
        self._sampler = Sampler(site.entry, site.settings, plan)
        self.report = self._sampler.report

    def run(self) -> Summary:
        return run_sync(self._sampler.run())


def sample(url: str, **options: Unpack[SampleOptions]) -> Summary:
    """Describe the database behind the search form at `url`, as `pagelet sample` does.

    Pages that could not be fetched are named in the summary's `partial`.
    """
    return SamplingRun(url, **options).run()
