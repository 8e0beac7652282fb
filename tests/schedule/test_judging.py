from hypothesis import given
from hypothesis import strategies as st

from tgdag.schedule.judging import Link, Moment, Span, inversions_across_gaps, judge, peak


def spans(**times):
    return {node: Span(Moment(start), Moment(end)) for node, (start, end) in times.items()}


def test_edges_are_respected_violated_or_unchecked():
    needs = {"a": [], "b": ["a"], "c": ["a"], "d": ["a"]}
    found = judge(needs, spans(a=(0, 2), b=(2, 3), c=(1, 3)))
    assert found == ((Link("b", "a"),), (Link("c", "a"),), (Link("d", "a"),))


def test_lines_order_equal_times():
    seen = {"a": Span(Moment(0, 1), Moment(5, 9)), "b": Span(Moment(5, 8), Moment(6, 12))}
    assert judge({"a": [], "b": ["a"]}, seen).violated == (Link("b", "a"),)


def test_a_handover_is_no_overlap():
    assert peak(spans(a=(0, 1), b=(1, 2), c=(1, 1))).nodes == ("a",)


def test_the_peak_names_its_nodes():
    assert peak(spans(a=(0, 4), b=(1, 2), c=(2, 5), d=(3, 3))) == (Moment(3), ("a", "c", "d"))
    assert peak({}).nodes == ()


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 5)), min_size=1, max_size=12))
def test_the_peak_equals_a_count_at_every_instant(pairs):
    seen = spans(**{f"n{i}": (start, start + length) for i, (start, length) in enumerate(pairs)})
    counts = [sum(start <= t < start + length for start, length in pairs) for t in range(15)]
    assert len(peak(seen).nodes) == max(counts)


def test_an_inversion_is_traced_through_the_nodes_that_did_not_run():
    needs = {"a": ["x"], "x": ["y"], "y": ["c", "d"], "c": [], "d": [], "e": ["x"]}
    seen = spans(a=(1, 2), c=(0, 1), d=(0, 3), e=(3, 4))
    assert inversions_across_gaps(needs, seen) == [("a", "x", "y", "d")]
