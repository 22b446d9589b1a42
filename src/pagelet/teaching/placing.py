"""Finds which page each of an example's values is on: in the record, or behind one of its links (the fanout)."""

from collections.abc import Sequence
from dataclasses import replace

from pagelet.errors import UsageError
from pagelet.learning.examples import Example, Label, Mark
from pagelet.learning.hierarchy import FANOUT, by_name
from pagelet.learning.occurrences import Occurrence
from pagelet.learning.parents import Parent
from pagelet.learning.rows import Sights, row_of, sights
from pagelet.learning.sightings import obscurity
from pagelet.learning.spelling import ExampleNotFoundError, respelled, spelling
from pagelet.page.outline import Node as Tag
from pagelet.teaching.library import Library
from pagelet.teaching.links import Door, doors
from pagelet.wrapper.catalog import Fanout, List, Node, fields

MOST_DOORS = 8  # Links of one record to open.
MOST_PAGE_DOORS = 20  # Links of a detail page to open.
LONGEST_COMPANY = 30  # Characters around a value. With more, it stands in a snippet, which other records may cut short.


class Placer:
    """Places the examples of one catalog node. A field that one example finds behind a link is behind it for all."""

    def __init__(self, library: Library, base: Sequence[Node], depth: int) -> None:
        self.library = library
        self.depth = depth  # How many more links may be followed.
        self.followed: list[str] = []
        self._base = by_name(base)
        self._behind = {
            child.name: name
            for name, node in self._base.items()
            if isinstance(node, Fanout)
            for child in fields(node.children)
        }

    async def place(self, told: Sequence[tuple[Parent, Example]], *, as_items: bool) -> list[Example]:
        """The examples in the page's spelling, each with the links to follow and what is `behind` them."""
        records = [self._record(parent, example, as_items) for parent, example in told]
        links: list[dict[str, Door]] = [{} for _ in told]
        for _ in range(2):  # Again, since a later example may show that a field is behind a link.
            for (parent, example), (record, seen), found in zip(told, records, links, strict=True):
                await self._find_links(parent, record, example, seen, found)
        placed = [self._split(example, found) for (_, example), found in zip(told, links, strict=True)]
        scopes = [parent for parent, _ in told]
        for name in dict.fromkeys(name for example in placed for name in example.lists):
            placed = await self._place_list(name, scopes if not as_items else [record for record, _ in records], placed)
        return [respelled(parent, example) for parent, example in zip(scopes, placed, strict=True)]

    def _record(self, parent: Parent, example: Example, as_items: bool) -> tuple[Parent, Sights]:
        seen = sights(parent, example)
        if as_items and not seen:
            raise self._not_found(parent, example, "", 0)
        if as_items and (row := row_of(parent, seen)):
            return Parent(parent.outline, row.span), row.sights
        return parent, seen

    async def _find_links(
        self, page: Parent, record: Parent, example: Example, seen: Sights, found: dict[str, Door]
    ) -> None:
        valued = [name for name in example.names if example.only([name]).marks() and name not in self._base]
        missing = [name for name in valued if name not in seen or name in self._behind]
        doubtful = [name for name in valued if name not in missing and _in_a_snippet(record, example, name, seen)]
        wanted = [name for name in missing + doubtful if self._behind.get(name) not in found]
        shown = [mark.text for name, mark in example.marks() if name in seen]
        ways = (
            doors(record, shown)[: MOST_PAGE_DOORS if record is page else MOST_DOORS] if wanted and self.depth else []
        )
        while wanted and ways and (best := await self._best_door(ways, record, example.only(wanted), missing)):
            door, there = best
            link = next((self._behind[name] for name in there if name in self._behind), None) or self._new_link()
            # Once a page is fetched anyway, a value is better read where it stands alone.
            also = [name for name in valued if name in seen and min(map(obscurity, seen[name])) and name not in wanted]
            cleaner = await self._sights(door, record, example.only(also))
            there += [
                name for name, places in cleaner.items() if not min(map(obscurity, places)) and len(seen) > len(also)
            ]
            self._behind = dict.fromkeys(there, link) | self._behind
            found[link] = door
            self.followed.append(door.url)
            wanted = [name for name in wanted if name not in there]
            ways.remove(door)
        for name in (name for name in wanted if name in missing and name not in sights(page, example.only([name]))):
            if not (onward := next(iter(found), None) or await self._deeper(ways, record, example.only([name]), found)):
                raise self._not_found(page, example, name, len(ways))
            self._behind.setdefault(name, onward)

    def _new_link(self) -> str:
        return f"{FANOUT}{len({*self._behind.values()})}"

    async def _sights(self, door: Door, record: Parent, example: Example, render: bool = False) -> Sights:
        page = await self.library.fetch(door.url, record.page, anywhere=record.span.start > 0, render=render)
        return sights(self.library.parent(page), example) if page else {}

    async def _best_door(
        self, ways: list[Door], record: Parent, example: Example, missing: list[str]
    ) -> tuple[Door, list[str]] | None:
        """The link behind which the most of the values are. The search stops at one that has them all."""
        best: tuple[Door, list[str]] | None = None
        for render in (False, True) if self.library.visit.entry.browser else (False,):
            for door in ways[: 2 if render else None]:
                there = await self._sights(door, record, example, render)
                names = [
                    name
                    for name in example.names
                    if name in there and (name in missing or not _in_company(there[name], example, name))
                ]
                if names and (best is None or len(names) > len(best[1])):
                    best = door, names
                    self.library.renders_details |= render
                if len(names) == len(example.names) or (
                    best and best[0] is ways[0] and not set(missing) & set(example.names) - set(best[1])
                ):
                    return best
        return best

    async def _deeper(self, ways: list[Door], record: Parent, example: Example, found: dict[str, Door]) -> str | None:
        """A value two links away, with nothing wanted on the page between: try the likeliest link."""
        if not ways or self.depth < 2 or not await self.library.fetch(ways[0].url, record.page):
            return None
        found[link := self._new_link()] = ways[0]
        return link

    def _not_found(self, page: Parent, example: Example, name: str, links: int) -> ExampleNotFoundError:
        marks = [pair for pair in example.clues() if not spelling(page, pair[1])]
        if not marks:
            raise UsageError("an example has no value to find its record by. Give at least one that the page shows.")
        field, mark = next((pair for pair in marks if pair[0] == name), marks[0])
        failure = next(iter(self.library.failures.values()), None)
        also = f" or behind {links} of its links" if links else ""
        return ExampleNotFoundError(
            page, field, mark.text, also + (f" ({failure.url}: {failure.reason})" if failure and links else "")
        )

    def _split(self, example: Example, found: dict[str, Door]) -> Example:
        here = example.only([name for name in example.names if name not in self._behind])
        behind = {
            link: replace(example.only(names), near=())
            for link in dict.fromkeys(self._behind.values())
            if (names := [name for name in example.names if self._behind.get(name) == link])
        }
        links = {link: Label((Mark(door.url, door.node.tag),)) for link, door in found.items()}
        return replace(here, labels=here.labels | links, behind=behind)

    async def _place_list(self, name: str, records: list[Parent], examples: list[Example]) -> list[Example]:
        node = self._base.get(name)
        inner = Placer(self.library, node.children if isinstance(node, List) else (), self.depth)
        told = [
            (record, item)
            for record, example in zip(records, examples, strict=True)
            for item in example.lists.get(name, ())
        ]
        items = iter(await inner.place(told, as_items=True))
        self.followed += inner.followed
        return [
            replace(one, lists=one.lists | {name: tuple(next(items) for _ in one.lists[name])})
            if name in one.lists
            else one
            for one in examples
        ]


def _in_a_snippet(record: Parent, example: Example, name: str, seen: Sights) -> bool:
    """Whether the record shows the value only by chance: amid other text, or as another field's value."""
    if name in example.lists:
        return False
    earlier = example.names[: example.names.index(name)]
    taken = {one.start for other in earlier for one in seen.get(other, ()) if not one.partial}
    borrowed = all(one.start in taken and one.runs and not one.partial for one in seen[name])
    return borrowed or _in_company(seen[name], example, name)


def _in_company(places: list[Occurrence], example: Example, name: str) -> bool:
    size = len(example.only([name]).marks()[0][1].text)
    return all(one.partial and _text_around(one) - size > LONGEST_COMPANY for one in places)


def _text_around(one: Occurrence) -> int:
    """The length of the text in its element, highlighted words included."""

    def length(node: Tag) -> int:
        return sum(length(child) if isinstance(child, Tag) else len(child.text) for child in node.children)

    return length(one.node) if one.runs else 0
