"""Fast paths for the markup of a JSON or XML document, which has no comments, scripts or unclosed tags."""

from typing import Any

from pagelet.page import Page
from pagelet.page.data.markup import ROOT
from pagelet.rules.language import Landmark, StartTag
from pagelet.rules.steps import CompiledStep


def path_tag(landmark: Landmark, name: str) -> bytes | None:
    """The folded start tag, if the landmark is an element of this name at a path."""
    tag = landmark[0] if len(landmark) == 1 else None
    if isinstance(tag, StartTag) and tag == StartTag(name, "class", "=", tag.value) and tag.value.startswith(ROOT):
        return f'<{name} class="{tag.value}">'.encode().lower() if " " not in tag.value else None
    return None


def each_object(opening: bytes, general: CompiledStep, then: CompiledStep) -> CompiledStep:
    """`Each(<div class="$.path">)`. The `general` step runs on other pages."""

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        if not page.is_document:
            return general(page, tag, start, end, out)
        find, count = page.folded.find, page.folded.count
        while (tag := find(opening, start, end)) >= 0:
            content = start = tag + len(opening)
            depth = 1
            while depth and (stop := find(b"</div>", start, end)) >= 0:
                depth += count(b"<div", start, stop) - 1
                start = stop + len(b"</div>")
            if result := then(page, tag, content, end if depth else stop, out):
                return result
            start = end if depth else start
        return None

    return run
