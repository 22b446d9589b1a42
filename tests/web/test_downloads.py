import gzip
import tracemalloc
from pathlib import Path

import pytest
from support import shop
from support.loopback import Reply, redirect, truncated

from pagelet import UsageError, Wrapper
from pagelet.wrapper.catalog import Element, List

HREF = "SkipTo(<a href>) Attribute(href) Link"
PDF = {"Content-Type": "application/pdf"}


class Library:
    def __init__(self, serve, folder):
        self.files, self.folder = {}, folder
        self.server = serve(self)

    def __call__(self, ask):
        if ask.path == "/":
            return shop.framed(
                "".join(f'<li class="item"><p><a href="{path}">Datei</a></p></li>' for path in self.files)
            )
        reply = self.files.get(ask.target)
        is_same = isinstance(reply, Reply) and reply.headers.get("ETag", "") == ask.headers["If-None-Match"]
        return Reply("", 304) if is_same else reply

    def crawl(self, field=None, download="url", **options):
        wrapper = Wrapper(shop.blueprint(self.server.url, fields=(field or Element(name="url", rules=(HREF,)),)))
        return wrapper.crawl(**{"download": download, "into": self.folder} | options)

    def saved(self):
        return sorted(path.name for path in self.folder.iterdir() if path.suffix != ".jsonl")


@pytest.fixture
def library(serve, tmp_path):
    return Library(serve, tmp_path / "files")


@pytest.mark.parametrize(
    ("path", "disposition", "stem", "ending"),
    [
        ("/B%C3%BCcher/gr%C3%BCn%20A.tar.gz", "", "grün-A", ".tar.gz"),
        ("/get.php?id=1", "", "get", ".pdf"),
        ("/get", "attachment; filename*=UTF-8''%E6%97%A5%E6%9C%AC.xlsx", "日本", ".xlsx"),
        ("/get", 'attachment; filename="..\\\\..\\\\.profile"', "file", ".profile"),
        ("/a/..%2F..%2F" + "é" * 200, "", "é" * 50, ".pdf"),
    ],
    ids=["path", "script", "header", "dots", "long"],
)
def test_a_file_is_named_after_the_sites_suggestion_and_stays_in_the_folder(library, path, disposition, stem, ending):
    path = path.replace("é", "%C3%A9")
    library.files[path] = Reply(b"\0data", headers=PDF | {"Content-Disposition": disposition})
    [saved] = [Path(record["url_file"]) for record in library.crawl()]
    assert (saved.parent, saved.read_bytes()) == (library.folder, b"\0data")
    assert saved.name.startswith(f"{stem}-")
    assert saved.name[len(stem) + 17 :] == ending


def test_only_changed_or_damaged_files_are_fetched_again(library):
    library.files = {f"/{n}/a.pdf": Reply(f"file {n}", headers=PDF | {"ETag": '"1"'}) for n in range(3)}
    first = list(library.crawl())
    library.files["/0/a.pdf"] = Reply("new", headers=PDF | {"ETag": '"2"'})
    Path(first[1]["url_file"]).write_text("")
    run = library.crawl()
    assert [Path(record["url_file"]).read_text() for record in run] == ["new", "file 1", "file 2"]
    assert (run.report.files, run.report.unchanged_files, len(library.saved())) == (2, 1, 3)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (None, "404"),
        (truncated("x" * 900), "broke off"),
        (Reply(b"x" * 3000, headers=PDF), "larger than"),
        (Reply(shop.CHALLENGE), "a web page in place"),
        (redirect("file:///a.pdf"), "not a web address"),
    ],
    ids=["missing", "cut", "large", "page", "file"],
)
def test_a_failed_file_makes_the_run_partial_and_leaves_nothing(library, reply, reason):
    library.files = {"/a.pdf": reply, "/b.pdf": Reply(gzip.compress(b"b"), headers=PDF | {"Content-Encoding": "gzip"})}
    run = library.crawl(max_bytes=2000)
    assert [record["url_file"] and Path(record["url_file"]).read_text() for record in run] == [None, "b"]
    assert [reason in skip.reason for skip in run.report.skipped] == [True]
    assert len(library.saved()) == 1


def test_a_file_on_another_host_needs_permission_and_a_resumed_run_fetches_it(library, serve, tmp_path):
    other = serve(lambda ask: Reply("far", headers=PDF))
    library.files[f"{other.url}/a.pdf"] = None
    options = {"journal": tmp_path / "journal", "resume": True}
    assert ([record["url_file"] for record in library.crawl(**options)], other.asked) == ([None], [])
    run = library.crawl(allow_hosts=[other.url], **options)
    assert ([Path(record["url_file"]).read_text() for record in run], run.report.complete) == (["far"], True)


def test_a_large_file_is_not_held_in_memory(library):
    library.files["/a.zip"] = Reply(bytes(20_000_000), headers={"Content-Type": "application/zip"})
    list(library.crawl())  # The imports are not measured.
    tracemalloc.start()
    [record] = library.crawl()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000 < Path(record["url_file"]).stat().st_size


def test_a_nested_field_gets_its_own_column(library, tmp_path):
    library.files["/a.pdf"] = Reply("a", headers=PDF)
    parts = List(name="parts", rules=("Each(<p>)",), children=(Element(name="url", rules=(HREF,)),))
    library.crawl(parts, "parts.url").write(tmp_path / "out.xml")
    assert f"{library.saved()[0]}</url_file>" in (tmp_path / "out.xml").read_text()


def test_wrong_options_are_refused_before_any_request(library):
    for options, message in (({"download": "uri"}, "Did you mean 'url'"), ({"into": None}, "Give both")):
        with pytest.raises(UsageError, match=message):
            library.crawl(**options)
    assert not library.server.asked


def test_a_login_that_lapses_before_a_file_is_renewed(library, serve):
    library.files["/get"] = Reply("members only", headers=PDF)
    logins = []

    def guarded(ask):
        if ask.method == "POST":
            logins.append(ask)
            return redirect("/", Set_Cookie=f"visit={len(logins)}")
        is_valid = ask.headers["Cookie"] == "visit=2" if library.server.paths("/get") else ask.headers["Cookie"]
        return library(ask) if is_valid else shop.framed(shop.LOGIN)

    library.server = serve(guarded)
    [record] = library.crawl(login={"user": "ann", "password": "s3cret-word"})
    assert (Path(record["url_file"]).read_text(), len(library.saved())) == ("members only", 1)
