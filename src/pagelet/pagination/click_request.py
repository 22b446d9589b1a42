"""The request that clicking a control makes, as far as it can be known without running scripts."""

import re
from urllib.parse import unquote

from turbohtml import Element

from pagelet.page import Request
from pagelet.page.forms.form import Form, forms
from pagelet.pagination.controls import PagerControl
from pagelet.pagination.urls import positions, with_parameter

_POSTBACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?['"]([^'"\\]*)\\?['"]\s*,\s*\\?['"]([^'"\\]*)"""
)
_FACES = re.compile(r"""(?:jsfcljs|\.cljs|addSubmitParam)\([^{]*\{([^}]*)\}""")
_FACES_PAIR = re.compile(r"""\\?['"]([^'"\\]+)\\?['"]\s*:\s*\\?['"]([^'"\\]*)""")
_ASSIGNMENT = re.compile(r"""(?<![\w$-])([\w$-]+)(?:['"][)\]])?\.value\s*=\s*['"]?([\w-]+)""")
_CALL = re.compile(r"""(?<![\w$])([A-Za-z_$][\w$]*)\(\s*['"]?(\d{1,7})['"]?\s*\)""")
_LONGEST_FUNCTION = 600


def request_for_click(control: PagerControl) -> Request | None:
    """Returns None if only a browser could determine the request."""
    if control.url:
        return Request(control.url)
    page_forms = forms(control.page, control.document)
    script = unquote(control.script)
    if values := stated_values(script):
        return _submit(page_forms, control, values)
    if call := _CALL.search(script):
        return _call(page_forms, control, call[1], call[2])
    for form in page_forms:
        for button in form.buttons:
            if button.element == control.element and _is_identifiable(form, button.element):
                return form.submit(button=button)
    return None


def stated_values(script: str) -> dict[str, str]:
    """The form fields that an inline script sets: ASP.NET's postback, JSF's command link, or plain assignments."""
    if postback := _POSTBACK.search(script):
        return {"__EVENTTARGET": postback[1], "__EVENTARGUMENT": postback[2]}
    if faces := _FACES.search(script):
        return dict(_FACES_PAIR.findall(faces[1]))
    return dict(_ASSIGNMENT.findall(script)) if "submit" in script else {}


def _submit(page_forms: list[Form], control: PagerControl, values: dict[str, str]) -> Request | None:
    """Submit the form that has those fields, or else the one around the control."""
    for form in page_forms:
        names = {
            key: field.name for field in form.controls for key in (field.element.attr("id"), field.name) if field.name
        }
        if all(key in names for key in values):
            return form.submit({names[key]: value for key, value in values.items()})
    around = control.element.closest("form")
    return next((form.submit(values) for form in page_forms if form.element == around), None)


def _call(page_forms: list[Form], control: PagerControl, function: str, number: str) -> Request | None:
    """For a call such as `goPage(3)`: follows a simple function body, or else sets the URL's page parameter."""
    page = control.page
    source = page.data.decode(errors="replace")
    if defined := re.search(rf"function\s+{re.escape(function)}\s*\(\s*(\w+)\s*\)\s*\{{", source):
        body = source[defined.end() : defined.end() + _LONGEST_FUNCTION].partition("function")[0]
        value = rf"{defined[1]}\s*(?:[;)}}\n]|$)"
        if field := re.search(rf"""([\w$-]+)(?:['"][)\]])?\.(?:value\s*=|val\()\s*{value}""", body):
            return _submit(page_forms, control, {field[1]: number})
        if location := re.search(rf"""location(?:\.href)?\s*=\s*(['"])([^'"]*)\1\s*\+\s*{value}""", body):
            return Request(page.absolute(location[2] + number))
    if not control.numbers or control.numbers.start == int(number):
        for name, value_here, is_offset in positions(page.url or ""):
            if name != "/" and not is_offset and int(number) == value_here + 1:
                return Request(with_parameter(page.url or "", name, int(number)))
    return None


def _is_identifiable(form: Form, button: Element) -> bool:
    """Whether the server can tell that this button was pressed. An unnamed button must be its form's only one."""
    if button.attr("name") or button.attr("formaction"):
        return True
    return len(form.buttons) == 1 and any(field.kind == "hidden" for field in form.controls)
