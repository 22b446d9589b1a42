"""Template detection (Hedley et al., section 2.2): what repeats across documents is template.

The paper puts a document under any template with which it shares a segment, so a masthead would make one
template of a whole site. Here two templates are apart if each always has text where the other never does.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pagelet.content_extraction.segments import SegmentedPage, SegmentKey

_EXCLUSIVE = 3  # Contexts that each of two templates needs to itself. Fewer may be a box that comes and goes.
_LEAST_LIKENESS = 0.4  # Shared contexts, as a share of those in either.
_MOST_NAMED = 1000  # Of a template's documents.
_MOST_WAITING = 100  # Documents that no other is like yet.
_PROSE = 80  # Characters.
_COPIED = 4  # A near-duplicate shares this many times more prose with its twin than it has to itself.


@dataclass(eq=False)
class Template:
    number: int = 0  # Counted from 1, once it has two documents.
    documents: list[str] = field(default_factory=list)
    segments: Counter[SegmentKey] = field(default_factory=Counter)  # In how many of the documents each was found.
    contexts: Counter[str] = field(default_factory=Counter)
    size: int = 0  # Its documents, less near-duplicates.

    def __post_init__(self) -> None:
        self._usual = self._contexts_in(0.5)

    @classmethod
    def of(cls, repeated: set[SegmentKey]) -> "Template":
        """The template of one document."""
        return cls(segments=Counter(repeated), contexts=Counter({context for context, _ in repeated}), size=1)

    def likeness(self, other: "Template") -> float:
        """Zero if they cannot be one template."""
        shared = len(self._usual & other._usual)
        likeness = shared / (len(self._usual) + len(other._usual) - shared or 1)
        is_apart = likeness < _LEAST_LIKENESS or min(self._exclusive(other), other._exclusive(self)) >= _EXCLUSIVE
        return 0 if is_apart else likeness

    def absorb(self, other: "Template") -> None:
        self.size += other.size
        self.segments.update(other.segments)
        self.contexts.update(other.contexts)
        self._usual = self._contexts_in(0.5)

    def _contexts_in(self, share: float) -> set[str]:
        least = share * self.size
        return {context for context, count in self.contexts.items() if count >= least}

    def _exclusive(self, other: "Template") -> int:
        return len(self._contexts_in(0.9) - other.contexts.keys())


class Templates:
    """A site's templates. Each call of `detect` adds to them."""

    def __init__(self, templates: Sequence[Template] = ()) -> None:
        self.detected = list(templates)
        self.counts: Counter[SegmentKey] = sum((template.segments for template in templates), Counter())
        self.size = sum(template.size for template in templates)
        self._waiting: list[Template] = []  # One document makes no template. It waits for another like it.

    def detect(self, documents: Sequence[SegmentedPage]) -> list[Template | None]:
        """Learn from these documents, and give each one's template."""
        keys = [set(document.keys) for document in documents]
        copies = _near_duplicates(keys)
        found = Counter(key for index, own in enumerate(keys) if index not in copies for key in own)
        repeated = {key for key, count in found.items() if count > 1 or key in self.counts}
        singles = [Template.of(own & repeated) for own in keys]
        learned = [one for index, one in enumerate(singles) if one.segments and index not in copies]
        for single in learned:
            self.counts.update(single.segments.keys())
        self.size += len(learned)
        self._gather(learned)
        chosen = [_nearest(single, self.detected) for single in singles]
        for document, template in zip(documents, chosen, strict=True):
            if template and len(template.documents) < _MOST_NAMED:
                template.documents.append(document.page.name)
        return chosen

    def match(self, document: SegmentedPage) -> Template | None:
        """A document's template, with nothing learned from it."""
        return _nearest(Template.of(self.counts.keys() & document.keys), self.detected)

    def shares(self, document: SegmentedPage, template: Template | None) -> list[float]:
        """For each segment, the share of other documents that have it: the site's, or its template's if more."""
        others = max(self.size - 1, 1)
        shares = []
        for key in document.keys:
            count = self.counts.get(key)
            share = (count - 1 or 1) / others if count else 0.0
            if template and 0 < share < 1 and (within := template.segments.get(key, 0)) > 2:
                share = max(share, (within - 1) / (template.size - 1))
            shares.append(share)
        return shares

    def _gather(self, singles: list[Template]) -> None:
        """The second round joins groups that looked apart only until later documents bridged them."""
        groups = [*self._waiting, *singles]
        for _ in range(2):
            joined: list[Template] = []
            for group in groups:
                home = _nearest(group, [*self.detected, *joined])
                if home is None:
                    joined.append(home := Template())
                home.absorb(group)
            groups = joined
        self._waiting = [group for group in groups if group.size == 1][-_MOST_WAITING:]
        for group in groups:
            if group.size > 1:
                self.detected.append(group)
                group.number = len(self.detected)


def _nearest(group: Template, templates: list[Template]) -> Template | None:
    likenesses = {template: template.likeness(group) for template in templates}
    best = max(likenesses, key=likenesses.__getitem__, default=None)
    return best if best and likenesses[best] else None


def _near_duplicates(documents: list[set[SegmentKey]]) -> set[int]:
    """The documents that repeat an earlier one's prose. Counted, they would turn that prose into template."""
    distinct = {frozenset(keys): index for index, keys in reversed(list(enumerate(documents)))}
    copies = set(range(len(documents))) - set(distinct.values())
    holders: dict[SegmentKey, list[int]] = defaultdict(list)
    for index in sorted(distinct.values()):
        for key in documents[index]:
            if len(key[1]) >= _PROSE:
                holders[key].append(index)
    shared: Counter[tuple[int, int]] = Counter()
    for (_, text), indexes in holders.items():
        if len(indexes) <= max(2, len(distinct) // 3):
            shared.update({(indexes[0], index): len(text) for index in indexes[len(indexes) > 1 :]})
    for (first, index), length in shared.items():
        if first != index and length > _COPIED * max(shared[index, index], _PROSE):
            copies.add(index)
    return copies
