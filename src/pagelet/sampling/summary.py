"""A database's summary: its sampled terms and their frequencies, which the papers call a language model."""

from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Annotated, Self

import msgspec

from pagelet.content_extraction import terms
from pagelet.formats.versioned_json import encode_versioned, read_versioned
from pagelet.formats.writer_base import replacing
from pagelet.sampling.query_terms import is_topical
from pagelet.wrapper.stored_struct import Stored

FORMAT = 1
_Count = Annotated[int, msgspec.Meta(ge=1)]


class Frequency(Stored, frozen=True, kw_only=True):
    documents: _Count  # The document frequency.
    occurrences: _Count  # The collection frequency.


class Summary(Stored, frozen=True, kw_only=True):
    """The terms of a sampled database, with their frequencies."""

    format: int
    source: str
    seed: int
    documents: _Count
    queries: int
    partial: tuple[str, ...] = ()  # The pages that could not be fetched, and why.
    terms: dict[str, Frequency]  # The most frequent first.

    def __repr__(self) -> str:
        return f"<Summary of {self.source}: {self.documents:,} documents, {len(self.terms):,} terms>"

    @property
    def occurrences(self) -> int:
        return sum(frequency.occurrences for frequency in self.terms.values())

    def documents_with(self, term: str) -> int:
        return self.terms[term].documents if term in self.terms else 0

    def top(self, count: int = 20) -> list[str]:
        """The most frequent terms, less English stop words, numbers and single letters."""
        topical = [term for term in self.terms if is_topical(term) and (len(term) > 1 or not term.isascii())]
        return sorted(topical, key=lambda term: (-self.terms[term].occurrences, term))[:count]

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path)) as stream:
            stream.write(encode_versioned(self))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return read_versioned(Path(path), cls, FORMAT, "a summary", "Make one with: pagelet sample URL -o FILE")


class TermCounter:
    """The frequencies of the documents so far."""

    def __init__(self) -> None:
        self._documents: Counter[str] = Counter()
        self._occurrences: Counter[str] = Counter()

    def add(self, text: str) -> None:
        found = terms(text)
        self._occurrences.update(found)
        self._documents.update(set(found))

    def frequencies(self) -> dict[str, Frequency]:
        ranked = sorted(self._occurrences.items(), key=lambda item: (-item[1], item[0]))
        return {term: Frequency(documents=self._documents[term], occurrences=count) for term, count in ranked}
