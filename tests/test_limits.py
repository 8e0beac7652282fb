"""Past a limit tgdag refuses and names it, within a cap on memory and processor time."""

import resource
import sys

import pytest

from tests.discovery.hcl import dependency, local, member
from tests.support import run_tool

MEMORY, SECONDS = 1024**3, 30


def capped(*arguments, cwd):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))

    return run_tool(sys.executable, "-m", "tgdag", *arguments, cwd=cwd, check=False, preexec_fn=cap)


def doubling(first, step):
    return local(v0=first, **{f"v{n + 1}": step.replace("@", f"local.v{n}") for n in range(60)})


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
LOOPS = "[for a in range(999) : [for b in range(999) : [for c in range(999) : 0]]]"
CASES = {
    "range": ("", "range(1e9)", "limit on"),
    "doubled string": (doubling('"x"', '"${@}${@}"'), "local.v60", "string size"),
    "doubled list": (doubling("[1]", "concat(@, @)"), "local.v60", "collection size"),
    "shared list": (doubling("[1]", "[@, @]"), "jsonencode(local.v60)", "collection size"),
    "shared arms": (doubling("[1]", "[@, @]"), "true ? local.v60 : local.v60", "collection size"),
    "squared number": (doubling("10", "@ * @"), "local.v60", "number size"),
    "brackets": ("", "[" * 100_000 + "]" * 100_000, "nesting"),
    "operators": ("", " + ".join(["1"] * 20_000), "nesting"),
    "locals": (local(**{f"v{n}": f"local.v{n + 1}" for n in range(9000)}), "local.v0", "nesting"),
    "loops": ("", LOOPS, "evaluation steps"),
    "big strings": (
        doubling('"x"', '"${@}${@}"'),
        '[for i in range(999) : "${local.v23}${i}"]',
        "evaluation steps",
    ),
    "pattern": ("", f'regex("^(a|aa)+$", "{"a" * 80}b")', "pattern matching time"),
    "aliases": ("", f"yamldecode(<<E\n{LAUGHS}E\n)", "YAML alias expansion"),
    "device": ("", 'file("/dev/zero")', "not a regular file"),
    "large file": ("#" * 17 * 1024**2 + "\n", '"../fine"', "file size"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_unit_past_a_limit_is_refused_and_hides_no_other(tree, name):
    head, expression, limit = CASES[name]
    top = tree(
        {"bad/terragrunt.hcl": head + dependency("x", expression), "fine/terragrunt.hcl": ""}
    )
    result = capped("find", "--dag", cwd=top)
    assert (result.code, result.stdout) == (2, "bad\nfine\n"), result.stderr[-500:]
    assert limit in result.stderr
    assert len(result.stderr) < 3000


@pytest.mark.parametrize("copies", [1, 3])
def test_a_stack_that_includes_itself(tree, tmp_path, copies):
    top = tree({})
    stack = "".join(member("stack", f"s{n}", f"{top}/loop") for n in range(copies))
    tree({"loop/terragrunt.stack.hcl": stack})
    result = capped("find", "--expand-stacks", cwd=top)
    assert result.code == 2
    assert "stack depth" in result.stderr
