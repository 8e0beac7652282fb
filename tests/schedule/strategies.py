"""Random graphs and runs for the scheduler's property tests."""

from hypothesis import strategies as st

from tgdag.schedule.policy import Rules


@st.composite
def graphs(draw, most=10):
    """Acyclic, with keys in path order, which is unrelated to the order of the edges."""
    names = draw(st.permutations([f"u{n}" for n in range(draw(st.integers(1, most)))]))
    needs = {
        name: sorted(draw(st.sets(st.sampled_from(names[:index]), max_size=3))) if index else []
        for index, name in enumerate(names)
    }
    return dict(sorted(needs.items()))


@st.composite
def timed_graphs(draw, choices=(0, 0.1, 0.2, 0.3, 1, 2.5)):
    """Few distinct durations, so that many units end together."""
    needs = draw(graphs())
    return needs, {name: draw(st.sampled_from(choices)) for name in needs}


parallelisms = st.none() | st.integers(1, 4)
flag = st.booleans()
rules = st.builds(Rules, parallelisms, flag, flag, flag, flag, st.integers(0, 5))
failures = st.sets(st.sampled_from([f"u{n}" for n in range(10)]), max_size=2)
