"""Finds the links that would change something. A link rule may find one in a row that lacks the record's own link."""

from collections import Counter
from collections.abc import Sequence

from pagelet.page.commands import COMMAND, command_segments, without_ids
from pagelet.wrapper.extraction import PendingLink


class CommandLinks:
    """Judges the links of one run, for each fanout by those of its first page."""

    def __init__(self) -> None:
        self._is_guarded: dict[int, bool] = {}  # By the `id` of the fanout.

    def among(self, links: Sequence[PendingLink]) -> list[PendingLink]:
        """Those that give a command about some record. A title such as "Delete" has no id beside it."""
        for fanout in {id(link.fanout) for link in links} - self._is_guarded.keys():
            self._is_guarded[fanout] = _have_one_plain_shape([link for link in links if id(link.fanout) == fanout])
        worded = (link for link in links if self._is_guarded[id(link.fanout)] and COMMAND.search(_address(link)))
        return [link for link in worded if "#" in (shape := without_ids(_address(link))) and command_segments(shape)]


def _have_one_plain_shape(links: Sequence[PendingLink]) -> bool:
    """Otherwise the words in the links are titles, or the user chose a link such as Edit."""
    shapes = Counter(without_ids(_address(link)) for link in links)
    return any(2 * count >= len(links) and not command_segments(shape) for shape, count in shapes.items())


def _address(link: PendingLink) -> str:
    return link.url.partition("#")[0].split("/", 3)[-1]
