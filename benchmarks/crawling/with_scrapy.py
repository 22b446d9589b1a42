"""The bookshop's spider, as an expert would write it: `python with_scrapy.py URL OUTPUT CONCURRENCY [details]`."""

import sys

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess

url, output, concurrency, *details = sys.argv[1:]


class Books(Spider):
    name = "books"
    start_urls = (url,)

    def parse(self, response):
        if following := response.css("a.next::attr(href)").get():
            yield response.follow(following, priority=1)
        for book in response.css("li.book"):
            record = {
                "code": book.css(".code::text").get(),
                "title": book.css("h2 a::text").get(),
                "price": book.css(".price::text").get(),
            }
            if details:
                yield response.follow(book.css("h2 a::attr(href)").get(), self.detail, cb_kwargs=record)
            else:
                yield record

    def detail(self, response, **record):
        article = response.css("article")
        yield record | {name: article.css(f".{name}::text").get() for name in ("author", "publisher", "summary")}


class Api(Spider):
    name = "api"
    start_urls = (url,)

    def parse(self, response):
        data = response.json()
        if data["next"]:
            yield response.follow(data["next"])
        for book in data["results"]:
            record = {name: book[name] for name in ("code", "title", "author", "publisher", "summary")}
            yield record | {"price": book["offer"]["price"]}


process = AsyncCrawlerProcess(
    {
        "CONCURRENT_REQUESTS": int(concurrency),
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(concurrency),
        "DOWNLOAD_DELAY": 0,
        "FEEDS": {output: {"format": "jsonlines", "overwrite": True}},
        "LOG_LEVEL": "ERROR",
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Api if "/api/" in url else Books)
process.start()
