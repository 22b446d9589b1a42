from support.shop import CODE, blueprint, row

from pagelet import Page, Wrapper


def test_lines_and_columns_count_characters():
    lines = [f"é{row(1)}語{row(2)}", "", f"{row(3)}ü{row(4)}"]
    explained = Wrapper(blueprint(fields=(CODE,))).explain(Page("\n".join(lines)), "code")
    found = [(explanation.attempts[0].line, explanation.attempts[0].column) for explanation in explained]
    assert found == [(line, lines[line - 1].index(f"C{n}") + 1) for n, line in enumerate((1, 1, 3, 3), 1)]
