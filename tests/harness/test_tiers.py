"""The sample of `make check` and the refusal of skips in CI, each in a pytest run of its own."""
import os
import re
import sys

from support import ROOT, run, write_files


def outcomes(folder, *arguments, ci=""):
    """The exit status, and what became of each test by its name."""
    environment = {**os.environ, "CI": ci, "PYTHONPATH": str(ROOT / "tests"),
                   "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = run(sys.executable, "-m", "pytest", "-v", "-p", "support.tiers", *arguments,
               cwd=folder, env=environment, check=False)
    return done.returncode, dict(re.findall(r"^\S+::test_(\S+) ([A-Z]+)", done.stdout, flags=re.M))


def test_ci_fails_on_a_skip_that_is_not_listed(tmp_path):
    write_files(tmp_path, {"test_a.py": """import pytest
def test_listed(): pytest.skip("needs nvcc")
def test_unlisted(): pytest.skip("needs cmake")
@pytest.mark.skip(reason="later")
def test_marked(): pass
"""})
    assert outcomes(tmp_path) == (0, dict.fromkeys(["listed", "unlisted", "marked"], "SKIPPED"))
    assert outcomes(tmp_path, ci="true") == (
        1, {"listed": "SKIPPED", "unlisted": "FAILED", "marked": "ERROR"})


def test_ci_fails_on_a_skipped_file(tmp_path):
    write_files(tmp_path, {"test_a.py": "import pytest\npytest.importorskip('absent')\n",
                           "test_b.py": "def test_b(): pass\n"})
    assert outcomes(tmp_path, ci="true")[0] == 2


def test_a_sample_takes_from_every_file(tmp_path):
    write_files(tmp_path, {
        "test_large.py": """import pytest
@pytest.mark.parametrize("n", range(100))
def test_large(n): pass
@pytest.mark.quick
def test_quick(): pass
@pytest.mark.slow
def test_slow(): pass
""", "test_small.py": "def test_small(): pass\n"})
    status, ran = outcomes(tmp_path, "--sample", "5")
    assert status == 0
    assert sorted(name.partition("[")[0] for name in ran) == ["large"] * 4 + ["quick", "small"]
