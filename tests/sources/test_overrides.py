"""A library's global setting is changed while any thread needs it, and then put back."""

from contextlib import contextmanager

from polarface.sources.overrides import Override


def test_the_change_lasts_until_its_last_user_leaves():
    events = []

    @Override
    @contextmanager
    def override():
        events.append("changed")
        yield
        events.append("restored")

    for _ in range(2):
        events.clear()
        with override:
            with override:
                pass
            assert events == ["changed"]
        assert events == ["changed", "restored"]
