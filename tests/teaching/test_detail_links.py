"""Links that could change something are not opened."""

import pytest

from pagelet import Page
from pagelet.learning.parent_spans import Parent
from pagelet.page.element_tree import Outline
from pagelet.teaching.detail_links import candidate_links


def is_opened(href, text, shown=()):
    page = Page(f'<body><a href="{href}">{text}</a></body>', "http://shop.test/")
    return bool(candidate_links(Parent.of(Outline(page)), shown))


@pytest.mark.parametrize("href", ["/cars/5/delete", "/delete.php?id=5", "/cars?id=5&do=remove", "/cars?delete=5"])
@pytest.mark.parametrize("text", ["Remove", "Take this listing down for good"])
def test_a_command_stays_shut_however_long_its_text(href, text):
    assert not is_opened(href, text)


def test_a_title_may_have_a_commands_word():
    assert is_opened("/faq/how-to-delete-a-branch", "How to delete a branch, and get it back")
    assert is_opened("/sql/delete", "DELETE", shown=["DELETE"])
