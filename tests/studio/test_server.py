"""Who may speak to the server, and what a shown page may reach."""

import re
from html import unescape
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

from support.loopback import Reply


def assets(studio):
    return [
        urljoin(studio.address, unescape(path)) for path in re.findall(r'(?:href|src)="(/assets/[^"]+)', studio.frame)
    ]


def test_it_answers_only_to_its_own_address_host_and_origin(call):
    studio = call()
    origin = urljoin(studio.address, "/").rstrip("/")
    view = b'{"do": "view"}'
    assert urlsplit(origin).hostname == "127.0.0.1"
    assert studio.get("act", view, Origin=origin)[0] == 200
    refused = [
        studio.get(f"{origin}/"),
        studio.get(f"{origin}/guess/"),
        studio.get(f"{origin}/%C3%A9/act", view),
        studio.get("act", view, Origin="http://site.example"),
        studio.get("act", view, Origin="null"),
        studio.get("", Host=f"site.example:{urlsplit(origin).port}"),
        studio.get("..%2Fserver.py"),
    ]
    assert [status for status, _, _ in refused] == [403] * len(refused)
    assert call().address.split("/")[3] != studio.address.split("/")[3]


def test_styles_and_images_come_through_the_studio_and_can_be_nothing_else(serve, call):
    replies = {
        "/": '<link rel="stylesheet" href="css/a.css"><img data-src="real.png" src="blank.gif"><p>Text</p>',
        "/css/a.css": Reply('@import "b.css"; p { background: url(../dot.png) }', headers={"Content-Type": "text/css"}),
        "/real.png": "<script>alert(1)</script>",
    }
    site = serve(lambda ask: replies.get(ask.path))
    studio = call(site.url)
    sheet, image = assets(studio)
    css = studio.get(sheet)[1].decode()
    assert re.findall(r'url\("/assets/[^?]+\?url=([^"]+)', css) == [
        quote(f"{site.url}/{path}", safe="") for path in ("css/b.css", "dot.png")
    ]
    _, _, headers = studio.get(image)
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Security-Policy"].startswith("sandbox;")
    assert "sandbox allow-same-origin;" in studio.get("pages/0")[2]["Content-Security-Policy"]
    assert studio.get(urljoin(studio.address, f"/{sheet.split('/')[4]}/act"), b'{"do": "view"}')[0] == 403


def test_a_page_from_the_web_reaches_no_file(serve, call):
    Path("secret.css").write_text("secret")
    Path("secret.html").write_text("secret")
    here = Path.cwd().as_uri()
    studio = call(serve(lambda ask: f'<img src="{here}/secret.css"><a href="{here}/secret.html">Go</a>').url)
    assert [studio.get(asset)[0] for asset in assets(studio)] == [400]
    for action in ("go", "follow"):
        assert "not a web address" in studio.act(action, spot=studio.link("Go"))["error"]


def test_a_saved_page_reaches_only_the_styles_and_images_in_its_folder(serve, call):
    site = serve(lambda ask: "image")
    Path("saved/page_files").mkdir(parents=True)
    for name in ("saved/page_files/a b.png", "saved/notes.txt", "outside.png"):
        Path(name).write_text("content")
    sources = ["page_files/a%20b.png", "notes.txt", "../outside.png", f"{site.url}/a.png", "a%00.png"]
    Path("saved/page.html").write_text("Text" + "".join(f'<img src="{source}">' for source in sources))
    studio = call("saved/page.html")
    assert [studio.get(asset)[0] for asset in assets(studio)] == [200, 400, 400, 400, 400]
    assert site.asked == []


def test_a_click_from_a_tab_that_shows_another_page_is_refused(demo, call, caller):
    first = call(f"{demo.url}/search")
    spot = first.text("2002 Ford F350")
    caller(first.address).do("show", page=first.work["siblings"][1])
    assert "another tab" in first.act("name", spot=spot, name="title")["error"]
