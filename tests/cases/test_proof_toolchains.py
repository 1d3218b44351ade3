"""Proofs with each linker and object format, and on the reference project's breaks."""
import json
import re
import shutil

import pytest

from support import REFERENCE, buildlens, buildlens_json, commit_all, configure, git, need, run
from support.proofs import LISTS, Sample, cures


def llvm_tool(name):
    need("clang", "lld-link", name)
    return shutil.which(name)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_elf_linkers(tmp_path, linker):
    need(f"ld.{linker}")
    sample = Sample(tmp_path, flags=[f"-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld={linker}"])
    report = sample.fix()
    assert cures(report) and linker in report["causes"][0]["tool"]
    assert sample.mended_by(report)


def coff_toolchain():
    return f"""\
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_C_COMPILER {llvm_tool("clang-cl")})
set(CMAKE_LINKER {llvm_tool("lld-link")})
set(CMAKE_AR {llvm_tool("llvm-lib")})
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS_INIT "-Zl -GS-")
set(CMAKE_C_STANDARD_LIBRARIES "" CACHE STRING "")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-entry:main -manifest:no -nodefaultlib")
"""


def mach_o_toolchain():
    return f"""\
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_C_COMPILER {llvm_tool("clang")})
set(CMAKE_C_COMPILER_TARGET arm64-apple-macos11)
set(CMAKE_AR {llvm_tool("llvm-ar")} CACHE FILEPATH "")
set(CMAKE_RANLIB {llvm_tool("llvm-ranlib")} CACHE FILEPATH "")
set(CMAKE_INSTALL_NAME_TOOL {llvm_tool("llvm-install-name-tool")} CACHE FILEPATH "")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -nostdlib")
"""


@pytest.mark.parametrize("toolchain, isolation", [
    (coff_toolchain, "auto"), (coff_toolchain, "copy"), (mach_o_toolchain, "auto")])
def test_other_object_formats(tmp_path, toolchain, isolation):
    # The name is pasted together, so that only the built library can show who defines it.
    codec = "#define JOIN(a, b) a##b\nint JOIN(de, code)(void) { return 0; }\n"
    sample = Sample(tmp_path, LISTS.replace("codec STATIC", "codec STATIC EXCLUDE_FROM_ALL"),
                    {"tools.cmake": toolchain(), "codec.c": codec},
                    ["-DCMAKE_TOOLCHAIN_FILE=tools.cmake", "-DCMAKE_BUILD_TYPE=Release"])
    report = sample.fix("--isolation", isolation)
    assert f"(CMAKE_SYSTEM_NAME {report['facts']['system']})" in toolchain()
    assert cures(report) and sample.mended_by(report)


def test_run_proves_a_cross_build(tmp_path):
    sample = Sample(tmp_path, files={"tools.cmake": coff_toolchain()}, built=False,
                    flags=["-DCMAKE_TOOLCHAIN_FILE=tools.cmake", "-DCMAKE_BUILD_TYPE=Release"])
    done = buildlens("run", "--fix", "-C", sample.build, "--", "ninja", "-C", sample.build,
                     status=1)
    assert "fix (proven)" in done.stderr


def test_run_does_not_prove_what_was_built_on_another_system(tmp_path):
    sample = Sample(tmp_path)
    log = ("app.obj : error LNK2019: unresolved external symbol decode referenced in function main"
           " [C:\\b\\app.vcxproj]\n")
    buildlens("run", "--fix", "-C", sample.build, "--report", tmp_path / "report", "--format",
              "json", "--", "sh", "-c", "cat; exit 1", input=log.encode(), status=1)
    report = json.loads((tmp_path / "report").read_text())
    assert report["verdict"] == "unproven" and "the log is from Windows" in report["why"]


class Reference:
    """One warm build tree, so that a break costs only what it changes."""

    def __init__(self, folder, *flags):
        self.source = shutil.copytree(REFERENCE, folder / "source")
        commit_all(self.source, "Start")
        self.build = configure(self.source, folder / "build", "-DCMAKE_BUILD_TYPE=Debug", *flags)

    def fix(self, name, *arguments, status=0):
        git(self.source, "checkout", ".")
        git(self.source, "apply", REFERENCE / "breaks" / f"{name}.patch")
        return buildlens_json("fix", "-C", self.build, "--in-place", *arguments, status=status)


def words_of(path):
    return sorted(re.findall(r"\w+", path.read_text()))


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return Reference(tmp_path_factory.mktemp("reference"), "-DWITH_GPU=OFF")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["debug-only-dependency", "library-dependency", "missing-export",
                                  "vexing-parse"])
def test_reference_breaks(reference, name):
    report = reference.fix(name, "--reference", "compat_*", "--apply")
    proof = report["causes"][0]["fixes"][0]["proof"]
    assert report["verdict"] == "proven"
    assert not set(proof["reference"]) & set(proof["rebuilt"])
    assert sum(name.startswith("compat_") for name in proof["reference"] + proof["rebuilt"]) == 6
    run("cmake", "--build", reference.build)
    if name != "vexing-parse":
        for path in git(reference.source, "diff", "--name-only").splitlines():
            assert words_of(reference.source / path) == words_of(REFERENCE / path)


@pytest.mark.slow
def test_an_option_is_the_maintainers_choice(reference):
    report = reference.fix("accelerator-option", status=1)
    assert report["causes"][0]["reason"] == "option-disabled" and "patch" not in report


@pytest.mark.slow
def test_gpu_targets_that_are_not_configured_prove_nothing(reference):
    report = reference.fix("debug-only-dependency", "--reference", "compat_* gpu_*", status=1)
    assert report["verdict"] == "unproven" and "gpu_*" in report["why"]


@pytest.mark.slow
def test_the_gpu_set(tmp_path):
    need("nvcc")
    report = Reference(tmp_path, "-DWITH_GPU=ON").fix("gpu-dependency", "gpu_launch_test",
                                                      "--reference", "gpu_*")
    assert sorted(report["causes"][0]["fixes"][0]["proof"]["reference"]) == [
        "gpu_fill_test", "gpu_kernels"]


@pytest.mark.slow
def test_a_windows_export(tmp_path):
    llvm_tool("clang-cl")
    windows = Reference(tmp_path, "-DCMAKE_TOOLCHAIN_FILE=cmake/windows.cmake")
    windows.fix("missing-export", "compat_generator_test", "--apply")
    assert git(windows.source, "diff") == ""
