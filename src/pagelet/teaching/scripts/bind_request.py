"""Turns a request that a page's script made into one that a wrapper can store: without its search values or tokens."""

import re
import time
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from msgspec.structs import replace

from pagelet.page import Request
from pagelet.pagination.urls import parameters, same_origin, without_parameter
from pagelet.teaching.link_guard import FORGERY_TOKEN
from pagelet.web import Session
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.data_request import TOKEN_CHARACTERS, read_token, token_text
from pagelet.wrapper.entry import SEARCH_VALUE, EntryRequest, Token
from pagelet.wrapper.secret_references import is_secret

CONTEXT = 60  # Characters on each side of a token from which its landmarks are taken.
SHORTEST_PART = 3  # Characters. A shorter search value may be inside a parameter by chance.
_HOUR = 3600

# The client sets these itself.
_OWN_HEADER = re.compile(
    r"sec-.*|:.*|if-.*|proxy-.*|accept-(?:encoding|language)|content-(?:type|length)|cookie|host|origin|referer"
    r"|user-agent|connection|upgrade-insecure-requests|priority|cache-control|pragma"
)
_RANDOM = re.compile(rf"(?=\S*\d)(?=\S*[A-Za-z]){TOKEN_CHARACTERS}{{8,}}")
_WORD = re.compile(r"[A-Za-z]{2,}|[a-z]+(?:[_./-][a-z]+\d{0,2})+")


class RequestBinder:
    """Binds the requests of one rendered search. `values` has each token that they held."""

    def __init__(self, session: Session, page: RenderedPage) -> None:
        self._session, self._page = session, page
        self._source = session.starts[0].source
        self._search = session.search_of(session.starts[0])
        self.tokens: dict[str, Token] = {}
        self.values: dict[str, str | None] = {}  # With its placeholder, or None if the site does not show it.

    def search(self, request: Request) -> EntryRequest | None:
        """None if a value of the form is in none of its parameters, so that another value could not be sent."""
        given, bound, sent, choices = request.parameters(), dict[str, str](), dict[str, str](), {}
        for name, value in parameters(self._session.mask.unmasked_url(self._source)).items():
            parameter = _parameter_with(request, name, value, bound)
            # A number may equal another by chance, and no other search tests these.
            if parameter is not None and (name in re.split(r"[.\[\]]", parameter) or not value.isdecimal()):
                bound[name], sent[parameter] = parameter, value
        for name, typed in self._search.items():
            control = self._page.tab.sent.get(name)
            if not isinstance(typed, str) or control is None or len(control.values) != 1:
                return None
            others = {key: parameter for key, parameter in bound.items() if key in self._search}
            if (parameter := _parameter_with(request, control.name, control.values[0], others)) is None:
                return None
            bound[name], sent[parameter] = parameter, control.values[0]
            if control.choices:
                choices[name] = control.choices
        for parameter, value in sent.items():
            if not parameter:
                request = request._replace(url=_in_path(value).sub(SEARCH_VALUE, request.url, 1))
            elif given[parameter] != value:
                request = request.with_parameter(parameter, _as_word(value).sub(SEARCH_VALUE, given[parameter]))
            elif not value.isdecimal():  # A number in JSON has to stay one.
                request = request.with_parameter(parameter, "")
        return replace(self.stored(request), parameters=bound, choices=choices)

    def stored(self, request: Request, keeps: str = "") -> EntryRequest:
        """A credential that the site shows nowhere is left out, and the replay tells whether it was needed.

        Random text that the source's URL or `keeps` has is an id, and no token.
        """
        ids = f"{self._source} {keeps} {unquote(keeps)}"
        request = without_clock(request)
        for name, value in request.parameters().items():
            is_named = is_secret(name.rpartition(".")[2], value) or bool(FORGERY_TOKEN.search(name) and value[5:])
            if SEARCH_VALUE not in value and (is_named or (_is_random(value) and value not in ids)):
                if placeholder := self._placeholder(value):
                    request = request.with_parameter(name, placeholder)
                elif is_named:
                    request = request.with_parameter(name, "")
                else:
                    del self.values[value]
        path, mark, query = request.url.partition("?")
        for segment in path.split("/")[3:-1]:
            if _is_random(segment) and segment not in ids and self._origin_of(segment):
                path = path.replace(f"/{segment}/", f"/{self._placeholder(segment)}/")
        return EntryRequest(
            url=path + mark + query,
            method="POST" if request.method == "POST" else "GET",
            headers=dict(self._headers(request)),
            body=None if request.body is None else request.body.decode(errors="replace"),
            content_type=request.content_type,
            tokens=dict(self.tokens),
        )

    def _headers(self, request: Request) -> Iterator[tuple[str, str]]:
        users = {name.lower() for name in self._session.settings.headers}
        if not same_origin(request.url, self._source):
            yield "Origin", "/".join(self._source.split("/")[:3])
        for name, text in request.headers:
            if _OWN_HEADER.fullmatch(name) or name in users:
                continue
            value = text.rpartition(" ")[2]  # After "Bearer".
            is_named = name == "authorization" or is_secret(name, value) or FORGERY_TOKEN.search(name)
            if name == "accept" or text.startswith("http") or not (is_named or _is_random(value)):
                yield name.title(), text
            elif placeholder := self._placeholder(value):
                yield name.title(), text.removesuffix(value) + placeholder

    def _placeholder(self, value: str) -> str | None:
        if value not in self.values:
            self.values[value] = None
            if token := self._origin_of(value):
                self.values[value] = placeholder = f"TOKEN-{len(self.tokens) + 1}-OF-SITE"
                self.tokens[placeholder] = token
        return self.values[value]

    def _origin_of(self, value: str) -> Token | None:
        """The cookie, page, script or earlier answer that gave the value."""
        gets = (exchange for exchange in self._page.exchanges if exchange.request.method == "GET")
        answers = [exchange for exchange in gets if value not in exchange.request.url]
        if cookie := next((name for name, text in self._page.cookies.items() if text == value), None):
            setters = (exchange for exchange in answers if cookie in exchange.cookies and exchange is not answers[0])
            return Token(cookie=cookie, url=next((exchange.request.url for exchange in setters), None))
        for exchange in answers:
            if token := _landmarks(token_text(exchange.response), value):
                return replace(token, url=None if exchange is answers[0] else without_clock(exchange.request).url)
        return None


def without_clock(request: Request) -> Request:
    """Without a parameter that holds the present time, which scripts add to get past caches."""
    for name, value in parameters(request.url).items():
        if value.isdecimal() and len(value) in (10, 13) and abs(int(value[:10]) - time.time()) < _HOUR:
            request = request._replace(url=without_parameter(request.url, name))
    return request


def _is_random(value: str) -> bool:
    return bool(_RANDOM.fullmatch(value)) and not _WORD.fullmatch(value) and "://" not in value


def _parameter_with(request: Request, name: str, value: str, taken: Mapping[str, str]) -> str | None:
    """The one that is this value and is named like the control, or is this value, or has it. "" is the URL's path."""
    free = {key: text for key, text in request.parameters().items() if key not in taken.values()}
    found = [key for key, text in free.items() if text == value]
    named = [key for key in found if name and name in re.split(r"[.\[\]]", key)]
    if named or (found and value):
        return (named or found)[0]
    if len(value) < SHORTEST_PART:
        return None
    having = [key for key, text in free.items() if _as_word(value).search(text)]
    if "" not in taken.values() and _in_path(value).search(request.url.partition("?")[0]):
        having.append("")
    return min(having, key=lambda key: len(free.get(key, "")), default=None)


def _as_word(value: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(value)}(?!\w)")


def _in_path(value: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=[^/]/){re.escape(quote(value, ''))}(?![^/?.])")


def _landmarks(text: str, value: str) -> Token | None:
    """The least text around the value that has a name in it and finds it. It holds no other random text."""
    for found in list(re.finditer(re.escape(value), text))[:5]:
        before = re.split(r"\w*\d\w{7,}|\w{7,}\d\w*", text[max(0, found.start() - CONTEXT) : found.start()])[-1]
        after = re.split(r"\w*\d\w{7,}|\w{7,}\d\w*", text[found.end() : found.end() + CONTEXT])[0]
        starts = [word.start() for word in re.finditer(r"[\w-]+", before)][::-1]
        ends = [1, *(word.end() for word in re.finditer(r"[\w-]+", after))]
        for start, end in ((start, end) for end in ends for start in [*starts[1:], *starts[:1]]):
            token = Token(before=before[start:], after=after[:end])
            if read_token(token, text) == value:
                return token
    return Token() if text.strip() == value else None
