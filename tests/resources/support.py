from tests.support import CASES
from tgdag.base import dag

TERRAFORM = CASES / "terraform"


def reachable(edges):
    """Every (waiter, awaited) pair that `edges` order, directly or not."""
    needs = {node: [] for edge in edges for node in edge}
    for waiter, awaited in edges:
        needs[waiter].append(awaited)
    return {(node, other) for node in needs for other in dag.distances(needs, [node])}


def resource(name, *lines):
    """A block of the type `t_r`, with each of `lines` on a line of its own."""
    return "\n".join([f'resource "t_r" "{name}" {{', *lines, "}\n"])


def rules(result):
    return [finding["rule"] for finding in result.json["findings"]]
