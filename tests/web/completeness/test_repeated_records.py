from hashlib import md5

from pagelet.web.crawling.repeated_records import KeyLog, KeySet


def test_a_log_that_has_gone_to_a_file_still_finds_every_key(monkeypatch):
    monkeypatch.setattr("pagelet.web.crawling.repeated_records._BLOCK_BYTES", 64)
    keys, log = [md5(bytes([number])).digest() for number in range(40)], KeyLog()
    for at in range(0, 30, 3):
        log.add(keys[at : at + 3])
        assert log.found(keys) == set(keys[: at + 3])
    halves = KeySet(log)
    assert [key in halves for key in keys] == [True] * 30 + [False] * 10
