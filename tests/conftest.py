import os
import shutil

import pytest

pytest.register_assert_rewrite("support")
pytest_plugins = ["support.tiers"]

# A sanitizer's finding must not pass for the program's own "no", which is status 1.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
os.environ["G_SLICE"] = "always-malloc"
os.environ["G_DEBUG"] = "fatal-criticals"
for name in ("BUILDLENS_SERVER", "BUILDLENS_TOKEN", "MAKEFLAGS", "MAKELEVEL", "CC", "CFLAGS"):
    os.environ.pop(name, None)
# Debian puts some of LLVM's tools, such as clang-cl, on the PATH only with a version.
if clang := shutil.which("clang"):
    os.environ["PATH"] += os.pathsep + os.path.dirname(os.path.realpath(clang))


@pytest.fixture(autouse=True, scope="session")
def private_user_folders(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True, scope="session")
def shared_compiler_checks(tmp_path_factory):
    from support import compiler_checks
    compiler_checks.folder = tmp_path_factory.mktemp("toolchains")
