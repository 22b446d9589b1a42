"""Finds the links that would change something. A link rule may find one in a row that lacks the record's own link."""

import re
from collections import Counter
from collections.abc import Sequence

from pagelet.wrapper.extraction import PendingLink

COMMAND = re.compile(
    r"(?i)(?<![a-z])(log.?(out|off)|sign.?(out|off)|delete|remove|destroy|edit|(un)?subscribe|add.?to([a-z]*)"
    r"|(up|down)?vote|cancel|approve|checkout|toggle)(?![a-z])"
)
_IDENTIFYING = re.compile(r"[^/?&=]*(?:\d|-[^/?&=]*-)[^/?&=]*")


def has_command_segment(address: str) -> bool:
    """A title's words may be in its URL too, but not as a whole segment."""
    return any(COMMAND.fullmatch(segment.partition(".")[0]) for segment in re.split("[/?&=]", address))


def shape_of(address: str) -> str:
    """The address without what identifies a record: the parts with a digit, and slugs."""
    return _IDENTIFYING.sub("#", address)


class CommandLinks:
    """Judges the links of one run, for each fanout by those of its first page."""

    def __init__(self) -> None:
        self._is_guarded: dict[int, bool] = {}  # By the `id` of the fanout.

    def among(self, links: Sequence[PendingLink]) -> list[PendingLink]:
        """Those that give a command about some record. A title such as "Delete" has no id beside it."""
        for fanout in {id(link.fanout) for link in links} - self._is_guarded.keys():
            self._is_guarded[fanout] = _have_one_plain_shape([link for link in links if id(link.fanout) == fanout])
        worded = (link for link in links if self._is_guarded[id(link.fanout)] and COMMAND.search(_address(link)))
        return [link for link in worded if "#" in (shape := shape_of(_address(link))) and has_command_segment(shape)]


def _have_one_plain_shape(links: Sequence[PendingLink]) -> bool:
    """Otherwise the words in the links are titles, or the user chose a link such as Edit."""
    shapes = Counter(shape_of(_address(link)) for link in links)
    return any(2 * count >= len(links) and not has_command_segment(shape) for shape, count in shapes.items())


def _address(link: PendingLink) -> str:
    return link.url.partition("#")[0].split("/", 3)[-1]
