"""Every finding that the source can make is in the index, and `lint --explain` takes it."""

import ast
import re
from collections import Counter

import pytest

from docs.make_findings import INDEX, index
from tests.support import PROJECT
from tgdag.linting.catalog import RULES
from tgdag.linting.other_findings import other_findings
from tgdag.plan_review.gates import _GATES

TABLE = "tgdag/linting/other_findings.toml"
NEVER_SHOWN = {"lint"}
"""It only carries lint's exit code into a review."""
BUILT_NAMES = {"f'fail-on-{name}'": [f"fail-on-{gate}" for gate in _GATES]}


def assigned(nodes):
    """Each (name, value). `A, B = "a", "b"` gives two."""
    pairs = [(node.target, node.value) for node in nodes if isinstance(node, ast.AnnAssign)]
    pairs += [(node.targets[0], node.value) for node in nodes if isinstance(node, ast.Assign)]
    for target, value in list(pairs):
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            pairs += zip(target.elts, value.elts, strict=False)
    return [(target.id, value) for target, value in pairs if isinstance(target, ast.Name)]


def choices(node):
    return [*choices(node.body), *choices(node.orelse)] if isinstance(node, ast.IfExp) else [node]


def last_word(node):
    """`finding`, of `run.finding`."""
    return getattr(node, "id", None) or getattr(node, "attr", None)


def names_in(sources):
    """Each name of a finding, with a place that has it. `sources` are texts, by file.

    A name is the first argument of `Finding`, or is given to a parameter or variable called `rule`.
    It may be written out, a constant of some module, or a choice between those.
    """
    trees = {file: ast.parse(text) for file, text in sources.items()}
    nodes = {file: list(ast.walk(tree)) for file, tree in trees.items()}
    constants = {file: assigned(tree.body) for file, tree in trees.items()}
    any_constant = {name: value for own in constants.values() for name, value in own}
    public = {"Finding": 0}
    for every in nodes.values():
        public |= {name: at for name, at in rule_takers(every).items() if name[0] != "_"}
    found = {}
    for file, every in nodes.items():
        takers, known = public | rule_takers(every), any_constant | dict(constants[file])
        variables = assigned(every)
        for name, value in variables:  # make = doubt
            for taker in takers.keys() & map(last_word, choices(value)):
                takers[name] = takers[taker]
        given = [value for name, value in variables if name == "rule" and value]
        for call in (node for node in every if isinstance(node, ast.Call)):
            if (at := takers.get(last_word(call.func))) is not None:
                given += call.args[at : at + 1]
            if at is not None or last_word(call.func) == "replace":
                given += (each.value for each in call.keywords if each.arg == "rule")
        for node in (choice for each in given for choice in choices(each)):
            found |= dict.fromkeys(texts_of(node, known), f"{file}:{node.lineno}")
    return found


def rule_takers(nodes):
    """The functions with a parameter `rule`, and its position."""
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
    takes = {f.name: [x.arg for x in f.args.args if x.arg != "self"] for f in functions}
    return {name: args.index("rule") for name, args in takes.items() if "rule" in args}


def texts_of(node, constants):
    if isinstance(node, ast.Name) and node.id.isupper():
        node = constants.get(node.id)
    if isinstance(node, ast.JoinedStr):
        return BUILT_NAMES.get(ast.unparse(node), [ast.unparse(node)])
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


@pytest.fixture(scope="module")
def in_source():
    texts = {
        file.relative_to(PROJECT).as_posix(): file.read_text("utf-8")
        for file in (PROJECT / "tgdag").rglob("*.py")
    }
    found = names_in({file: x for file, x in texts.items() if re.search("[Ff]inding|rule", x)})
    return {name: place for name, place in found.items() if name not in NEVER_SHOWN}


def test_a_name_is_found_however_it_reaches_the_finding():
    one = "A, B = 'a', 'b'\ndef doubt(message, rule): ...\nclass E:\n rule = 'c'"
    other = "Finding(A if x else 'd'); doubt('no', B); replace(x, rule='e'); print('no')"
    other += "; make = doubt if x else y; make('no', 'f')"
    assert sorted(names_in({"one": one, "other": other})) == list("abcdef")


def test_every_finding_has_an_entry(in_source):
    known = {*RULES, *(each.name for each in other_findings())}
    missing = [
        f'{name} = ["What it means.", "What to do."]    # for {place}'
        for name, place in sorted(in_source.items())
        if name not in known
    ]
    if missing:
        pytest.fail(
            f"Add to {TABLE}, under the commands that give it:\n\n" + "\n".join(missing) + "\n\n"
            "Then run: python -m docs.make_findings\n"
            "(A lint rule goes into tgdag/linting/catalog.py instead. For a name that is built "
            "from parts, list the results under BUILT_NAMES in this test.)",
            pytrace=False,
        )


def test_every_entry_is_of_one_finding_that_exists(in_source):
    counts = Counter([*RULES, *(each.name for each in other_findings())])
    spare = [x for x, count in counts.items() if count > 1 or x not in {*RULES, *in_source}]
    assert not spare, f"Remove {spare} from {TABLE}, then run: python -m docs.make_findings"


def test_the_index_is_current():
    current = INDEX.read_text("utf-8") == index()
    assert current, "docs/findings.md is out of date. Run: python -m docs.make_findings"


def test_explain_takes_a_finding_of_any_command_but_the_settings_take_only_rules(tree, tgdag):
    tree({"a/terragrunt.hcl": ""})
    explained = tgdag("lint", "--explain", "failed-unit").stdout
    assert explained.startswith("failed-unit (check, watch, logs)\n  A unit failed.\n")
    assert "did you mean failed-unit" in tgdag("lint", "--explain", "faild-unit").stderr
    assert 'there is no rule "failed-unit"' in tgdag("lint", "--ignore", "failed-unit").stderr
