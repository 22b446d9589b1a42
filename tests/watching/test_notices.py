import email
import email.policy
import json
import socketserver
import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from lxml import etree
from support.loopback import Reply

from pagelet import watch
from pagelet.errors import UsageError
from pagelet.repository import Repository
from pagelet.watching import notice_text

pytestmark = pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # Apprise imports it.

ATOM = {"a": "http://www.w3.org/2005/Atom"}


def test_only_changes_that_meet_a_condition_are_told_and_all_are_stored(site, webhook):
    hook = webhook()
    options = {"notify": hook.url, "when": ["new", "price fell"]}
    watch("shop.json", **options)
    site.edits = {"$2": "$9"}
    assert len(watch("shop.json", **options).changes) == 1
    assert hook.notices == []
    site.edits, site.numbers = {}, [7, 2, 3, 4, 5, 6]
    outcome = watch("shop.json", **options)
    assert (outcome.run.summary, hook.titles) == ("1 new, 1 changed, 1 gone", ["shop: 1 new, 1 changed"])
    assert "price: $9 → $2" in hook.notices[0]["message"]
    assert f"{site.url}/item/7" in hook.notices[0]["message"]


def test_an_unsent_notice_goes_out_next_time_and_only_to_those_who_lack_it(site, webhook):
    up, down = webhook(), webhook()
    both = [up.url, down.url]
    watch("shop.json", notify=both)
    down.status = 503
    site.numbers.append(7)
    [problem] = watch("shop.json", notify=both).problems
    assert "target 2 (json)" in problem and "503" in problem and "t0p-secret" not in problem
    assert b"t0p-secret" not in Path("pagelet.db").read_bytes()
    down.status = 200
    site.numbers.pop()
    for _ in range(2):
        assert not watch("shop.json", notify=both, keep=1).problems
    assert up.titles == down.titles == ["shop: 1 new", "shop: 1 gone"]


def test_a_notice_that_another_process_is_sending_is_left_to_it(site, webhook, monkeypatch):
    hook = webhook()
    hook.status, site.blocks = 503, lambda ask: True
    watch("shop.json", notify=hook.url)
    with Repository() as repository:
        assert repository.outbox.claim(*repository.outbox.unsent("shop"))
    hook.status = 200
    watch("shop.json", notify=hook.url)
    assert hook.titles == []
    monkeypatch.setattr("pagelet.repository.notice_outbox.LEASE", 0)
    watch("shop.json", notify=hook.url)
    assert hook.titles == ["shop: the run failed"]


def test_failure_is_told_once_a_day_and_so_is_recovery(site, webhook, monkeypatch):
    hook = webhook()
    watch("shop.json", notify=hook.url)
    site.blocks = lambda ask: True
    assert [watch("shop.json", notify=hook.url, when="new").run.status for _ in range(2)] == ["failed"] * 2
    assert [(one["title"], one["type"]) for one in hook.notices] == [("shop: the run failed", "failure")]
    monkeypatch.setitem(notice_text.REMINDER_INTERVALS, "failed", timedelta(0))
    watch("shop.json", notify=hook.url)
    site.blocks = lambda ask: False
    assert not watch("shop.json", notify=hook.url).changes
    assert hook.titles[1:] == ["shop: the run failed", "shop: working again"]


def test_a_partial_run_is_told_and_nothing_is_gone_or_new(site, webhook):
    hook = webhook()
    for is_blocked in (False, True, True, False):
        site.blocks = lambda ask, is_blocked=is_blocked: is_blocked and ("page=2" in ask.target or "/1" in ask.path)
        assert not watch("shop.json", notify=hook.url).changes
    assert hook.titles == ["shop: partial run"]


def test_watching_the_first_page_finds_new_records_and_is_no_trouble(site, webhook):
    hook = webhook()
    watch("shop.json", notify=hook.url, max_pages=1)
    site.numbers.insert(0, 7)
    watch("shop.json", notify=hook.url, max_pages=1)
    assert hook.titles == ["shop: 1 new"]


def test_noise_is_pointed_out_and_can_be_ignored(site, webhook):
    hook = webhook()
    for views in range(3):
        site.edits = {"Maker ": f"{views} views of "}
        watch("shop.json", notify=hook.url, ignore=["maker"] if views == 2 else [])
    [notice] = hook.notices
    assert "ignore='maker'" in notice["message"]


def test_the_feed_has_an_entry_for_each_notice_and_pages_stay_text_in_it(site, webhook):
    hook = webhook()
    watch("shop.json", feed="feed.xml")
    assert etree.parse("feed.xml").xpath("/a:feed[a:id][a:title][a:updated][not(a:entry)]", namespaces=ATOM)
    site.numbers.append(7)
    watch("shop.json", feed="feed.xml")
    first = etree.parse("feed.xml").xpath("//a:entry/a:id/text()", namespaces=ATOM)
    site.edits = {"Maker 2": "&lt;script&gt;]]&gt; @everyone"}
    watch("shop.json", feed="feed.xml", notify=hook.url, keep=1)
    feed = etree.parse("feed.xml")
    assert feed.xpath("//a:entry/a:title/text()", namespaces=ATOM) == ["shop: 1 changed", "shop: 1 new"]
    assert feed.xpath("//a:entry/a:id/text()", namespaces=ATOM)[1:] == first
    assert "&lt;script&gt;" in feed.xpath("string(//a:content)", namespaces=ATOM)
    assert "@everyone" not in hook.notices[0]["message"]


class Postbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                letter = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.letters.append(email.message_from_bytes(letter, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def test_mail_has_the_pages_words_as_text(site):
    with socketserver.TCPServer(("127.0.0.1", 0), Postbox) as server:
        server.letters = []
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"mailto://127.0.0.1:{server.server_address[1]}?from=pagelet@example.org&to=ann@example.org"
        watch("shop.json")
        site.edits = {"Maker 2": "&lt;b&gt;Müller"}
        assert not watch("shop.json", notify=url).problems
    [letter] = server.letters
    assert letter["Subject"] == "shop: 1 changed"
    assert "maker: Maker 2 → <b>Müller" in letter.get_body(["plain"]).get_content()
    assert not any("<b>" in part.get_content() for part in letter.walk() if part.get_content_type() == "text/html")


def test_a_wrong_target_is_refused_without_showing_it(site):
    with pytest.raises(UsageError, match="Target 1") as error:
        watch("shop.json", notify="nowhere://ann:t0p-secret@127.0.0.1")
    assert "t0p-secret" not in str(error.value)
    assert not Path("pagelet.db").exists()


def limited(hook, key, longest):
    return lambda ask: Reply("", 413) if len(json.loads(ask.body)[key]) > longest else hook(ask)


def test_a_notice_is_cut_to_the_limit_of_its_service(site, serve, webhook):
    hook = webhook()
    target = serve(limited(hook, "text", 1000)).url.replace("http://", "rocket://a/b@")
    watch("shop.json")
    site.numbers += range(7, 40)
    assert not watch("shop.json", notify=target).problems
    [notice] = hook.notices
    assert "33 new" in notice["text"] and "Item 7" in notice["text"]


def test_a_notice_that_is_refused_for_good_does_not_block_later_ones(site, serve, webhook):
    hook = webhook()
    target = serve(limited(hook, "message", 300)).url.replace("http://", "json://")
    watch("shop.json")
    site.numbers += range(7, 20)
    assert watch("shop.json", notify=target).problems
    site.numbers.append(20)
    assert not watch("shop.json", notify=target).problems
    assert hook.titles == ["shop: 13 new", "shop: 1 new"]
    assert "pagelet history shop 2" in hook.notices[0]["message"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full.")
def test_changes_that_could_not_be_printed_are_printed_by_the_next_run(site):
    watch("shop.json")
    site.numbers.append(7)
    command = [sys.executable, "-m", "pagelet", "watch", "shop.json", "--quiet"]
    with Path("/dev/full").open("wb") as full:
        failed = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (failed.returncode, failed.stderr) == (1, "Error: Cannot write the output: No space left on device.\n")
    shown = []
    for _ in range(2):
        watch("shop.json", show=lambda run, changes: shown.append((run.number, changes.summary)))
    assert shown == [(2, "1 new")]
