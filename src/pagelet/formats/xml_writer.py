"""GenerateXML (Kovalev et al., Figure 11), a record at a time.

Two processing instructions hold what the DTD cannot. `<?pagelet …?>` has the schema: the fields' own names,
their types, and which keys are only proposed. `<?pagelet-partial …?>` ends the file of a partial run.
"""

import re
from collections.abc import Sequence

from pagelet.formats.json_records import encode
from pagelet.formats.writer_base import Writer
from pagelet.formats.xml_layout import XmlLayout, attribute, dtd, escape, layout_of
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import assign_attributes
from pagelet.wrapper.output_schema import Schema, as_list, text_of
from pagelet.wrapper.stored_struct import Stored

FORMAT = 1
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


class XmlHeader(Stored, frozen=True, kw_only=True):
    format: int
    schema: Schema


class XmlWriter(Writer):
    def begin(self, first: Record) -> None:
        self.root = layout_of(self.schema)
        header = _instruction("pagelet", XmlHeader(format=FORMAT, schema=self.schema))
        self.stream.write(
            f"{DECLARATION}{dtd(self.root)}{header}<{self.root.tag}{_keys(self.root, [first])}>\n".encode()
        )

    def add(self, records: Sequence[Record]) -> None:
        self.stream.write("".join(_element(self.root.children[0], [record], "  ") for record in records).encode())

    def end(self, reasons: Sequence[str]) -> None:
        partial = _instruction("pagelet-partial", reasons) if reasons else ""
        self.stream.write(f"</{self.root.tag}>\n{partial}".encode())


def _element(layout: XmlLayout, ancestors: list[Record], indent: str) -> str:
    item = ancestors[-1]
    about = "".join(attribute(name, text_of(item[key])) for key, name in layout.about if item.get(key) is not None)
    start = f"{indent}<{layout.tag}{_keys(layout, ancestors)}{about}"
    inner = indent + "  "
    lines = []
    for child in layout.children:
        tag, value = child.tag, item.get(child.field.name)
        if isinstance(value, str) and not child.field.type:
            lines.append(f"{inner}<{tag}>{escape(value)}</{tag}>\n")
            continue
        for child_value in as_list(value):
            if isinstance(child_value, dict):
                lines.append(_element(child, [*ancestors, child_value], inner))
            elif child_value is not None:
                mark = ' type="text"' if child.field.is_unconverted(child_value) else ""
                lines.append(f"{inner}<{tag}{mark}>{escape(text_of(child_value))}</{tag}>\n")
    return f"{start}>\n{''.join(lines)}{indent}</{layout.tag}>\n" if lines else f"{start}/>\n"


def _keys(layout: XmlLayout, ancestors: list[Record]) -> str:
    return "".join([attribute(name, text) for name, text in assign_attributes(layout.keys, ancestors).items()])


def _instruction(target: str, value: object) -> str:
    data = re.sub("[>\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", encode(value).decode())
    return f"<?{target} {data}?>\n"
