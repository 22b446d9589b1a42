"""The bookshop's script-built twin in Playwright: `python with_playwright.py URL OUTPUT CONCURRENCY`.

It waits for elements and never for a fixed time, reads each page with one call, and reuses a few tabs for the details.
"""

import asyncio
import json
import shutil
import sys

from playwright.async_api import async_playwright

TABS = 4
ROWS = """rows => rows.map(row => ({url: row.querySelector('a').href, ...Object.fromEntries(
  [['code', '.code'], ['title', 'a'], ['price', '.price']]
  .map(([key, css]) => [key, row.querySelector(css).textContent]))}))"""
DETAILS = """article => Object.fromEntries(
  ['author', 'publisher', 'summary'].map(name => [name, article.querySelector('.' + name).textContent]))"""


async def main(url: str, output: str) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = await browser.new_context()
        page, books, number = await context.new_page(), [], 1
        await page.goto(url)
        while True:
            await page.wait_for_selector(f'#books[data-page="{number}"]')
            books += await page.eval_on_selector_all("li.book", ROWS)
            if await page.is_disabled("#next"):
                break
            await page.click("#next")
            number += 1
        waiting = iter(books)

        async def read_details() -> None:
            tab = await context.new_page()
            for book in waiting:
                await tab.goto(book.pop("url"), wait_until="commit")
                book.update(await tab.locator("article").evaluate(DETAILS))

        await asyncio.gather(*(read_details() for _ in range(TABS)))
        await browser.close()
    with open(output, "w") as file:  # noqa: PTH123
        file.writelines(f"{json.dumps(book)}\n" for book in books)


asyncio.run(main(*sys.argv[1:3]))
