import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tgdag.base.diagnostics import InputError
from tgdag.hcl import nodes
from tgdag.hcl.expressions import leaf_node, parse_expression, surely_parses
from tgdag.hcl.lowering import read_with_grammar
from tgdag.hcl.outline import Source, parse_body
from tgdag.hcl.plain import read_plain
from tgdag.hcl.references import references
from tgdag.hcl.scanning import blanked
from tgdag.hcl.tokens import tokenize


def outline(text):
    return parse_body(Source("/f.hcl", "f.hcl", text, lambda _: True))


FORMS = [
    "{0}[{1} != {0}]",
    "({0} - {1})",
    "(!{0} && -{1})",
    "({0} < {1} ? {2} : {0} ? {1} : {2} + {0})",
    "[for x in {0} : {1} if {2}]",
    "{{ for k, v in {0} ? {1} : {2} : {1} => {2} ... if {0} }}",
    "{{\nfor k in {0} :\n{1} => {2}\n}}",
]


def _compound(inner):
    several = st.lists(inner, max_size=3)
    key = st.sampled_from(["a", "null", '"k"', "if"])
    pairs = st.lists(st.tuples(key, inner).map(" = ".join), max_size=3)
    return st.one_of(
        several.map(lambda items: f"[{', '.join(items)}]"),
        several.map(lambda items: "f(\n" + "".join(f"{item}, # c\n" for item in items) + ")"),
        pairs.map(lambda items: "{\n" + "\n".join(items) + "\n}"),
        inner.map(lambda item: f"{item} .in"),
        st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner),
    )


LEAVES = st.sampled_from(["1", "2.5", "true", "null", "größe", '"a"', '"a${b.c}"', "a-1", '"${b}"'])


@given(st.recursive(LEAVES, _compound, max_leaves=12))
def test_the_plain_route_builds_the_grammars_tree(text):
    tokens = tokenize(text, 0, len(text))

    def leaf(token):
        return leaf_node(text, token)

    assert read_plain(tokens, leaf) == read_with_grammar(tokens, leaf)


PIECES = ['"a"', '"', '"${', "}", '"\\q"', "1", "1e", "+", ".", "a", "[", "]", ",", "#", "/*", "*/"]


@given(st.lists(st.sampled_from([*PIECES, " ", "\n", "<<E\n", "E"]), max_size=8).map("".join))
@example('["a#", 1 /* " */, a.0, "${b}"]')
def test_what_parses_with_its_values_blanked_parses_as_it_is(text):
    if surely_parses(text):
        assert parse_expression(text)


def test_expressions_that_differ_only_in_values_are_blanked_alike():
    assert blanked('f("a", 12, "${b}", x1, a.0) # "c"') == 'f("", "", "${b}", x1, a.0) # "c"'


def test_look_alikes_in_strings_comments_and_heredocs_are_not_blocks():
    body = outline(
        '# a "b" {\n/* c {\n*/ x = "d { ${f("}")} $${"\ny = <<E\ne {\n${"}"}\nE\n'
        'real bare "quo\\"ted" { z = 1 } // f {\n'
    )
    assert (list(body.attributes), body.errors) == (["x", "y"], [])
    assert [(block.type, block.labels) for block in body.blocks] == [("real", ("bare", 'quo"ted'))]


def test_every_node_has_a_line_and_column():
    attribute = (
        outline('b {\n  x = [\n    1, "a${local.y}",\n  ]\n}\n').blocks[0].body.attributes["x"]
    )
    (node,) = [node for node in nodes.walk(attribute.expression) if isinstance(node, nodes.GetAttr)]
    place = attribute.locate(node)
    assert (place.file, place.line, place.column, place.end_column) == ("f.hcl", 3, 12, 19)


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("x = 1 y = 2", (1, 7), "unexpected y"),
        ("x = { a = 1 b = 2 }", (1, 13), "expected a comma or a line break"),
        ('x = "a\nb"', (1, 5), "not closed on its line"),
        ('x = "\\q"', (1, 6), "not an escape"),
        ("x = 1\nx = 2", (2, 5), "already set on line 1"),
        ("x = 1\n + 2", (2, 2), "expected an attribute"),
        ("x = <<E\n${a\nE\n", (2, 2), "never closed"),
        ("x = <<E\na\n", (1, 5), "no line closes this heredoc"),
        ("x = [[1]].0.0", (1, 11), "whole number"),
        ("x = [1, 2)", (1, 10), "expected ] before this )"),
        ("x = { for = 1 }", (1, 7), "unexpected for"),
        ("x = a[for]", (1, 7), "unexpected for"),
        ("x = 1 +", (1, 7), "ends too early"),
        ("x = 'a'", (1, 5), "double quotes"),
        ('x = "%{ if a }"', (1, 6), "has no endif"),
        ("x = {\n a = b ?\n 1 : 2\n}", (2, 9), "unexpected line break"),
        ("x =\n", (1, 3), "expected a value"),
    ],
)
def test_invalid_input_names_its_place_and_cause(text, place, message):
    body = outline(text)
    if body.errors:
        error = body.errors[0]
    else:
        with pytest.raises(InputError) as caught:
            _ = body.attributes["x"].expression
        error = caught.value
    assert (error.location.line, error.location.column) == place
    assert message in error.message


def test_references_skip_loop_variables_and_know_when_they_are_guarded():
    text = '[for v in a.b["c"] : v.x + try(d.e, 1) + lookup(f, "g", 0) + lookup(f, "h") + i[v].j]'
    assert [(found.path, found.guarded) for found in references(parse_expression(text))] == [
        (("a", "b", "c"), False),
        (("d", "e"), True),
        (("f", "g"), True),
        (("f", "h"), False),
        (("i",), False),
    ]
