from email import message_from_bytes

import pytest

from pagelet.errors import UsageError
from pagelet.page import Page, Request
from pagelet.page.forms.fill import choose_form
from pagelet.page.forms.form import forms

SITE = "https://cars.test/find/"


def send(html, values, encoding="utf-8"):
    return choose_form(forms(Page(html.encode(encoding), SITE, encoding)), list(values)).request(values)


def query(controls, values):
    return send(f"<form>{controls}</form>", values).url.partition("?")[2]


@pytest.mark.parametrize("name", ["m", "maker", "Make", "make:", "input.wide", "input[name=m]"])
def test_a_control_is_found_by_name_id_label_or_selector(name):
    controls = '<input name="a" value="1"><label for="maker">Make:</label><input id="maker" name="m" class="wide">'
    assert query(controls, {name: "Ford & Son"}) == "a=1&m=Ford+%26+Son"


def test_words_in_the_cell_before_are_a_label_and_a_form_in_a_table_keeps_its_controls():
    html = '<table><form action="/s"><tr><td>Town:</td><td><input name="t"></td></tr></form></table><input name="x">'
    assert send(html, {"town": "Ash"}) == Request("https://cars.test/s?t=Ash")


def test_untouched_controls_send_what_a_browser_sends():
    controls = """<input name="q"><input type="hidden" name="csrf" value="a/b"><input name="off" disabled>
    <input type="checkbox" name="new" checked><input type="checkbox" name="used"><textarea name="note">a\nb</textarea>
    <select name="sort"><option disabled>Pick<option>by  price</select><select name="many" multiple><option>x</select>
    <fieldset disabled><input name="inner"></fieldset><input type="reset" name="r">"""
    assert query(controls, {"q": ""}) == "q=&csrf=a%2Fb&new=on&note=a%0D%0Ab&sort=by+price"


@pytest.mark.parametrize(("said", "sent"), [("Ford", "m=7"), ("jaguar", "m=9"), ("9", "m=9"), (("7", "9"), "m=7&m=9")])
def test_a_select_takes_visible_text_or_a_value(said, sent):
    options = '<option value="7">Ford (37)<option value="9">Jaguar'
    assert query(f'<select name="m" multiple>{options}</select>', {"m": said}) == sent


def test_an_empty_value_leaves_a_select_with_no_empty_choice_alone():
    assert query('<select name="max_age"><option>Any<option>New</select>', {"Max age": ""}) == "max_age=Any"


@pytest.mark.parametrize(("kind", "said"), [("number", "20,000"), ("number", "$5"), ("date", "01/02/2024")])
def test_a_spelling_that_no_browser_would_send_is_refused(kind, said):
    with pytest.raises(UsageError, match=f"takes a {kind} written as"):
        query(f'<input name="a" type="{kind}">', {"a": said})


def test_an_unknown_choice_lists_the_choices():
    with pytest.raises(UsageError, match=r"no choice 'Fiat'\. Its choices are: Ford, Jaguar"):
        query('<select name="m"><option>Ford<option>Jaguar</select>', {"m": "Fiat"})


@pytest.mark.parametrize(
    ("values", "sent"),
    [
        ({"Red": "yes"}, "c=b&c=r&age=n"),
        ({"Blue": "no"}, "age=n"),
        ({"c": "Red"}, "c=r&age=n"),
        ({"age": "Used"}, "c=b&age=u"),
    ],
)
def test_boxes_are_ticked_by_their_labels(values, sent):
    controls = """<label><input type="checkbox" name="c" value="r">Red</label>
    <label><input type="checkbox" name="c" value="b" checked>Blue</label>
    <input type="radio" name="age" value="n" checked> New <input type="radio" name="age" value="u"> Used"""
    assert query(controls, values) == sent


def test_the_button_that_searches_is_pressed_unless_another_is_named():
    controls = """<input name="q"><button name="do" value="clear">Clear</button>
    <button name="do" value="find">Search</button><input type="image" name="map" formaction="/map">"""
    assert query(controls, {"q": "a"}) == "q=a&do=find"
    assert query(controls, {"q": "a", "do": "Clear"}) == "q=a&do=clear"
    assert send(f"<form>{controls}</form>", {"map": ""}).url == "https://cars.test/map?q=&map.x=0&map.y=0"


def test_the_pages_own_form_beats_the_search_box_in_the_header():
    html = '<header><form action="all"><input name="q"></form></header><form action="cars?old=1"><input name="q">'
    assert send(html, {"q": "a"}).url == f"{SITE}cars?q=a"


def test_a_control_may_name_its_form():
    assert send('<form id="f" method="POST"></form><input form="f" name="q">', {"q": "a"}).body == b"q=a"


@pytest.mark.parametrize(
    ("attribute", "encoding", "sent"),
    [
        ("", "shift_jis", "%92l"),
        ("", "windows-1252", "%26%2320516%3B"),
        ('accept-charset="UTF-8"', "shift_jis", "%E5%80%A4"),
    ],
)
def test_values_go_in_the_forms_charset(attribute, encoding, sent):
    assert send(f'<form {attribute}><input name="q"></form>', {"q": "値"}, encoding).url == f"{SITE}?q={sent}"


def test_a_multipart_form_keeps_text_as_text():
    html = """<form method="post" enctype="multipart/form-data"><input name='a"b'><input type="file" name="f">"""
    request = send(html, {'a"b': "x\n--y"})
    message = message_from_bytes(b"Content-Type: %b\r\n\r\n%b" % (request.content_type.encode(), request.body))
    parts = [
        (part.get_param("name", header="Content-Disposition"), part.get_payload()) for part in message.get_payload()
    ]
    assert parts == [("a%22b", "x\r\n--y"), ("f", "")]
