import pytest

from pagelet.errors import WrapperError
from pagelet.rules import Matcher, parse, written


@pytest.mark.parametrize(
    "rule",
    [
        'SkipTo(^"Größe: \\"XL\\"" </th> Markup <td class~="a b">) Inside(tr) Text Take(Number "m²")',
        'Each(<* data-id>) Child(<a href^="/x?a=(1)>">, -2) Attribute(data-href) Link',
        'Around(<i class="x">, div) Json("a" "@type=B")',
    ],
)
def test_a_rule_is_written_as_it_was_read(rule):
    assert written(parse(rule)) == rule


def test_white_space_in_a_rule_is_free():
    assert parse(' SkipTo( <b>  "a" )\n  Child(<i> , 2 ) ') == parse('SkipTo(<b> "a") Child(<i>, 2)')


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("", "1 to 64 steps"),
        ("Inside " * 65, "1 to 64 steps"),
        ("Skip(<b>)", "no known step"),
        ("SkipTo(<b>", "unreadable"),
        ("SkipTo(<b class=x>)", "unreadable"),
        ('SkipTo("a)', "unreadable"),
        ('SkipTo("\\q")', "escape"),
        ("SkipTo()", "wrong arguments"),
        ("Child(<b>)", "wrong arguments"),
        ("Child(<b>, 0)", "unreadable"),
        ("Child(<b>, " + "9" * 30 + ")", "unreadable"),
        ("Text(<b>)", "wrong arguments"),
        ('SkipTo(<b class=" ">)', "empty value"),
        ('SkipTo(" ")', "empty"),
        ('Text SkipTo("")', "empty"),
        ('SkipTo("\\ud800")', "character"),
        ("SkipTo(Nonsense)", "Nonsense is not defined"),
        ("SkipTo(Broken)", "not a regular expression"),
        ("Text Take(Broken)", "not a regular expression"),
        ("Text Take(Huge)", "not a regular expression"),
        ("Text SkipTo(<b>)", "no tags"),
        ("Text Inside", "needs markup"),
        ("Link Text", "needs markup|Link"),
        ("Link Link", "Link"),
    ],
)
def test_a_damaged_rule_gets_one_line_that_names_the_cause(rule, cause):
    with pytest.raises(WrapperError, match=cause) as raised:
        Matcher(parse(rule), {"Broken": "(", "Huge": "a{99999999999999999999}"})
    assert "\n" not in str(raised.value)
    assert len(str(raised.value)) < 300
