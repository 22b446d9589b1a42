"""A site that costs little to serve: `python bookshop.py RECORDS PER_PAGE PAGE_BYTES LATENCY` prints its URL."""

import asyncio
import json
import sys
from dataclasses import dataclass
from functools import cached_property
from time import monotonic

WORDS = "amber birch cedar delta ember fjord garnet harbor island juniper kestrel lantern meadow north".split()  # noqa: SIM905
ON_RESULT_PAGE = ("code", "title", "price")
# The same shop, built by a script.
APP = b"""<!doctype html><meta charset="utf-8"><title>Books</title><main></main><script>
const main = document.querySelector('main'), get = async path => (await fetch(path)).json();
const id = location.pathname.split('/')[2];
async function show(page) {
  const found = await get('/api/titles?page=' + page);
  const rows = found.results.map(book => `<li class="book"><h2><a href="/app/${book.id}">${book.title}</a></h2>
    <span class="code">${book.code}</span> <span class="price">${book.offer.price}</span></li>`);
  main.innerHTML = `<ol id="books" data-page="${page}">${rows.join('')}</ol>
    <nav class="pager"><button id="next" ${page < found.pages ? '' : 'disabled'}>Next</button></nav>`;
  document.querySelector('#next').onclick = () => show(page + 1);
}
if (!id) show(1);
else get('/api/book/' + id).then(book => main.innerHTML = `<article><h1>${book.title}</h1><dl>
  <dt>Author</dt><dd class="author">${book.author}</dd><dt>Publisher</dt><dd class="publisher">${book.publisher}</dd>
  </dl><p class="summary">${book.summary}</p></article>`);
</script>"""


def book(number: int) -> dict[str, str]:
    first, second, third = (WORDS[number // step % len(WORDS)] for step in (1, 3, 11))
    return {
        "code": f"BK-{number:07}",
        "title": f"The {first} {second} of {third} & other tales",
        "price": f"${number * 37 % 90 + 5}.{number * 13 % 100:02}",
        "author": f"{second.title()} {third.title()}son",
        "publisher": f"{third.title()} Press {number % 89}",
        "summary": f"Volume {number} follows a {first} keeper from {second} to {third}, and back again.",
    }


@dataclass
class Bookshop:
    records: int
    per_page: int
    page_bytes: int

    @property
    def pages(self) -> int:
        return -(-self.records // self.per_page)

    def page(self, target: str) -> bytes | None:
        if target.startswith("/app"):
            return APP
        if target.startswith("/api/book/"):
            return json.dumps(_object(int(target[10:]))).encode()
        if target.startswith("/api/titles"):
            listed = json.loads(self.api(int(target.partition("page=")[2] or 1)))
            brief = [{key: item[key] for key in ("id", "code", "title", "offer")} for item in listed["results"]]
            return json.dumps({"count": self.records, "pages": self.pages, "results": brief}).encode()
        if target.startswith("/api/books"):
            return self.api(int(target.partition("page=")[2] or 1))
        if target.startswith("/book/"):
            return self.detail(int(target[6:]))
        return self.results(int(target.partition("page=")[2] or 1)) if target.startswith("/search") else None

    def api(self, page: int) -> bytes:
        """Each record has twelve values, of which six are wanted."""
        numbers = range((page - 1) * self.per_page + 1, min(page * self.per_page, self.records) + 1)
        following = f"/api/books?page={page + 1}" if page < self.pages else None
        return json.dumps({"count": self.records, "next": following, "results": list(map(_object, numbers))}).encode()

    def results(self, page: int) -> bytes:
        numbers = range((page - 1) * self.per_page + 1, min(page * self.per_page, self.records) + 1)
        nearby = range(max(1, page - 4), min(page + 4, self.pages) + 1)
        links = [f"<b>{n}</b>" if n == page else f'<a href="/search?page={n}">{n}</a>' for n in nearby]
        links += [f'<a class="next" href="/search?page={page + 1}">Next</a>'] * (page < self.pages)
        rows = "".join(map(_row, numbers))
        return self._framed(
            f'<p>{self.records:,} results</p><ol id="books">{rows}</ol><div class="pager">{" ".join(links)}</div>'
        )

    def detail(self, number: int) -> bytes:
        values = book(number)
        return self._framed(
            f"<article><h1>{values['title'].replace('&', '&amp;')}</h1><dl>"
            f'<dt>Author</dt><dd class="author">{values["author"]}</dd>'
            f'<dt>Publisher</dt><dd class="publisher">{values["publisher"]}</dd></dl>'
            f'<p class="summary">{values["summary"]}</p></article>'
        )

    def _framed(self, content: str) -> bytes:
        top, bottom = self._frame
        return b"".join((top, content.encode(), bottom))

    @cached_property
    def _frame(self) -> tuple[bytes, bytes]:
        """A fifth of a page is a script, and the rest is menus, half of them before the content."""
        script = "window.flags.push({name: 'trial', on: false});\n" * (self.page_bytes // 235)
        links = [
            f'<div class="topic"><a href="/topics/{n}">Books on {WORDS[n % len(WORDS)]} themes, shelf {n}</a></div>\n'
            for n in range(self.page_bytes // 108)
        ]
        head = f'<!doctype html><html><head><meta charset="utf-8"><title>Books</title><script>{script}</script></head>'
        top = f'{head}<body><nav id="menu">{"".join(links[::2])}</nav><main id="content">'
        return top.encode(), f'</main><footer id="more">{"".join(links[1::2])}</footer></body></html>'.encode()


def _object(number: int) -> dict[str, object]:
    values = book(number)
    offer = {"price": values.pop("price"), "stock": number % 7, "used": number % 3 == 0}
    return {"id": number, **values, "offer": offer, "series": None, "topics": [WORDS[number % 5], WORDS[number % 9]]}


def _row(number: int) -> str:
    values = book(number)
    return (
        f'<li class="book"><h2><a href="/book/{number}">{values["title"].replace("&", "&amp;")}</a></h2>'
        f'<span class="code">{values["code"]}</span> <span class="price">{values["price"]}</span></li>\n'
    )


async def serve(shop: Bookshop, latency: float) -> None:
    moments: list[float] = []

    def busy() -> bytes:
        first, *_, last = moments
        moments.clear()
        return b"%f" % (last - first)

    async def answer(target: str) -> bytes:
        moments.append(asked := monotonic())
        body = shop.page(target) or b""
        await asyncio.sleep(latency - (monotonic() - asked))
        moments.append(monotonic())
        return body

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                target = (await reader.readuntil(b"\r\n\r\n")).split(b" ", 2)[1].decode()
                body = busy() if target == "/busy" else await answer(target)
                status = b"200 OK" if body else b"404 Not Found"
                head = b"HTTP/1.1 %b\r\nContent-Type: %b\r\nContent-Length: %d\r\n\r\n"
                kind = b"application/json" if target.startswith("/api") else b"text/html; charset=utf-8"
                writer.write(head % (status, kind, len(body)) + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(converse, "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(Bookshop(*map(int, sys.argv[1:4])), float(sys.argv[4])))
