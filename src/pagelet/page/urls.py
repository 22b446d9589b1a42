"""Resolves an `href` to the URL that a browser would follow. The URL Standard's parser is Ada's."""

import re
from urllib.parse import quote, urljoin, urlsplit

from ada_url import join_url, normalize_url

from pagelet.page.text_encoding import encode, output_encoding

_ORIGIN = r"(?=(\w+:))(https?://[^/?#\\]+|file://(?=/(?![A-Za-z][:|])))"  # A Windows drive has rules of its own.
_FOLDER = re.compile(_ORIGIN + r"(?:/[^/?#\\.%][^/?#\\]*(?=/))*(?=(?:/(?![.%])[^/?#\\]*)?(?:[?#]|$))")
_RELATIVE = re.compile(r"[^./?#:][^/?#:|]*+(?![:|])")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_EDGES = "".join(map(chr, range(0x21)))
_INNER = re.compile("[\t\n\r]")
_QUERY = re.compile(r"([^?#]*\?)([^#]*)")
_QUERY_SAFE = "!$%&()*+,/:;=?@[\\]^`{|}"
_ESCAPED_BY_PARSER = re.compile("[ \"'<>^`{|}\xa0-\ud7ff\ue000-\U0010ffff]")
_NAVIGATION = re.compile(
    r"""(?:location(?:\.href)?\s*=|location\.(?:assign|replace)\(|(?<![\w.])(?:window\.)?open\()"""
    r"""\s*(['"`])((?:(?!\1|\$\{).)++)\1\s*(?:[;,)]|$)"""
)
_CSS_URL = re.compile(r"""(?i)\burl\(\s*+(?:"([^"]++)"|'([^']++)'|([^()\s]++))\s*+\)""")
# A URL may have commas, but not at its ends (HTML Standard, "parse a srcset attribute").
_IMAGE_CANDIDATE = re.compile(r"([^\s,]++(?:,++[^\s,]++)*+)(?:\s++(\d++(?:\.\d+)?)[wx])?[^,]*+")


class BaseUrl:
    """The URL that a page's relative links are resolved against."""

    __slots__ = ("_encoding", "_folder", "_origin", "_scheme", "url")

    def __init__(self, url: str, encoding: str = "UTF-8") -> None:
        self.url = url
        self._encoding = output_encoding(encoding)
        found = _FOLDER.match(url)
        self._folder, self._scheme, self._origin = found.group(0, 1, 2) if found else ("", "", "")

    def resolve(self, href: str) -> str:
        """The link's URL. Spaces and letters stay as written wherever `as_sent` makes a browser's request of them."""
        if self._encoding != "UTF-8" and not href.isascii():
            href = self._with_encoded_query(href)
        # Most links are plain, and the parser costs ten times more than joining them.
        if (
            href.isprintable()
            and (" " not in href or href[0] != " " != href[-1])
            and "\\" not in href
            and "/." not in href
            and ("%" not in href or "%2e" not in href.lower())
        ):
            if not self.url or href.startswith(("https://", "http://")):
                return href
            if self._origin and href[:1] == "/":
                if href[1:2] != "/":
                    return self._origin + href
                if href[2:3] not in "/":
                    return self._scheme + href
            elif self._origin and _RELATIVE.match(href):
                return f"{self._folder}/{href}"
        tidy = _trimmed(href)
        return self.resolve(tidy) if tidy != href else self._parse(href)

    def _with_encoded_query(self, href: str) -> str:
        """A query is sent in the page's encoding, and the rest of a URL in UTF-8."""
        href = _trimmed(href)
        found = _QUERY.match(href)
        if not found or found[2].isascii() or (_SCHEME.match(href) and not is_web(href)):
            return href
        query = quote(encode(found[2], self._encoding, b"%%26%%23%d%%3B"), _QUERY_SAFE)
        return found[1] + query + href[found.end() :]

    def _parse(self, href: str) -> str:
        try:
            if not _SCHEME.match(self.url):  # A page with no URL: its links stay relative, which the standard lacks.
                return urljoin(self.url, href)
            url = join_url(self.url, href).removesuffix("#")
        except ValueError:  # Not a valid URL, so it is returned unresolved.
            return href
        if not url.startswith(("http:", "https:", "file:")) and _SCHEME.match(href):
            return href  # Such as mailto: and javascript:, which are never requested.
        if "%" in url:
            written = self.url + href
            for char in set(_ESCAPED_BY_PARSER.findall(written)):
                if (escape := quote(char)) not in written:
                    url = url.replace(escape, char)
        return url


def _trimmed(href: str) -> str:
    return _INNER.sub("", href.strip(_EDGES))


def resolve(base: str, href: str) -> str:
    return BaseUrl(base).resolve(href)


def as_sent(url: str) -> str:
    """The URL as a browser requests it: normalised, percent-encoded and without a fragment. Raises ValueError."""
    return normalize_url(url).partition("#")[0]


def is_web(source: str) -> bool:
    return source[:8].lower().startswith(("http://", "https://"))


def script_url(script: str) -> str | None:
    """The URL that an event handler or a `javascript:` link navigates to, if it is written out whole."""
    found = _NAVIGATION.search(script)
    return found[2] if found else None


def embedded_urls(text: str) -> list[str]:
    """The URLs in an attribute that is a script, a style or a `srcset`. Those of a `srcset` are smallest first."""
    if url := script_url(text):
        return [url]
    if in_style := _CSS_URL.findall(text):
        return ["".join(spellings) for spellings in in_style]
    images = _IMAGE_CANDIDATE.findall(text)
    return [url for url, _ in sorted(images, key=lambda image: float(image[1] or 1))]


def is_below(url: str, page_url: str) -> bool:
    """Whether the URL's path goes on from the page's folder, as that of a subfolder does."""
    target, page = urlsplit(url), urlsplit(page_url)
    folder = re.sub(r"(?<=/)index\.\w+$", "", page.path).rstrip("/") + "/"
    is_deeper = target.path.startswith(folder) and target.path.rstrip("/") not in (folder[:-1], page.path)
    return target[:2] == page[:2] and is_deeper
