"""The tests with one `group` mark run on one worker, so that they can share what is slow to start.

A server's group is `engines-NAME`. Its first test starts the server, and it stops after the last.
A test that uses Spark in its own process has `spark`, or `spark-LAB` if a lab has many such.
"""

import pytest

_NEED_SPARK = ("spark", "engines-hive", "engines-kafka")


def group_of(item):
    if mark := item.get_closest_marker("group"):
        return mark.args[0]
    return "spark" if "spark" in item.fixturenames else ""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A second Spark is slow for a while, so it pays only with many cores or with long tests."""
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        name = group_of(item)
        is_long = item.get_closest_marker("long") or item.get_closest_marker("full")
        if name.startswith(_NEED_SPARK) and config.workerinput["workercount"] <= 2 and not is_long:
            item.add_marker(pytest.mark.xdist_group("spark"))
        elif name not in ("", "spark"):
            item.add_marker(pytest.mark.xdist_group(name))
    # A notebook ends by stopping its server, so it comes after the rest of its group.
    items.sort(
        key=lambda it: (group_of(it), bool(group_of(it)) and it.path.name == "test_notebooks.py")
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    from shufflelab.engines import servers

    try:
        return (yield)
    finally:
        finished = nextitem and group_of(item) != group_of(nextitem)
        if (
            finished
            and group_of(item).startswith("engines-")
            and hasattr(item.config, "workerinput")
        ):
            for name in servers.names():
                servers.down(name)
