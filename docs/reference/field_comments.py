"""Makes the comment at the end of a field's line that field's text in the API reference."""

import re

import griffe


class FieldComments(griffe.Extension):
    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: object) -> None:
        if not attr.docstring and (comment := re.search(r"  # (?!noqa|type:)(.*)", attr.source)):
            attr.docstring = griffe.Docstring(comment[1], parent=attr)
