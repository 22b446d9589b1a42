"""Making wrappers from examples."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fspath
from typing import Any, Literal, TypedDict, Unpack

from msgspec.structs import replace

from pagelet.api.wrapper import FilePath, Wrapper
from pagelet.learning.cotesting import doubts
from pagelet.learning.examples import Example
from pagelet.learning.field_options import FieldOptions, apply_field_options, as_text
from pagelet.learning.learner import EMPTY_CATALOG, ExampleInput, LabelledPage, learn_catalog, with_wildcards
from pagelet.maintenance.verification import profiled
from pagelet.page import Page
from pagelet.wrapper.catalog import Catalog
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.storage import FORMAT, WrapperFile


class LearnOptions(TypedDict, total=False):
    id: str | Sequence[str]
    facilitators: str | Sequence[str]
    attributes: str | Sequence[str]
    only_attributes: str | Sequence[str]
    types: Mapping[str, str]  # Field to "integer", "decimal", "price", "date" or "url".
    wildcards: Mapping[str, str]  # Token classes of your own, as regular expressions.
    base: Wrapper  # An earlier round's wrapper, to add to or correct.


def learn(
    examples: Iterable[LabelledPage], unlabelled: Iterable[Page] = (), **options: Unpack[LearnOptions]
) -> Wrapper:
    """Learn from pages at hand: each with one record's values, or with a list of some of its records.

    `unlabelled` pages of the same kind help to choose among the rules that fit.
    """
    catalog, level = learn_catalog(examples, unlabelled, _base(options))
    extractor = Extractor(as_text(catalog))
    records = [record for parent in level.parents for record in extractor.extract(parent.page)]
    catalog, notes = apply_field_options(catalog, records, _field_options(options))
    url = level.parents[0].page.url
    fresh = WrapperFile(format=FORMAT, entry=Entry(sources=(url,) if url else ()), catalog=catalog)
    blueprint = replace(options["base"].blueprint, catalog=catalog) if "base" in options else fresh
    return Wrapper(profiled(blueprint, [parent.page for parent in level.parents]), doubts(level), notes)


def teach(
    sources: FilePath | Iterable[FilePath],
    examples: ExampleInput | Sequence[ExampleInput],
    *,
    fill: Mapping[str, str] | None = None,
    login: Mapping[str, str] | None = None,
    browser: bool = False,
    pages_are: Literal["results", "records"] | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Unpack[LearnOptions],
) -> Wrapper:
    """Learn from a site, as `pagelet learn` does: it finds the list, the chain and the detail pages by itself."""
    from pagelet import web
    from pagelet.teaching.examples_file import TrainingSet, gather
    from pagelet.teaching.learn_site import LearnResult, SiteLearner
    from pagelet.web.entry import split_login, with_sources

    earlier = options["base"].blueprint if "base" in options else None
    named = [fspath(one) for one in ([sources] if isinstance(sources, str | PathLike) else sources)]
    entry = with_sources(earlier.entry if earlier else Entry(), named)
    kept, secrets = split_login(login or {})
    entry = replace(
        entry,
        fill={**entry.fill, **(fill or {})},
        login={**entry.login, **kept},
        browser=browser or entry.browser,
    )
    told = gather([examples] if isinstance(examples, Mapping | Example) else examples, earlier=earlier).examples

    async def run() -> LearnResult:
        async with web.Session(entry, web.Settings(**{"secrets": secrets, **(settings or {})})) as session:
            return await SiteLearner(session).teach(
                TrainingSet(
                    examples=told, base=_base(options), field_options=_field_options(options), pages_are=pages_are
                )
            )

    learned = web.run_sync(run())
    return Wrapper(learned.blueprint, learned.doubts, learned.notes)


def _base(options: LearnOptions) -> Catalog:
    if unknown := set(options) - set(LearnOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    catalog = options["base"].blueprint.catalog if "base" in options else EMPTY_CATALOG
    return with_wildcards(catalog, options.get("wildcards", {}))


def _field_options(options: LearnOptions) -> FieldOptions:
    def names(given: str | Sequence[str]) -> Sequence[str]:
        return [given] if isinstance(given, str) else given

    return FieldOptions(
        identifiers=names(options.get("id", ())),
        facilitators=names(options.get("facilitators", ())),
        attributes=names(options.get("attributes", ())),
        only_attributes=names(options.get("only_attributes", ())),
        types=options.get("types", {}),
    )
