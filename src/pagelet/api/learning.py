"""Learns wrappers from examples."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import Any, Literal, Self, TypedDict, Unpack

from msgspec.structs import replace

from pagelet.api.arguments import Sources, as_names, as_page, check_keywords
from pagelet.api.session import SiteSession
from pagelet.api.site import Site, SiteOptions
from pagelet.api.wrapper import Wrapper
from pagelet.errors import LearningError, UsageError
from pagelet.file_path import FilePath
from pagelet.learning.assign_types_and_keys import FieldOptions
from pagelet.learning.cotesting import Doubt, doubts
from pagelet.learning.examples import Example
from pagelet.learning.learner import EMPTY_CATALOG, ExampleInput, LabelledPage, learn_catalog, with_wildcards
from pagelet.maintenance.verification.profile_carryover import with_earlier_profile
from pagelet.page import Page
from pagelet.teaching import TrainingSet
from pagelet.teaching.assemble import assemble, records_on
from pagelet.teaching.training_set import build_training_set
from pagelet.wrapper.catalog import Catalog
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.storage import FORMAT, WrapperFile

Examples = ExampleInput | FilePath | Iterable[ExampleInput | FilePath]
"""Example records, or files of them."""


class LearnOptions(TypedDict, total=False):
    """The keyword arguments of `learn` and `teach`."""

    id: str | Sequence[str]  # The field that identifies a record.
    facilitators: str | Sequence[str]  # Fields that never change for a record.
    attributes: str | Sequence[str]  # Fields that are also written as XML attributes.
    only_attributes: str | Sequence[str]  # Fields that are written only as XML attributes.
    types: Mapping[str, str]  # Each field's type: "integer", "decimal", "price", "date" or "url".
    wildcards: Mapping[str, str]  # Named regular expressions that rules may use.
    base: Wrapper | None  # An earlier wrapper, to add to or correct.


class TeachOptions(LearnOptions, SiteOptions, total=False):
    """The keyword arguments of `teach`: those of `LearnOptions` and `SiteOptions`, and these."""

    pages_are: Literal["results", "records"] | None
    settings: Mapping[str, Any] | None  # The fields of `Settings` in one dict.


def learn(
    examples: Iterable[LabelledPage], unlabelled: Iterable[Page] = (), **options: Unpack[LearnOptions]
) -> Wrapper:
    """Learn with no network, from pairs of a page and one record's values, or of a page and some of its records.

    `unlabelled` pages of the same kind help to choose among the rules that fit.
    """
    check_keywords(options, LearnOptions.__annotations__)
    base = options.get("base")
    start = with_wildcards(base.blueprint.catalog if base else EMPTY_CATALOG, options.get("wildcards", {}))
    catalog, level = learn_catalog(examples, map(as_page, unlabelled), start)
    wrapper = wrapper_of(catalog, [parent.page for parent in level.parents], _field_options(options), base)
    wrapper.doubts = doubts(level)
    return wrapper


def wrapper_of(catalog: Catalog, pages: Sequence[Page], options: FieldOptions, base: Wrapper | None = None) -> Wrapper:
    """The wrapper for rules that were learned with no network. It starts where `base` does, or at the first page."""
    entry = Entry(sources=(pages[0].url,) if pages[0].url else ())
    draft = base.blueprint if base else WrapperFile(format=FORMAT, entry=entry, catalog=catalog)
    blueprint, notes = assemble(replace(draft, catalog=catalog, profile=()), pages, options)
    blueprint = with_earlier_profile(blueprint, base.blueprint if base else None)
    return Wrapper(blueprint, notes=notes, preview=records_on(blueprint.catalog, pages[:1]))


def teach(sources: Sources = (), examples: Examples = (), **options: Unpack[TeachOptions]) -> Wrapper:
    """Learn from a site, as `pagelet learn` does. It finds the list, the next pages and the detail pages."""
    with TeachingSession(sources, examples, **options) as session:
        return session.learn()


class TeachingSession:
    """As `teach`, but the site stays open inside `with`, so that doubts can be answered with no more fetching."""

    def __init__(self, sources: Sources = (), examples: Examples = (), **options: Unpack[TeachOptions]) -> None:
        check_keywords(options, TeachOptions.__annotations__)
        self._earlier = earlier = base.blueprint if (base := options.get("base")) else None
        given: list[Any] = [examples] if isinstance(examples, Mapping | Example | str | PathLike) else list(examples)
        files = [example for example in given if isinstance(example, str | PathLike)]
        records = [example for example in given if not isinstance(example, str | PathLike)]
        self._training_set = dataclasses.replace(
            build_training_set(records, files, earlier, options.get("wildcards")),
            field_options=_field_options(options),
            pages_are=options.get("pages_are"),
        )
        site_options = {name: value for name, value in options.items() if name in SiteOptions.__annotations__}
        site = Site.of(sources, {**(options.get("settings") or {}), **site_options}, earlier.entry if earlier else None)
        self._session = SiteSession(site)
        self._resources = ExitStack()
        self._is_open = False

    def __enter__(self) -> Self:
        self._run = self._resources.enter_context(self._session.blocking())
        self._is_open = True
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        self._resources.close()

    def learn(self) -> Wrapper:
        """The wrapper for the examples and the answers so far."""
        return self._learn(self._training_set)

    def can_leave_out(self, field: str | None) -> bool:
        """Whether the examples have this field and others. A `LearningError` names the one at fault as its `field`."""
        return field is not None and self._training_set.without(field) is not None

    def leave_out(self, field: str) -> None:
        """Take a field out of the examples, so that `learn` gives a wrapper with the rest."""
        if not (rest := self._training_set.without(field)):
            raise UsageError(f"{field!r} is not one of several fields that the examples give.")
        self._training_set = rest

    def answer(self, doubt: Doubt, value: Any) -> Wrapper:
        """Learn again with the right value for a doubt of the latest wrapper: for a record, True or False.

        If no rule fits the answer, it is discarded and a LearningError is raised.
        """
        examples = [*self._training_set.examples, self._session.teacher.learner.answer(doubt, value)]
        try:
            return self._learn(dataclasses.replace(self._training_set, examples=examples))
        except LearningError:
            self.learn()  # The learner's state must be that of the doubts again.
            raise

    def _learn(self, training_set: TrainingSet) -> Wrapper:
        if not self._is_open:
            raise UsageError("The session is not open. Use it in a `with` statement.")
        learned = self._run(self._session.teacher.teach(training_set))
        self._training_set = training_set
        blueprint = with_earlier_profile(learned.blueprint, self._earlier)
        return Wrapper(blueprint, learned.doubts, learned.notes, learned.records)


def _field_options(options: LearnOptions) -> FieldOptions:
    return FieldOptions(
        identifiers=as_names(options.get("id", ())),
        facilitators=as_names(options.get("facilitators", ())),
        attributes=as_names(options.get("attributes", ())),
        only_attributes=as_names(options.get("only_attributes", ())),
        types=options.get("types", {}),
    )
