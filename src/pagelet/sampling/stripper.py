"""From documents to the text whose terms are counted."""

from collections.abc import Sequence

from pagelet.discovery.content import ContentReader
from pagelet.page import Page
from pagelet.sampling.labels import Labels


class Stripper:
    """Removes templates and their labels. What it learns from one batch of pages serves the next too."""

    def __init__(self) -> None:
        self._reader, self._labels = ContentReader(), Labels()

    def texts(self, pages: Sequence[Page]) -> list[str]:
        documents = [one.data for one in self._reader.read(pages)]
        self._labels.learn(documents)
        return list(map(self._labels.text_of, documents))
