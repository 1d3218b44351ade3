"""A pytest plugin: the sample that `make check` runs, and the skips that CI accepts."""
import collections
import hashlib
import math
import os
import pathlib

import pytest

ALLOWED_SKIPS = pathlib.Path(__file__).parents[1] / "allowed_skips.txt"


def pytest_addoption(parser):
    parser.addoption("--sample", type=int, metavar="COUNT",
                     help="run the quick tests, and COUNT of the others that are not slow")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: takes milliseconds, so --sample always runs it")
    config.addinivalue_line("markers", "slow: takes many seconds, so --sample never runs it")


def choose_sample(items, count):
    """Each file gives one test at least, and then a share by the square root of its size.

    The hash of a test's name decides within a file, so the choice is the same on every run.
    """
    by_file = collections.defaultdict(list)
    for item in items:
        by_file[item.path].append(item)

    turns = {}
    for tests in by_file.values():
        tests.sort(key=lambda item: hashlib.sha256(item.nodeid.encode()).digest())
        for rank, item in enumerate(tests):
            turns[item] = rank / math.sqrt(len(tests))
    return sorted(turns, key=turns.get)[:count]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.option.sample is None:
        return
    quick = {item for item in items if item.get_closest_marker("quick")}
    others = [item for item in items if item not in quick and not item.get_closest_marker("slow")]
    chosen = quick.union(choose_sample(others, config.option.sample))

    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]


def refuse_unlisted_skip(report):
    if os.environ.get("CI") != "true" or not report.skipped or hasattr(report, "wasxfail"):
        return
    reason = report.longrepr[2].removeprefix("Skipped: ")
    if not reason or reason not in ALLOWED_SKIPS.read_text().splitlines():
        report.outcome = "failed"
        report.longrepr = f"skipped for a reason that {ALLOWED_SKIPS.name} lacks: {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    refuse_unlisted_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    refuse_unlisted_skip((yield).get_result())
