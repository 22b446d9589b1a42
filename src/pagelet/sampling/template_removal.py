"""Removes template text from sampled documents before their terms are counted."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pagelet.content_extraction import ContentExtractor
from pagelet.content_extraction.segments import SegmentKey
from pagelet.page import Page

_LONGEST_LINE = 120  # Characters.
_LONGEST_LABEL = 5  # Words.
_MIN_DOCUMENTS = 5
_NEARLY_ALL = 0.8  # Of the documents, and of the lines in the label's context.

Label = tuple[str, tuple[str, ...], tuple[str, ...]]
"""A context, and the words that begin or that end its lines."""


class TemplateWords:
    """Finds template words that share a line with content, as in "Posted by Ann" or "ls(1) Manual Page"."""

    def __init__(self) -> None:
        self._known: set[Label] = set()

    def learn(self, documents: Sequence[Sequence[SegmentKey]]) -> None:
        lines = Counter(context for document in documents for context, _ in document)
        labelled: Counter[Label] = Counter()
        document_counts: Counter[Label] = Counter()
        for document in documents:
            found = [label for line in document for label in _candidates(line)]
            labelled.update(found)
            document_counts.update(set(found))
        threshold = max(_MIN_DOCUMENTS, _NEARLY_ALL * len(documents))
        for label, count in document_counts.items():
            if count >= threshold and labelled[label] >= _NEARLY_ALL * lines[label[0]]:
                self._known.add(label)

    def text_of(self, document: Sequence[SegmentKey]) -> str:
        return "\n".join(map(self._without_labels, document))

    def _without_labels(self, line: SegmentKey) -> str:
        labels = self._known.intersection(_candidates(line))
        if not labels:
            return line[1]
        words = line[1].split()
        start, end = max(len(first) for _, first, _ in labels), max(len(last) for _, _, last in labels)
        return " ".join(words[start : len(words) - end])


def _candidates(line: SegmentKey) -> Iterator[Label]:
    context, text = line
    if len(text) <= _LONGEST_LINE:
        words = tuple(text.split())
        for length in range(1, min(_LONGEST_LABEL + 1, len(words))):
            yield context, words[:length], ()
            yield context, (), words[-length:]


class TemplateRemover:
    """Removes templates and their labels. What it learns from one batch of pages also applies to later ones."""

    def __init__(self) -> None:
        self._extractor, self._labels = ContentExtractor(), TemplateWords()

    def texts(self, pages: Sequence[Page]) -> list[str]:
        documents = [content.data for content in self._extractor.read(pages)]
        self._labels.learn(documents)
        return list(map(self._labels.text_of, documents))
