"""The faults and the harmless variations. Each alters a trial at one page, and returns False if it does not apply."""

import re

from support.loopback import redirect

FAULTS, SHOP_FAULTS, CONTROLS = {}, {}, {}


def listed_in(table):
    return lambda change: table.setdefault(change.__name__.replace("_", " "), change)


fault, shop_fault, control = map(listed_in, (FAULTS, SHOP_FAULTS, CONTROLS))


@fault
def error(trial, at):
    trial.replace(at, trial.message_page(trial.words.error))


@fault
def error_in_place_of_rows(trial, at):
    page = trial.pages[at]
    trial.replace(at, page.without_rows(f"<p>{trial.words.error}</p>"))


@fault
def wall(trial, at):
    for later in range(at, len(trial.pages)):
        trial.replace(later, trial.message_page(f'{trial.words.wall} <a href="/join">{trial.words.log_in}</a>'))


@fault
def time_out(trial, at):
    for later in range(at, len(trial.pages)):
        trial.replace(later, trial.message_page(trial.words.timeout))


@fault
def redirect_home(trial, at):
    trial.replace(at, redirect("/"))


@fault
def redirect_to_page_1(trial, at):
    return at > 0 and trial.replace(at, redirect(trial.pages[0].target))


@fault
def repeated_page(trial, at):
    return at > 0 and trial.replace(at, trial.pages[at - 1].html)


@fault
def no_results_page(trial, at):
    """As the first page it is an empty search. As the last, only a total or numbered links can give it away."""
    is_telling = at > 0 and (at < len(trial.pages) - 1 or trial.states_total or trial.is_numbered)
    return is_telling and bool(trial.empty_page) and trial.replace(at, trial.empty_page)


@fault
def cut_off(trial, at):
    page = trial.pages[at]
    trial.replace(at, page.head + page.separator.join([*page.rows[:-1], ""]))


@fault
def lost_pager(trial, at):
    """A first page needs a total, or a URL to which a page number can be added."""
    shop = trial.shop
    is_telling = at > 0 or trial.states_total or not shop or (shop.method == "get" and shop.paging != "path")
    return is_telling and at < len(trial.pages) - 1 and trial.replace(at, trial.without_pager(at))


@fault
def unstable_sort(trial, at):
    rows = trial.pages[at].rows
    return at > 0 and trial.replace(at, trial.pages[at].with_rows([trial.pages[at - 1].rows[-2], *rows[1:]]))


@fault
def shifted_list(trial, at):
    """The second record is removed just before this page is served."""
    if not at or len(trial.pages[-1].rows) < 2:
        return False
    trial.optional = trial.expected[1:2]

    def shift():
        if trial.shop:
            return trial.shop.items.pop(1)
        rows, size = [row for page in trial.pages for row in page.rows], len(trial.pages[0].rows)
        del rows[1]
        for index, page in enumerate(trial.pages):
            trial.replace(index, page.with_rows(rows[index * size :][:size]))
        return None

    trial.before[trial.pages[at].html] = shift
    return None


@fault
def sponsored_row(trial, at):
    """With no total, nothing tells such a row from a result."""
    page = trial.pages[at]
    advert = re.sub(r'(href="[^"]*)', r"\1-ad", trial.pages[at - 1].rows[0]) + f"<small>{trial.words.sponsored}</small>"
    return trial.states_total and trial.replace(at, page.with_rows([advert, *page.rows]))


@fault
def changed_class(trial, at):
    page = trial.pages[at]
    inner = [re.sub(r'(?<=.)(<\w+ [^<>]*?class=")[^"]*', r"\1v2", row, flags=re.DOTALL) for row in page.rows]
    return inner != page.rows and trial.replace(at, page.with_rows(inner))


@fault
def featured_row(trial, at):
    *rows, last = trial.pages[at].rows
    featured = re.sub(r'^(<\w+ [^<>]*?class="[^" ]*)', r"\1-featured", last)
    return featured != last and trial.replace(at, trial.pages[at].with_rows([*rows, featured]))


@fault
def detail_redirects_home(trial, at):
    return trial.replace_detail(at, lambda _: redirect("/"))


@fault
def detail_error(trial, at):
    return trial.replace_detail(at, lambda _: trial.message_page(trial.words.error))


@fault
def detail_of_another_record(trial, at):
    return trial.replace_detail(at, lambda index: trial.details[index - 1])


@shop_fault
def cap_with_notice(trial, at):
    trial.shop.cap, trial.shop.states_cap = (at + 1) * trial.shop.size, True
    return 10 <= trial.shop.cap < len(trial.expected)


@shop_fault
def cap_with_vague_total(trial, at):
    shop = trial.shop
    if shop.total not in ("total", "estimate"):
        return False
    shop.cap, shop.total = (at + 1) * shop.size, "estimate"
    return with_items(trial, len(shop.items) + 30)


@shop_fault
def suggestions(trial, at):
    trial.shop.has_suggestions, trial.query, trial.expected = True, "anvil", []
    return at == 0


@shop_fault
def lapsed_session(trial, at):
    trial.shop.lapses_at = at + 1
    return bool(trial.shop.access)


def with_items(trial, count):
    shop = trial.shop
    if count > len(shop.items) and not shop.can_grow:
        return False
    shop.items = shop.items[:count] + [shop.new_item() for _ in range(count - len(shop.items))]
    trial.expected = trial.records_of(shop.items)
    return None


@control
def full_last_page(trial):
    return with_items(trial, 3 * trial.shop.size)


@control
def round_count(trial):
    return with_items(trial, 20)


@control
def one_full_page(trial):
    return with_items(trial, trial.shop.size)


@control
def single_result(trial):
    return with_items(trial, 1)


@control
def two_results(trial):
    return with_items(trial, 2)


@control
def empty_search(trial):
    trial.query, trial.expected = "anvil", []


@control
def narrower_search(trial):
    trial.query = trial.shop.items[4]["name"][:5].strip()
    trial.expected = trial.records_of(trial.shop.found(trial.query))


@control
def pinned_row(trial):
    trial.shop.pinned = 1


@control
def twins(trial):
    """Two items with links of their own have one name and price, and end one page and begin the next."""
    first, other = trial.shop.items[trial.shop.size - 1 :][:2]
    other.update(name=first["name"], price=first.get("price"))
    trial.expected = trial.records_of(trial.shop.items)


@control
def banner(trial):
    trial.shop.has_banner = True


@control
def banner_on_round_count(trial):
    banner(trial)
    return round_count(trial)


@control
def banner_on_empty_search(trial):
    banner(trial)
    empty_search(trial)


@control
def sparse_detail_page(trial):
    trial.shop.items[7]["code"] = None
    trial.expected = trial.records_of(trial.shop.items)
    return trial.shop.has_details


@control
def harmless_redirects(trial):
    for item in trial.shop.items[::3]:
        item["has_moved"] = True
    return trial.shop.has_details
