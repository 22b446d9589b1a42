"""Compares a text and its place with what the profile says of one field."""

import re
from functools import cached_property

from pagelet.maintenance.verification.value_context import INLINE_TAGS, ValueContext, classes_of, label_form
from pagelet.maintenance.verification.value_patterns import ValueModel, category_of, digest, pattern_of
from pagelet.wrapper.profile import FieldProfile, PageProfile
from pagelet.wrapper.trace_spans import CompiledNode

ELLIPSES = ("…", "...")

_PLACEHOLDER = re.compile(r"\{\{.+\}\}|\$\{.+\}")


class ExpectedField(ValueModel):
    def __init__(self, node: CompiledNode, page_profile: PageProfile) -> None:
        self.node = node
        super().__init__(profile := page_profile.fields.get(node.path, FieldProfile(seen=0)), node.is_link)
        self.is_text = not (node.is_link or node.repeated or getattr(node.definition, "conversion", None))
        self.is_wordy = "words" in self.categories
        others = [other for path, other in page_profile.fields.items() if path != node.path]
        self.all_labels = {other.label for other in page_profile.fields.values() if other.label}
        self.other_labels = self.all_labels - {profile.label}
        self.tags = {holder.partition(".")[0].encode() for holder in profile.holders}
        # It has no element of its own, as in `<p>Price: $5</p>`.
        self.follows_inline_label = not any(tag[:1].isalpha() for tag in self.tags)
        self.classes = {name for holder in profile.holders for name in classes_of(holder)}
        self.own_classes = self.classes - {
            name for other in others for holder in other.holders for name in classes_of(holder)
        }
        self.known_names = frozenset(page_profile.names.split())
        self.accepted = frozenset(page_profile.accepted.split())
        rules = " ".join(node.definition.rules).lower()
        self.rule_classes = [name.encode() for name in self.own_classes if name in rules]
        self.ignores_label = bool(profile.label and profile.label not in label_form(rules))
        # Only its position tells it from its neighbours.
        self.is_unmarked = self.is_text and not (self.own_classes or profile.label or self.follows_inline_label)
        # Its values recur. The vocabulary of a field with more values is only a sample.
        self.is_enumeration = 0 < 3 * len(self.vocabulary) <= min(profile.filled, 100)

    def fits(self, value: str) -> bool:
        return pattern_of(value, self.node.is_link) in self.profile.patterns and not self.is_odd(value)

    def is_foreign(self, value: str) -> bool:
        """Whether it is of another category than any of the field's values."""
        return category_of(pattern_of(value, self.node.is_link)) not in self.categories

    def is_newly_shortened(self, value: str) -> bool:
        """Whether it ends in an ellipsis, and none of the field's values was long enough to get one."""
        is_new = len(value) > self.profile.lengths[1] and not any(it.endswith(ELLIPSES) for it in self.profile.patterns)
        return value.endswith(ELLIPSES) and is_new

    def is_placeholder(self, value: str) -> bool:
        """Free text may quote one, so there it must be the whole value."""
        if _PLACEHOLDER.fullmatch(value):
            return not any("{" in pattern for pattern in self.profile.patterns)
        return _PLACEHOLDER.search(value) is not None and self.is_foreign(value)

    def has_new_name(self, container: str) -> bool:
        tag = container.partition(".")[0]
        names = (digest(f"{tag}.{name}") for name in classes_of(container))
        return bool(self.known_names) and not self.known_names.issuperset(names)

    def is_distinct(self, value: str) -> bool:
        """Whether its pattern or its very text speaks for this field. Any words, or any number, do not."""
        is_specific = self.is_rigid and not self.is_wordy and pattern_of(value) != "9"
        return (is_specific and self.fits(value)) or (not self.node.is_link and self.knows(value))

    def may_take_value_of(self, other: "ExpectedField") -> bool:
        """Whether the two stand in like elements and never had the same value, so that sharing one is a fault."""
        is_alike = self.is_text and other.is_text and not self.tags.isdisjoint(other.tags)
        is_known = min(self.profile.filled, other.profile.filled) > 2
        return is_alike and is_known and self.vocabulary.isdisjoint(other.vocabulary)

    def has_read_for(self, other: "ExpectedField", value: str) -> bool:
        """Whether the value has the pattern of `other`, as a few of this field's had while as many of those lacked."""
        patterns, pattern = self.profile.patterns, pattern_of(value)
        usual, lacking = max(patterns, key=patterns.__getitem__), other.profile.seen - other.profile.filled
        is_rare = 0 < patterns.get(pattern, 0) <= min(lacking, patterns[usual] / 2)
        is_unlike = category_of(usual) not in ("words", category_of(pattern)) and usual not in other.profile.patterns
        return is_rare and is_unlike and not self.tags.isdisjoint(other.tags) and other.is_distinct(value)

    def has_own_class(self, context: ValueContext) -> bool:
        return not self.own_classes.isdisjoint(classes_of(context.container))

    def agreement(self, context: ValueContext) -> int:
        """How many of three agree with the profile: the tags before a value, its own tag, and the tags after it."""
        has_tag = context.container.partition(".")[0].encode() in self.tags or self.has_own_class(context)
        has_tail = any(set(context.tail.split()[:2]) & set(tail.split()[-1:]) for tail in self.profile.tails)
        return (context.lead in self.profile.leads) + has_tag + (has_tail or context.tail in self.profile.tails)

    @cached_property
    def lead_pattern(self) -> re.Pattern[bytes]:
        """Matches the tags that usually precede the field. Its group is where the field's tag or label begins."""
        inline = rb"[^<]*+(?:</?(?:%b)\b[^<]*+)*?" % b"|".join(sorted(INLINE_TAGS))
        lead = max(self.profile.leads, key=self.profile.leads.__getitem__, default="") or "body"
        first, *rest = (rb"<%b\b" % re.escape(name.encode()) for name in lead.split())
        if self.follows_inline_label:
            return re.compile(b"%b(?=%b[^<>]*+(>))" % (first, inline.join([b"", *rest])))
        own = [rb"<%b\b" % re.escape(tag) for tag in sorted(self.tags)]
        own += [b"<[^<>]*?" + re.escape(name.encode()) for name in sorted(self.own_classes)]
        return re.compile(b"%b(?=%b(%b))" % (first, inline.join([b"", *rest, b""]), b"|".join(own) or b"<"))
