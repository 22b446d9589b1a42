"""Template detection (Hedley et al., section 2.2): what repeats across documents is template.

The paper puts a document under any template with which it shares a segment, so a masthead would make one template of a
whole site. Here two templates are distinct if each always has text where the other never does.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pagelet.content_extraction.segments import SegmentedPage, SegmentKey

_EXCLUSIVE = 3  # Contexts that each of two templates must have exclusively. Fewer may be an optional element.
_MIN_SIMILARITY = 0.4  # Shared contexts, as a share of those in either.
_MAX_NAMED = 1000  # Of a template's documents.
_MAX_UNMATCHED = 100  # Documents that match no other yet.
_PROSE = 80  # Characters.
_COPIED = 4  # A near-duplicate has this many times more prose in common with the original than of its own.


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

    def similarity(self, other: "Template") -> float:
        """The overlap of their usual contexts, or zero if they cannot be one template."""
        shared = len(self._usual & other._usual)
        similarity = shared / (len(self._usual) + len(other._usual) - shared or 1)
        is_distinct = similarity < _MIN_SIMILARITY or min(self._exclusive(other), other._exclusive(self)) >= _EXCLUSIVE
        return 0 if is_distinct else similarity

    def merge(self, other: "Template") -> None:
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
        # Single documents. A template needs two, so each is kept until a similar one comes.
        self._unmatched: list[Template] = []

    def detect(self, documents: Sequence[SegmentedPage]) -> list[Template | None]:
        """Learn from these documents, and give each one's template."""
        keys = [set(document.keys) for document in documents]
        copies = _near_duplicates(keys)
        found = Counter(key for index, page_keys in enumerate(keys) if index not in copies for key in page_keys)
        repeated = {key for key, count in found.items() if count > 1 or key in self.counts}
        singles = [Template.of(page_keys & repeated) for page_keys in keys]
        learned = [single for index, single in enumerate(singles) if single.segments and index not in copies]
        for single in learned:
            self.counts.update(single.segments.keys())
        self.size += len(learned)
        self._cluster(learned)
        chosen = [_nearest(single, self.detected) for single in singles]
        for document, template in zip(documents, chosen, strict=True):
            if template and len(template.documents) < _MAX_NAMED:
                template.documents.append(document.page.name)
        return chosen

    def match(self, document: SegmentedPage) -> Template | None:
        """A document's template, with nothing learned from it."""
        return _nearest(Template.of(self.counts.keys() & document.keys), self.detected)

    def shares(self, document: SegmentedPage, template: Template | None) -> list[float]:
        """For each segment, the share of other documents that have it, in the site or (if higher) in its template."""
        others = max(self.size - 1, 1)
        shares = []
        for key in document.keys:
            count = self.counts.get(key)
            share = (count - 1 or 1) / others if count else 0.0
            if template and 0 < share < 1 and (within := template.segments.get(key, 0)) > 2:
                share = max(share, (within - 1) / (template.size - 1))
            shares.append(share)
        return shares

    def _cluster(self, singles: list[Template]) -> None:
        """Clusters the documents. The second round joins groups that only later documents showed to be similar."""
        groups = [*self._unmatched, *singles]
        for _ in range(2):
            joined: list[Template] = []
            for group in groups:
                target = _nearest(group, [*self.detected, *joined])
                if target is None:
                    joined.append(target := Template())
                target.merge(group)
            groups = joined
        self._unmatched = [group for group in groups if group.size == 1][-_MAX_UNMATCHED:]
        for group in groups:
            if group.size > 1:
                self.detected.append(group)
                group.number = len(self.detected)


def _nearest(group: Template, templates: list[Template]) -> Template | None:
    similarities = {template: template.similarity(group) for template in templates}
    best = max(similarities, key=similarities.__getitem__, default=None)
    return best if best and similarities[best] else None


def _near_duplicates(documents: list[set[SegmentKey]]) -> set[int]:
    """The documents that repeat an earlier one's prose. Counted, they would turn that prose into template."""
    distinct = {frozenset(keys): index for index, keys in reversed(list(enumerate(documents)))}
    copies = set(range(len(documents))) - set(distinct.values())
    documents_with: dict[SegmentKey, list[int]] = defaultdict(list)
    for index in sorted(distinct.values()):
        for key in documents[index]:
            if len(key[1]) >= _PROSE:
                documents_with[key].append(index)
    shared: Counter[tuple[int, int]] = Counter()
    for (_, text), indexes in documents_with.items():
        if len(indexes) <= max(2, len(distinct) // 3):
            shared.update({(indexes[0], index): len(text) for index in indexes[len(indexes) > 1 :]})
    for (first, index), length in shared.items():
        if first != index and length > _COPIED * max(shared[index, index], _PROSE):
            copies.add(index)
    return copies
