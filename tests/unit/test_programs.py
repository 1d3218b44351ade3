"""Runs the C unit tests: each file of this folder is one program."""
import pathlib
import re

import pytest

from support import BUILD, ROOT, run

NAMES = sorted(path.stem for path in pathlib.Path(__file__).parent.glob("*.c"))
SLOW = ("render", "team_history")


def with_tier(name):
    return pytest.param(name, marks=pytest.mark.slow if name in SLOW else pytest.mark.quick)


@pytest.mark.parametrize("name", [with_tier(name) for name in NAMES])
def test_unit_program(name):
    output = run(BUILD / "tests" / "unit" / name, cwd=ROOT).stdout
    assert "\nok 1 " in output
    if reasons := re.findall(r"^ok .* # SKIP (.*)", output, flags=re.M):
        pytest.skip("; ".join(sorted(set(reasons))))
