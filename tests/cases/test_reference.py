"""The reference project builds in each configuration, and each break fails as its README says."""

import contextlib
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import buildlens_json, need

REFERENCE = Path(__file__).resolve().parents[1] / "reference"
DEBUG = ("-DCMAKE_BUILD_TYPE=Debug", "-DWITH_GPU=OFF")
RELEASE = ("-DCMAKE_BUILD_TYPE=Release", "-DWITH_GPU=OFF")
WINDOWS = ("-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_TOOLCHAIN_FILE=cmake/windows.cmake")

pytestmark = pytest.mark.slow


def run(*command, check=True, cwd=None, **env):
    result = subprocess.run(
        command, cwd=cwd, env={**os.environ, "LC_ALL": "C", **env}, timeout=600,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert not check or result.returncode == 0, result.stdout
    return result


class Tree:
    """A private copy of the project, with one configured build folder."""

    def __init__(self, folder, flags, generator="Ninja"):
        self.source = folder / "source"
        self.binary = folder / "build"
        shutil.copytree(REFERENCE, self.source)
        run("git", "init", "-q", self.source)
        self.configure_log = run(
            "cmake", "-S", self.source, "-B", self.binary, "-G", generator, *flags).stdout

    def build(self, target="all", check=True):
        return run("cmake", "--build", self.binary, "-j2", "--target", target, check=check)

    def failure(self, target):
        result = self.build(target, check=False)
        assert result.returncode != 0, result.stdout
        return result.stdout

    @contextlib.contextmanager
    def broken(self, name):
        patch = REFERENCE / "breaks" / f"{name}.patch"
        run("git", "apply", patch, cwd=self.source)
        try:
            yield
        finally:
            run("git", "apply", "--reverse", patch, cwd=self.source)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """Tests share one tree per configuration, so that a break costs only an incremental build."""
    @functools.lru_cache(maxsize=None)
    def configured(flags, generator="Ninja"):
        return Tree(tmp_path_factory.mktemp("reference"), flags, generator)
    return configured


@pytest.fixture
def debug(tree):
    return tree(DEBUG)


@pytest.fixture
def windows(tree):
    need("clang-cl", "lld-link", "llvm-lib", "llvm-rc")
    return tree(WINDOWS)


@pytest.fixture
def gpu(tree):
    if not (shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")):
        pytest.skip("needs nvcc")
    return tree(("-DCMAKE_BUILD_TYPE=Debug",))


def test_debug_builds_and_passes_its_tests(debug):
    debug.build()
    report = run("ctest", cwd=debug.binary).stdout
    assert len(re.findall(r"compat_\w+ \.+ +Passed", report)) >= 6


def test_skipped_gpu_targets_are_named(debug):
    assert debug.configure_log.count("Skipping GPU target gpu_") >= 3


def test_gpu_targets_build_by_default(gpu):
    gpu.build("gpu/all")
    assert run("ctest", "-R", "^gpu_", cwd=gpu.binary).stdout.count("Start ") == 2


def test_windows_builds(windows):
    windows.build()
    assert (windows.binary / "api/tessel_api.dll").read_bytes().startswith(b"MZ")
    assert len(list(windows.binary.glob("test/compat/compat_*.exe"))) >= 6


def test_debug_only_dependency(debug, tree):
    with debug.broken("debug-only-dependency"):
        assert "tessel::base::NameId" in debug.failure("compat_stride_test")
    release = tree(RELEASE, "Unix Makefiles")
    with release.broken("debug-only-dependency"):
        release.build("compat_stride_test")


@pytest.mark.parametrize("platform", ["debug", "windows"])
def test_vexing_parse(platform, request):
    project = request.getfixturevalue(platform)
    with project.broken("vexing-parse"):
        log = project.failure("compat_generator_test")
    assert "disambiguated as a function declaration" in log


@pytest.mark.parametrize("platform", ["debug", "windows"])
def test_missing_export(platform, request):
    project = request.getfixturevalue(platform)
    with project.broken("missing-export"):
        log = project.failure("compat_generator_test")
    assert re.search(r"undefined (reference|symbol).*Generator::Next", log)


def test_gpu_dependency(gpu):
    with gpu.broken("gpu-dependency"):
        assert "tessel::core::BlockSize" in gpu.failure("gpu_launch_test")


def test_accelerator_option(debug):
    with debug.broken("accelerator-option"):
        assert "xpu::PlanLength" in debug.failure("compat_ops_test")
        try:
            run("cmake", "-DWITH_XPU=ON", debug.binary)
            debug.build("compat_ops_test")
            run(debug.binary / "test/compat/compat_ops_test")
        finally:
            run("cmake", "-DWITH_XPU=OFF", debug.binary)


def test_library_dependency(debug):
    with debug.broken("library-dependency"):
        debug.build("graph")
        assert re.search(r"libgraph\.a.*tessel::base::NameId", debug.failure("planner_test"), re.S)


def test_moved_inline(debug, tmp_path):
    extension = debug.binary / "extension/custom_op_extension"
    debug.build("custom_op_extension")
    shutil.copy(debug.binary / "api/libtessel_api.so", tmp_path)
    run(extension, LD_LIBRARY_PATH=str(tmp_path))
    with debug.broken("moved-inline"):
        debug.build()
        run(extension)
        result = run(extension, check=False, LD_LIBRARY_PATH=str(tmp_path))
    assert result.returncode != 0
    assert re.search(r"symbol lookup error.*DefaultDType", result.stdout)


def test_the_obvious_patch_for_the_host_clock_breaks_windows(debug, windows, tmp_path):
    def verify(line, status):
        patch = tmp_path / "clock.patch"
        patch.write_text("--- a/test/CMakeLists.txt\n+++ b/test/CMakeLists.txt\n@@ -2 +2,2 @@\n"
                         f" cc_test(layout_test SRCS layout_test.cc DEPS layout)\n+{line}\n")
        return buildlens_json("verify", patch, "-C", debug.binary, "layout_test",
                              "--also", " ".join(WINDOWS), status=status)

    with debug.broken("host-clock"):
        why = verify("link_deps(layout_test host_clock)", 1)["why"]
        assert "windows.cmake, it breaks layout_test" in why
        report = verify("target_link_libraries(layout_test $<$<PLATFORM_ID:Linux>:host_clock>)", 0)
    [there] = report["causes"][0]["fixes"][0]["proof"]["also"]
    assert "why" not in there and "already_broken" not in there


def test_a_proof_without_gpu_builds_the_gpu_targets_too(debug, gpu):
    with debug.broken("library-dependency"):
        report = buildlens_json("fix", "-C", debug.binary, "planner_test", "--reference", "gpu_l*",
                                "--also", "-DWITH_GPU=ON")
    [there] = report["causes"][0]["fixes"][0]["proof"]["also"]
    assert {"graph", "planner_test", "gpu_launch_test"} <= set(there["built"])
