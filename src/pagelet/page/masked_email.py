"""Restores the e-mail addresses that Cloudflare masks, as its script does in a browser.

A masked text is hexadecimal: a key byte, then each byte of the text XOR the key.
"""

import re
from html import escape

from pagelet.page.byte_search import find

PLACEHOLDER = re.compile(r"\[email\sprotected]")
_CODE = rb"((?:[0-9a-fA-F]{2}){2,400})"
_TEXT = re.compile(rb"(data-cfemail=[\"']?" + _CODE + rb"[^<>]{0,400}>)[^<]*+")
_HREF = re.compile(rb"(href=[\"'])[^\"'<> ]{0,200}/cdn-cgi/l/email-protection#" + _CODE)


def unmasked(data: bytes) -> bytes:
    if find(data, b"data-cfemail") >= 0:
        data = _TEXT.sub(lambda found: found[1] + _decoded(found[2]), data)
    if find(data, b"email-protection#") >= 0:
        data = _HREF.sub(lambda found: found[1] + b"mailto:" + _decoded(found[2]), data)
    return data


def _decoded(code: bytes) -> bytes:
    key, *masked = bytes.fromhex(code.decode())
    return escape(bytes(byte ^ key for byte in masked).decode(errors="replace")).encode()
