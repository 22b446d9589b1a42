"""Adapts a learned rule to variations that no example shows, such as plural labels, lazy images and badges."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import unquote_plus

from pagelet.learning.candidates.landmarks import tag_landmarks
from pagelet.learning.evaluate_rules import TEXT, Evaluator, ValuesByParent
from pagelet.learning.parent_spans import Parent
from pagelet.learning.ranking import BY_POSITION, RankedRule
from pagelet.learning.record_similarity import is_number
from pagelet.learning.value_features import has_similar_next, is_inflection, kind_of, stem_of
from pagelet.learning.weights import weigh
from pagelet.page.element_tree import ElementNode, Outline
from pagelet.page.features import mask_numbers, shape_of
from pagelet.page.semantics import EMPHASIS, image_attributes, is_lazy_source, is_struck_out
from pagelet.rules import Hit, Landmark, Rule, StartTag, Step, Token, Wildcard, Words
from pagelet.rules.matcher import split_rule, tag_name

ENOUGH_RECORDS = 10  # Records needed to assume that a field is never absent.
CLOSE = 2.0  # A difference between two scores.
LONGEST_BADGE = 24
MAX_ODD_VALUES = 8
LEAST_TEXTS = 5  # From which it shows which part of a text recurs.
LABELLED = re.compile(r"[^\W\d_][^\d:：]{0,30}[:：](?!//)")
_SEPARATOR = re.compile("[|·•]")
_COUNT = re.compile(r"\d[\d.,' ]*([^\W\d_]+)\b.*")
_FOOTNOTE = re.compile(r"[*†‡]+|\d\)?(?:, ?\d\)?)*")
_BASE = re.compile(r"(?:[^\W\d]|(?<![\d.,])10)$")
_BADGE = re.compile(r"badge|sponsor|sr-only|visually-?hidden|screen-?reader")


def lazy_image_rules(rule: Rule, column: ValuesByParent, evaluator: Evaluator) -> list[Rule]:
    """One rule for each attribute that may hold the image's URL. `src` is last, since it may be a placeholder."""
    nodes = [node for _, node in _elements(column, evaluator) if node.name == "img"]
    attribute = str(rule[-2].argument) if nodes and rule[-1].verb == "Link" else ""
    if attribute != "src" and not is_lazy_source(attribute):
        return [rule]
    lazy = dict.fromkeys(name for node in nodes for name in image_attributes(node)[:-1])
    names = [*(lazy or ["data-src"]), "src"] if attribute == "src" else [attribute, "src"]
    return [(*rule[:-2], Step("Attribute", argument=name), rule[-1]) for name in names]


def _elements(column: ValuesByParent, evaluator: Evaluator) -> Iterator[tuple[Outline, ElementNode]]:
    for parent, hits in zip(evaluator.parents, column, strict=True):
        yield from ((parent.outline, node) for hit in hits if (node := parent.outline.node_at(hit.span.tag)))


def _best_landmark(node: ElementNode) -> Landmark:
    return max(tag_landmarks(node), key=lambda candidate: weigh(candidate.signals)).landmark


def label_variants(rule: Rule, column: ValuesByParent, evaluator: Evaluator, heads_a_list: bool) -> Iterator[Rule]:
    """Variants of the rule for other forms of its label, in parents where it finds nothing, or in the plural."""
    tokens = dict.fromkeys(token for step in rule for token in step.landmark)
    pairs = list(zip(evaluator.parents, column, strict=True))
    texts = sorted({text for parent, hits in pairs if not hits for text in parent.texts})
    beside = {text for parent, hits in pairs if hits for text in parent.texts}
    units = [count[1] for text in texts if text not in beside and (count := _COUNT.fullmatch(text))]
    for label in (token for token in tokens if isinstance(token, Words)):
        if label.leading:
            name = label.text.rstrip(" :：")
            forms = (text for text in texts if text not in beside and is_inflection(text.rstrip(" :："), name))
            wordings = [*(text for text in texts if stem_of(text) == stem_of(label.text)), *forms]
        else:
            wordings = [unit for unit in units if is_inflection(unit, label.text) and not split_rule(rule)[1]]
        if heads_a_list and (word := re.fullmatch(r"([A-Za-z ]{3,}?)(s?)( ?:)", label.text)):
            wordings.append(f"{word[1]}{'' if word[2] else 's'}{word[3]}")
        for text in dict.fromkeys(wordings):
            yield tuple(_reworded(step, label, Words(text, label.leading)) for step in rule)


def class_variants(rule: Rule, column: ValuesByParent, evaluator: Evaluator) -> Iterator[Rule]:
    """Variants for classes that alternate with the rule's and differ in the last character, as `row1` and `row2` do."""
    tags = (token for step in rule for token in step.landmark if isinstance(token, StartTag))
    for tag in dict.fromkeys(tag for tag in tags if tag.operator == "~=" and len(tag.value) > 3 and not all(column)):
        forms: dict[bool, set[str]] = {True: set(), False: set()}
        for parent, hits in zip(evaluator.parents, column, strict=True):
            words = (word for node in parent.nodes if node.name == tag.name for word in node.classes)
            forms[bool(hits)].update(word for word in words if word[:-1] == tag.value[:-1])
        for word in sorted(forms[False] - forms[True]):
            yield tuple(_reworded(step, tag, StartTag(tag.name, "class", "~=", word)) for step in rule)


def _reworded(step: Step, old: Token, new: Token) -> Step:
    return Step(step.verb, tuple(new if token == old else token for token in step.landmark), step.argument)


def with_number_guard(rule: Rule, column: ValuesByParent, evaluator: Evaluator) -> Rule:
    """Requires a number if the field is found by position, and the next element is read when it is absent."""
    values = [hits[0].value for hits in column if hits]
    numbers = list(filter(is_number, values))
    has_moved = any(not any(map(str.isdigit, value)) for value in values) and 3 * len(numbers) > 2 * len(values)
    may_move = (node.name != "td" and has_similar_next(outline, node) for outline, node in _elements(column, evaluator))
    if split_rule(rule)[1] or not has_moved or not any(may_move):
        return rule
    return (*rule, Step("Having", (Wildcard("Number"),)))


def cut_from_the_end(rule: Rule, evaluator: Evaluator) -> Rule:
    """Counts a text's separators from its end if only its first part is free text, which may contain one itself."""
    finding, reading = split_rule(rule)
    cut = reading[1] if reading[:1] == (TEXT,) and reading[1:] else TEXT
    if cut.verb not in ("SkipTo", "StopAt") or len(cut.landmark) > 1 or not isinstance(mark := cut.landmark[0], Words):
        return rule
    if not (sign := mark.text.strip()) or any(map(str.isalnum, sign)):
        return rule
    texts = dict.fromkeys(hits[0].value for hits in evaluator.column((*finding, TEXT), repeated=False) if hits)
    rows = [text.split(mark.text) for text in texts if mark.text in text]
    count = min(map(len, rows), default=1) - 1
    usual = [[mask_numbers(part) for part in row] for row in rows if len(row) == count + 1]
    if len(usual) < LEAST_TEXTS:
        return rule
    heads, *tails = map(set, zip(*usual, strict=True))
    ends_alike = all(mask_numbers(row[-1]) in tails[-1] for row in rows)
    may_be_in_a_number = mark.text in (".", ",") and any(map(str.isdigit, "".join(row[-1] for row in rows)))
    if may_be_in_a_number or not ends_alike or any(2 * len(tail) > len(heads) for tail in tails):
        return rule
    stop = Step("StopAtLast", cut.landmark)
    cuts = (stop,) * count if cut.verb == "StopAt" else (*[stop] * (count - 1), Step("BackTo", cut.landmark))
    return (*finding, TEXT, *cuts, *reading[2:])


def with_inflected_stops(rule: Rule, evaluator: Evaluator) -> Rule:
    """Also stops at the other forms of the word after a count, as in `1 review` and `2 reviews`."""
    word = rule[-1].landmark[0] if rule[-1].verb == "StopAt" and split_rule(rule)[1] else None
    if not isinstance(word, Words) or not word.text.isalpha():
        return rule
    counts = filter(None, map(_COUNT.fullmatch, _first_values(evaluator.column(rule[:-1], repeated=False))))
    if not (seen := [count[1] for count in counts]):
        return rule
    forms = [form for form in seen if is_inflection(form, word.text)]
    forms += [word.text.removesuffix("s")] * (len(word.text) > 3)
    return (*rule, *(Step("StopAt", (Words(form),)) for form in dict.fromkeys(forms) if form != word.text))


def own_element_rules(rule: Rule, ranked: Sequence[RankedRule], evaluator: Evaluator, example: int) -> list[Rule]:
    """For a box that holds only the value's own element: a rule for that element, and then one for the box.

    The box of a number may gain an old price, and that of a record's link a badge.
    """
    column = evaluator.column(rule, repeated=False)
    values = _first_values(column)
    if split_rule(rule)[1] or not values[example]:
        return [rule]
    around = (rival.rule for rival in _wrapping_rivals(ranked) if rival.score > ranked[0].score - CLOSE)
    for box in (rule, *around) if is_number(values[example]) and ranked[0].column[example] else ():
        if (inner := _only_child(box, evaluator, example)) and inner.classes and not is_struck_out(inner):
            child = Step("Child", (StartTag(inner.name, "class", "=", " ".join(inner.classes)),), 1)
            rules = [(*box, child), (*box, Step("Without", (StartTag("del"),)))]
            return rules if _first_values(evaluator.first_of(rules, repeated=False)) == values else [rule]
    boxes = [node for _, node in _elements(column, evaluator)]
    are_titles = len(set(values)) == len(values) >= LEAST_TEXTS and all(map(_has_one_link, boxes))
    is_a_link = are_titles and _only_child(rule, evaluator, example)
    return [(*rule, Step("Child", (StartTag("a"),), 1)), rule] if is_a_link else [rule]


def _only_child(rule: Rule, evaluator: Evaluator, example: int) -> ElementNode | None:
    """The one element in the element whose whole text the rule reads from an example."""
    _, (tag, start, _) = evaluator.column(rule, repeated=False)[example][0]
    box = evaluator.parents[example].outline.node_at(tag)
    children = box.children if box and box.start == start and not split_rule(rule)[1] else []
    return children[0] if len(children) == 1 and isinstance(children[0], ElementNode) else None


def _has_one_link(box: ElementNode) -> bool:
    """Whether the element begins with a link, and has neither another nor a text of its own."""
    names = [child.name if isinstance(child, ElementNode) else "" for child in box.children]
    return names[:1] == ["a"] and {"a", ""}.isdisjoint(names[1:])


def whole_item_rules(rule: Rule, evaluator: Evaluator) -> list[Rule]:
    """Reads the list items around the values first, if the values are links and some items have none."""
    if len(rule) < 2 or rule[-1].verb != "Each" or tag_name(rule[-1].landmark) != b"a":
        return [rule]
    whole = (*rule[:-1], Step("Each", (StartTag("li"),)))
    columns = ([{hit.value for hit in hits} for hits in evaluator.column(own, repeated=True)] for own in (rule, whole))
    pairs = [(links, items) for links, items in zip(*columns, strict=True) if items]
    has_more = all(links <= items for links, items in pairs) and any(links < items for links, items in pairs)
    return [whole, rule] if has_more else [rule]


def untruncated_rules(rule: Rule, ranked: Sequence[RankedRule], evaluator: Evaluator) -> list[Rule]:
    """Rules to put first if a `title` attribute equals the text in every record. They read it if a later text is cut.

    Where the known texts are already cut, the user sees that, and can give a whole one as an example.
    """
    texts = _first_values(evaluator.column(rule, repeated=False))
    if split_rule(rule)[1] or sum(map(bool, texts)) < LEAST_TEXTS or any(map(is_number, texts)):
        return []
    for rival in ranked:
        if rival.rule[-1] == Step("Attribute", argument="title") and _first_values(rival.column) == texts:
            return [(*rule, TEXT, *(Step("Lacking", (Words(mark),)) for mark in ("…", "..."))), rival.rule]
    return []


def _first_values(column: ValuesByParent) -> list[str]:
    return [hits[0].value if hits else "" for hits in column]


def fallback_rules(ranked: Sequence[RankedRule], evaluator: Evaluator) -> list[Rule]:
    """A rule for the element around a text that every record has, in case other pages mark the text up otherwise."""
    if not ranked or len(evaluator.parents) < ENOUGH_RECORDS or len({parent.page for parent in evaluator.parents}) > 1:
        return []
    column = ranked[0].column
    if not all(len(hits) == 1 and sum(map(str.isalpha, hits[0].value)) * 2 > len(hits[0].value) for hits in column):
        return []
    return [rival.rule for rival in islice(_wrapping_rivals(ranked), 1)]


def _wrapping_rivals(ranked: Sequence[RankedRule]) -> Iterator[RankedRule]:
    """The rules that read the best rule's values from an element around its own."""
    for rival in ranked[1:]:
        if "wrapping_element" in rival.signals and BY_POSITION.isdisjoint(rival.signals):
            pairs = zip(rival.column, ranked[0].column, strict=True)
            if all(len(outer) == len(inner) and all(map(_wraps, outer, inner)) for outer, inner in pairs):
                yield rival


def _wraps(outer: Hit, inner: Hit) -> bool:
    return outer.value == inner.value and outer.span.start <= inner.span.tag < outer.span.end


def without_additions(rule: Rule, column: ValuesByParent, evaluator: Evaluator) -> list[Rule]:
    """Cuts off a label, note or further line that gives a few values a pattern that no other value has."""
    rules = [rule]
    is_whole_text = all(step.verb == "Without" for step in split_rule(rule)[1])
    for cut in dict.fromkeys(_cuts(column, evaluator)) if is_whole_text else ():
        trial = [with_cut(old, cut) for old in rules]
        if cut[-1].verb == "SkipTo":  # It fails where its landmark is absent, so the uncut rule stays behind it.
            trial += rules
        shorter = evaluator.first_of(trial, repeated=False)
        pairs = [(old[0].value, new[0].value if new else "") for old, new in zip(column, shorter, strict=True) if old]
        if len(trial) <= 2 and (_restores_the_pattern(pairs) or _removes_boilerplate(pairs)):
            rules, column = trial, shorter
    return rules


def with_cut(rule: Rule, cut: Rule) -> Rule:
    finding, reading = split_rule(rule)
    if cut[0] == TEXT:
        return finding + (reading or (TEXT,)) + cut[1:]
    return finding + cut + reading if cut[0].verb == "StopAt" else finding + cut + reading[1:]


def _cuts(column: ValuesByParent, evaluator: Evaluator) -> Iterator[Rule]:
    """Steps that might remove an addition, from the values with the rarer patterns. Cuts in the markup come first."""
    shapes = Counter(shape_of(hits[0].value) for hits in column if hits)
    found = [(parent, hits[0]) for parent, hits in zip(evaluator.parents, column, strict=True) if hits]
    usual = max(shapes, key=shapes.__getitem__, default=None)
    odd = [(parent, hit) for parent, hit in found if shape_of(hit.value) != usual][:MAX_ODD_VALUES]
    is_rigid = usual is not None and any("9" in pair for pair in usual) and 2 * shapes[usual] > len(found)
    is_numeric = 2 * sum(is_number(hit.value) for _, hit in found) > len(found)
    for parent, hit in odd:
        for node in parent.outline.nodes_in(hit.span.start, hit.span.end)[:3]:
            landmark = _best_landmark(node)
            following = parent.outline.runs_in(node.tag, hit.span.end)[:1]
            if any(LABELLED.match(run.text) for run in following) or (is_rigid and node.name == "br"):
                yield (Step("StopAt", landmark),)
            elif node.children and (is_rigid or is_numeric or any(run.text[0] in "([（" for run in following)):
                yield (Step("Without", landmark),)
    for parent, hit in found:
        if (separator := _SEPARATOR.search(hit.value)) and (is_rigid or _ends_in_a_link(parent, hit)):
            yield TEXT, Step("StopAt", (Words(separator[0]),))
    for _, hit in odd if is_rigid else ():
        if label := LABELLED.match(hit.value):
            yield TEXT, Step("SkipTo", (Words(label[0], leading=True),))


def _ends_in_a_link(parent: Parent, hit: Hit) -> bool:
    runs = parent.outline.runs_in(hit.span.start, hit.span.end)
    return len(runs) > 1 and runs[-1].parent.name == "a" and bool(_SEPARATOR.fullmatch(runs[-2].text[-1]))


def _removes_boilerplate(pairs: list[tuple[str, str]]) -> bool:
    """Whether all that is cut off is one text, such as `| Map`."""
    removed = [old.removeprefix(new) for old, new in pairs if old != new]
    return len(removed) > 1 and len(set(removed)) == 1 and bool(_SEPARATOR.match(removed[0].lstrip()))


def _restores_the_pattern(pairs: list[tuple[str, str]]) -> bool:
    kept = [shape_of(old) for old, new in pairs if old == new]
    changed = [(shape_of(old), shape_of(new)) for old, new in pairs if old != new]
    return 0 < len(changed) <= 2 * len(kept) and all(old not in kept and new in kept for old, new in changed)


def without_badges(rule: Rule, column: ValuesByParent, evaluator: Evaluator, examples: list[int]) -> Rule:
    """Removes a badge, such as "New" or a struck-out price, that only unlabelled records have beside the value."""
    finding, reading = split_rule(rule)
    if [step.verb for step in reading] == ["Without"]:  # A rule has one such step, but a stop may do for this one.
        finding += (Step("StopAt", reading[0].landmark),)
    if reading and _first_values(evaluator.column(finding, repeated=False)) != _first_values(column):
        return rule
    column = evaluator.column(finding, repeated=False) if reading else column
    kinds: defaultdict[str, list[tuple[Parent, Hit, ElementNode]]] = defaultdict(list)
    for parent, hits in zip(evaluator.parents, column, strict=True):
        for hit in hits:
            for node in parent.outline.nodes_in(hit.span.start, hit.span.end)[:20]:
                kinds[" ".join((node.name, *node.classes[:1]))].append((parent, hit, node))
    learned = {evaluator.parents[index] for index in examples}
    new = [found for found in kinds.values() if learned.isdisjoint(parent for parent, _, _ in found)]
    badges = sorted((found for found in new if _are_badges(found, column)), key=len, reverse=True)
    if not badges:
        return rule
    node = badges[0][0][2]
    landmark = _best_landmark(node)
    if len(badges) > 1 and all(found in badges for found in kinds.values() if found[0][2].name == node.name):
        landmark = (StartTag(node.name),)
    return (*finding, Step("Without", landmark))


def _is_a_footnote_mark(outline: Outline, node: ElementNode) -> bool:
    """Raised cents have two digits, and an exponent follows a unit or a 10."""
    runs = outline.run_range(node.start, node.end)
    is_exponent = runs.start and _BASE.search(outline.runs[runs.start - 1].text)
    return not is_exponent and all(_FOOTNOTE.fullmatch(outline.runs[index].text) for index in runs)


def _are_badges(found: list[tuple[Parent, Hit, ElementNode]], column: ValuesByParent) -> bool:
    texts = set()
    for parent, hit, node in found:
        whole = parent.outline.run_range(hit.span.start, hit.span.end)
        inner = parent.outline.run_range(node.start, node.end)
        if not inner or inner == whole or (inner.start > whole.start and inner.stop < whole.stop):
            return False
        texts.add(" ".join(parent.outline.runs[index].text for index in inner).casefold())
    parent, _, node = found[0]
    if node.name == "sup" and all(_is_a_footnote_mark(one.outline, mark) for one, _, mark in found):
        return True
    if is_struck_out(node) or _BADGE.search(kind_of(node).lower()):
        return True
    if 2 * len(texts) > len(found) or max(map(len, texts)) > LONGEST_BADGE or not node.classes or node.name in EMPHASIS:
        return False
    # A highlighted search term also repeats, but it is part of the value.
    elsewhere = sum(any(text in hit.value.casefold() for text in texts) for hits in column for hit in hits) > len(found)
    query = unquote_plus(parent.page.url or "").casefold()
    return not elsewhere and all(any(map(str.isalpha, text)) and text not in query for text in texts)
