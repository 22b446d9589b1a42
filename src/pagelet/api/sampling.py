"""Summaries of hidden document databases, and what they are good for."""

from collections.abc import Mapping, Sequence
from typing import Any

from pagelet import web
from pagelet.sampling.categories import Categories
from pagelet.sampling.database_selection import rank
from pagelet.sampling.sampler import Sampler, SamplingPlan
from pagelet.sampling.summary import Summary
from pagelet.wrapper.entry import Entry

__all__ = ["Categories", "Summary", "rank", "sample"]


def sample(
    url: str,
    *,
    terms: str | Sequence[str] = (),
    fill: Mapping[str, str | tuple[str, ...]] | None = None,
    login: Mapping[str, str] | None = None,
    browser: bool = False,
    settings: Mapping[str, Any] | None = None,
    **plan: Any,
) -> Summary:
    """Describe the database behind the search form at `url`, as `pagelet sample` does.

    `terms` are sent first. The `plan` may set `documents`, `per_query`, `queries`, `seed`, `box`, `links` and
    `keep_templates`. Pages that could not be had are named in the summary's `partial`.
    """
    entry = Entry(sources=(url,), fill=dict(fill or {}), login=dict(login or {}), browser=browser)
    first = [terms] if isinstance(terms, str) else terms
    return web.run_sync(Sampler(entry, web.Settings(**(settings or {})), SamplingPlan(terms=first, **plan)).run())
