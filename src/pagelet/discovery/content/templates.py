"""Template detection (Hedley et al., section 2.2): what repeats across documents is template.

The paper puts a document under any template with which it shares a segment, so a masthead would make one
template of a whole site. Here it must share most of the contexts in which text repeats.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pagelet.discovery.content.document import Document, Key

_SAME_TEMPLATE = 0.6  # Shared contexts, as a share of those in either.
_PROSE = 80  # Characters.
_COPIED = 4  # A near-duplicate shares this many times more prose with its twin than it has to itself.


@dataclass(eq=False)
class Template:
    number: int
    documents: list[str] = field(default_factory=list)
    segments: Counter[Key] = field(default_factory=Counter)  # In how many of the documents each was found.
    contexts: Counter[str] = field(default_factory=Counter)
    size: int = 0  # Its documents, less near-duplicates.

    def likeness(self, contexts: set[str]) -> float:
        usual = {context for context, count in self.contexts.items() if 2 * count >= self.size}
        return len(usual & contexts) / (len(usual | contexts) or 1)

    def add(self, repeated: set[Key]) -> None:
        self.size += 1
        self.segments.update(repeated)
        self.contexts.update({context for context, _ in repeated})


class Templates:
    """A site's templates. Each call of `detect` adds to them."""

    def __init__(self, templates: Sequence[Template] = ()) -> None:
        self.all = list(templates)
        self.counts: Counter[Key] = sum((template.segments for template in templates), Counter())

    @property
    def detected(self) -> list[Template]:
        """One document makes no template. It waits for another like it."""
        return sorted((one for one in self.all if one.size > 1), key=lambda template: template.number)

    def detect(self, documents: Sequence[Document]) -> list[Template | None]:
        """Learn from these documents, and give each one's template."""
        keys = [{segment.key for segment in document.segments} for document in documents]
        copies = _near_duplicates(keys)
        found = Counter(key for index, own in enumerate(keys) if index not in copies for key in own)
        chosen = []
        for index, own in enumerate(keys):
            repeated = {key for key in own if found[key] > 1 or key in self.counts}
            template = self._nearest(repeated, self.all)
            if repeated and index not in copies:
                if template is None:
                    self.all.append(template := Template(0))
                template.add(repeated)
                self.counts.update(repeated)
                if template.size == 2:
                    template.number = len(self.detected)
            if template:
                template.documents.append(documents[index].page.name)
            chosen.append(template)
        return [template if template and template.size > 1 else None for template in chosen]

    def match(self, document: Document) -> Template | None:
        """A document's template, with nothing learned from it."""
        return self._nearest({one.key for one in document.segments if one.key in self.counts}, self.detected)

    def shares(self, document: Document, template: Template | None) -> list[float]:
        """For each segment, the share of documents that repeat it: the site's, or its template's if that is more."""
        size = sum(one.size for one in self.all)

        def share(key: Key) -> float:
            overall = self.counts[key] / max(size, 1)
            within = template.segments[key] if template else 0
            return max(overall, within / max(template.size, 1)) if template and within > 2 else overall

        return [share(key) if (key := segment.key) in self.counts else 0.0 for segment in document.segments]

    @staticmethod
    def _nearest(repeated: set[Key], templates: list[Template]) -> Template | None:
        contexts = {context for context, _ in repeated}
        best = max(templates, key=lambda template: template.likeness(contexts), default=None)
        return best if best and best.likeness(contexts) >= _SAME_TEMPLATE else None


def _near_duplicates(documents: list[set[Key]]) -> set[int]:
    """The documents that repeat an earlier one's prose. Counted, they would turn that prose into template."""
    distinct = {frozenset(keys): index for index, keys in reversed(list(enumerate(documents)))}
    copies = set(range(len(documents))) - set(distinct.values())
    holders: dict[Key, list[int]] = defaultdict(list)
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
