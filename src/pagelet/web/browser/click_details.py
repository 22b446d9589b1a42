"""Clicks each record's control, for details that have no URL. What it brings up is written into the record."""

from msgspec import structs

from pagelet.web.browser.tab import Tab
from pagelet.web.errors import FetchError
from pagelet.wrapper.entry import DetailClick


async def open_details(tab: Tab, click: DetailClick) -> None:
    """Sets the tab's `details`. After "load more", only the new records are clicked."""
    control = tab.click_control = structs.asdict(click)
    records: list[str] = await tab.call("records", control)
    known = tab.detail_records
    has_grown = records[: len(known)] == known
    details = tab.details = tab.details[: len(known) * has_grown]
    new = range(len(details), len(records))
    details += [""] * len(new)
    interceptor = tab.interceptor
    earlier_error, interceptor.is_read_only = interceptor.script_error, True
    try:
        # A record that is open from the start changes nothing until another has been opened.
        for index in (*new, *new[:1]):
            details[index] = details[index] or await _open(tab, control, index, len(records))
    finally:
        interceptor.script_error, interceptor.is_read_only = earlier_error, False
    tab.detail_records = await tab.call("records", control)


async def _open(tab: Tab, control: dict[str, object], index: int, count: int) -> str:
    url, before = tab.window.url, await tab.call("records", control)
    tab.interceptor.begin_action()
    await tab.call("click", {"click": control, "index": index})
    await tab.settle()
    if error := tab.interceptor.navigation_error or tab.interceptor.script_error:
        raise error.at(url, f"a record's details did not open ({error.reason})")
    markup: str = await tab.call("brought", control)
    has_left = not await tab.call("records", control)
    with tab.translating_errors():
        if has_left and tab.window.url != url:
            await tab.window.go_back(wait_until="commit")
            await tab.settle()
        else:
            await tab.window.keyboard.press("Escape")
    after = await tab.call("records", control)
    if len(after) != count or (has_left and after != before):
        raise FetchError(url, "the list did not come back after a record's details were opened")
    return markup
