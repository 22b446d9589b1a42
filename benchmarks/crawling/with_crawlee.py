"""The same spider in Crawlee: `python with_crawlee.py URL OUTPUT CONCURRENCY details`."""

import asyncio
import json
import sys
from pathlib import Path
from urllib.parse import urljoin

from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main(url, output, concurrency):
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(concurrency, concurrency, desired_concurrency=concurrency),
        storage_client=MemoryStorageClient(),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def results(context):
        requests = [urljoin(url, href) for href in context.selector.css("a.next::attr(href)").getall()]
        for book in context.selector.css("li.book"):
            record = {
                "code": book.css(".code::text").get(),
                "title": book.css("h2 a::text").get(),
                "price": book.css(".price::text").get(),
            }
            address = urljoin(url, book.css("h2 a::attr(href)").get())
            requests.append(Request.from_url(address, label="detail", user_data={"record": record}))
        await context.add_requests(requests)

    @crawler.router.handler("detail")
    async def detail(context):
        article = context.selector.css("article")
        values = {name: article.css(f".{name}::text").get() for name in ("author", "publisher", "summary")}
        await context.push_data(context.request.user_data["record"] | values)

    await crawler.run([url])
    records = (await crawler.get_data()).items
    output.writelines(json.dumps(record) + "\n" for record in records)


with Path(sys.argv[2]).open("w") as file:
    asyncio.run(main(sys.argv[1], file, int(sys.argv[3])))
