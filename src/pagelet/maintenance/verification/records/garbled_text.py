"""Recognises values that were decoded with another encoding than they were written in."""

import re
from collections.abc import Iterable
from itertools import filterfalse, islice

from pagelet.maintenance.verification.value_patterns import digest
from pagelet.page import Page

GARBLED = digest("garbled text")  # In a profile's `accepted`, if the site's pages are like that.
SAMPLE = 8  # Values.
ENOUGH_SIGNS = 4  # Characters. Fewer may be a slip in one record, or sound text such as „Gruß“.

# A byte from 0x80 to 0xBF as Latin-1 or windows-1252 shows it. A value's white space is already collapsed.
_TRAIL = f"[\x80-\xbf{bytes(range(0x80, 0xA0)).decode('cp1252', errors='ignore')}]"
# An undecodable byte, or a UTF-8 sequence whose bytes were each taken for a character.
_SIGN = re.compile(f"\ufffd|[\xc2-\xdf]{_TRAIL}|[\xe0-\xf4]{_TRAIL}{{2}}")


def is_garbled(page: Page, values: Iterable[str]) -> bool:
    """Whether that holds for most of the page's `values` that are not ASCII."""
    if not (sample := set(islice(filterfalse(str.isascii, values), SAMPLE))):
        return False
    signs = [len(found) for value in sample if (found := _SIGN.findall(value))]
    if 2 * len(signs) > len(sample) and sum(signs) >= ENOUGH_SIGNS:
        return True
    return not page.encoding.upper().startswith("UTF") and _is_utf8(page.body)


def _is_utf8(body: bytes) -> bool:
    """Text in another encoding is next to never valid UTF-8."""
    try:
        return len(body) - len(body.decode()) >= ENOUGH_SIGNS
    except UnicodeDecodeError:
        return False
