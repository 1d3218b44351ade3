"""Runs the C unit tests: each file of this folder is one program."""
import pathlib
import re

import pytest

from support import BUILD, ROOT, run

NAMES = sorted(path.stem for path in pathlib.Path(__file__).parent.glob("*.c"))


@pytest.mark.quick
@pytest.mark.parametrize("name", NAMES)
def test_unit_program(name):
    output = run(BUILD / "tests" / "unit" / name, cwd=ROOT).stdout
    assert "\nok 1 " in output
    if reasons := re.findall(r"^ok .* # SKIP (.*)", output, flags=re.M):
        pytest.skip("; ".join(sorted(set(reasons))))
