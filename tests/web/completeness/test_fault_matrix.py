import pytest
from support.fault_matrix.faults import FAULTS
from support.fault_matrix.shop import Shop
from support.fault_matrix.trial import shop_trial, teach_shop

SHOPS = {
    "ja": {"method": "get", "total": "total", "has_details": True},
    "ar": {"method": "post pager", "total": None},
    "ru": {"method": "post", "total": "positions", "access": "login"},
    "th": {"method": "get", "total": None, "paging": "offset", "has_endless_next": True, "access": "cookie"},
}


def prepared(serve, language):
    shop = Shop(len(SHOPS[language]) + ord(language[0]), language, **SHOPS[language])
    trial = shop_trial(shop)
    teach_shop(trial, serve(trial).url)
    return trial


@pytest.mark.parametrize("language", SHOPS)
def test_no_faulty_run_is_silent_and_no_sound_run_is_partial(serve, language):
    results = list(prepared(serve, language).results())
    assert len(results) > 45
    assert [result for result in results if result.is_failure] == []


@pytest.mark.parametrize("name", ["wall", "no results page", "lost pager", "unstable sort"])
def test_watch_reports_no_change_through_a_fault(serve, name):
    assert prepared(serve, "ar").watched(name, 2, FAULTS[name]).verdict == "right"
