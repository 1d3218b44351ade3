"""A proven patch builds from nothing and in other configurations, alone or with others."""
import json
import os
import re
import shutil

import pytest

from support import buildlens, commit_all, configure, git, refusal, run, write_files
from support.proofs import LISTS, SOURCES, Sample, cures, given_fix

GENERATORS = pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
LINK = "target_link_libraries(app PRIVATE util)"
READS_VERSION = {"app.c": '#include "version.h"\n' + SOURCES["app.c"]}
WITH_BUILD_FOLDER = LISTS + "target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})\n"
DECLARED = {
    "second-output": "add_custom_command(OUTPUT a.h version.h COMMAND touch a.h version.h)\n"
                     "add_custom_target(version DEPENDS a.h)\n",
    "byproduct": "add_custom_target(version COMMAND touch version.h BYPRODUCTS version.h)\n",
}


def best_fix(report, at=0):
    return report["causes"][at]["fixes"][0]


def builds_afresh(sample, report, *flags, target="app"):
    run("git", "apply", "-", cwd=sample.top, input=report["patch"].encode())
    build = configure(sample.source, sample.folder / "fresh", *flags)
    return run("ninja", "-C", build, target, check=False).returncode == 0


@GENERATORS
@pytest.mark.parametrize("rule", DECLARED)
def test_a_generated_header_needs_a_dependency(tmp_path, generator, rule):
    sample = Sample(tmp_path, WITH_BUILD_FOLDER + DECLARED[rule], READS_VERSION,
                    generator=generator, built=False)
    assert sample.builds("--target", "version")
    report = sample.fix()
    assert "+add_dependencies(app version)" in report["patch"]
    assert builds_afresh(sample, report)


def test_verify_names_the_missing_dependency(tmp_path):
    sample = Sample(tmp_path, WITH_BUILD_FOLDER + DECLARED["byproduct"], READS_VERSION, built=False)
    assert sample.builds("--target", "version")
    _, patch = sample.patch("PRIVATE util", "PRIVATE util codec")
    assert "add_dependencies(app version)" in buildlens("verify", patch, "-C", sample.build,
                                                        status=1).stdout


@GENERATORS
def test_a_file_of_an_earlier_configure_does_not_help(tmp_path, generator):
    sample = Sample(tmp_path, WITH_BUILD_FOLDER, READS_VERSION, generator=generator)
    write_files(sample.build, {"version.h": "\n"})
    fix = best_fix(sample.fix(status=1))
    assert fix["verdict"] == "refuted" and "version.h, which only an earlier" in fix["why"]


def test_a_library_of_an_earlier_build_does_not_help(tmp_path):
    sample = Sample(tmp_path)
    shutil.copy(sample.build / "libcodec.a", sample.build / "libold.a")
    report = sample.fix(*sample.patch("PRIVATE util", "PRIVATE util ${CMAKE_BINARY_DIR}/libold.a"))
    assert "libold.a, which only an earlier" in given_fix(report)["why"] and cures(report)


def test_a_patch_may_not_drop_what_another_target_reads(tmp_path):
    writes = "configure_file(empty.c version.h)\n"
    sample = Sample(tmp_path, LISTS + writes + "add_executable(tool tool.c)\n"
                    "target_include_directories(tool PRIVATE ${CMAKE_BINARY_DIR})\n",
                    {"tool.c": '#include "version.h"\n'})
    report = sample.fix(*sample.patch(LINK + "\n" + writes, LINK[:-1] + " codec)\n"))
    assert "tool needs version.h" in given_fix(report)["why"] and cures(report)


@pytest.mark.parametrize("rule, needs_empty_folder", [
    ("configure_file(util.c version.h)", False),
    (DECLARED["byproduct"] + "add_dependencies(util version)", False),
    ("execute_process(COMMAND touch version.h WORKING_DIRECTORY ${CMAKE_BINARY_DIR})", True),
    ("add_custom_target(version COMMAND touch version.h)\nadd_dependencies(app version)", True),
], ids=["configured", "through-a-library", "script", "undeclared"])
def test_a_header_that_a_clean_build_has_is_no_obstacle(tmp_path, rule, needs_empty_folder):
    sample = Sample(tmp_path, WITH_BUILD_FOLDER + rule + "\n", READS_VERSION)
    done = buildlens("fix", "-C", sample.build, "--format", "patch")
    assert "+add_dependencies" not in done.stdout
    assert ("in an empty build folder" in done.stderr) == needs_empty_folder


def test_a_bystanders_old_race_is_not_blamed(tmp_path):
    sample = Sample(tmp_path, LISTS + DECLARED["byproduct"] + "add_executable(tool tool.c)\n"
                    "target_include_directories(tool PRIVATE ${CMAKE_BINARY_DIR})\n",
                    {"tool.c": '#include "version.h"\n' + SOURCES["empty.c"]}, built=False)
    assert sample.builds("--target", "version")
    report = sample.fix(*sample.patch(LINK, LINK[:-1] + " codec)\nadd_compile_definitions(X)"))
    assert given_fix(report)["verdict"] == "proven" and "+add_dependencies" not in report["patch"]


# `fast` is the better candidate, and does not compile under SMALL, where `app` needs neither.
TWO_WAYS = """\
option(SMALL "" OFF)
if(SMALL)
  add_compile_definitions(SMALL)
  add_executable(small_check empty.c)
  add_executable(small_old broken.c)
endif()
add_library(fast STATIC EXCLUDE_FROM_ALL fast.c)
""" + LISTS
TWO_WAYS_FILES = {
    "fast.c": "#ifdef SMALL\n#error too large\n#endif\n" + SOURCES["codec.c"],
    "app.c": "#ifdef SMALL\n#define decode helper\n#endif\n" + SOURCES["app.c"],
}


@GENERATORS
def test_a_patch_that_breaks_a_reference_configuration_gives_way(tmp_path, generator):
    sample = Sample(tmp_path, TWO_WAYS, TWO_WAYS_FILES, generator=generator)
    report = sample.fix(*sample.patch("PRIVATE util", "PRIVATE fast util"), "--also", "-DSMALL=ON",
                        "--also=--toolchain absent.cmake", "--reference", "small_*")
    assert "with -DSMALL=ON, it breaks app" in given_fix(report)["why"] and cures(report)
    small, absent = best_fix(report)["proof"]["also"]
    assert sorted(small["built"]) == ["app", "small_check"]
    assert small["already_broken"] == ["small_old"]
    assert "even without the patch" in absent["why"]


def test_a_reference_configuration_has_the_trees_own_settings(tmp_path):
    sample = Sample(tmp_path, LISTS + 'if(NOT MINE STREQUAL "a b")\n  message(FATAL_ERROR lost)\n'
                    "endif()\n", flags=["-DMINE=a b"])
    done = buildlens("run", "--fix", "-C", sample.build, "--also", "-D CMAKE_BUILD_TYPE=Release",
                     "--", "ninja", "-C", sample.build, status=1)
    assert "`-D CMAKE_BUILD_TYPE=Release`: 1 target builds" in done.stderr
    for flags in ("", "WITH_GPU=OFF", "-G Ninja", "-DX", "'"):
        assert "-D" in refusal("fix", "-C", sample.build, "--also", flags)


def test_a_proof_in_another_tree_than_the_commands_is_none(tmp_path):
    sample = Sample(tmp_path)
    other = configure(sample.source, tmp_path / "other")
    buildlens("run", "--fix", "-C", other, "--format", "json", "--report", tmp_path / "report",
              "--", "sh", "-c", f"ninja -C{sample.build}", status=1)
    report = json.loads((tmp_path / "report").read_text())
    assert report["verdict"] == best_fix(report)["verdict"] == "unproven"
    assert "another tree" in report["why"]


@pytest.mark.parametrize("generator, isolation", [("Ninja", "auto"), ("Unix Makefiles", "copy")])
def test_a_stale_glob_is_not_a_pass(tmp_path, generator, isolation):
    sample = Sample(tmp_path, "file(GLOB parts app/*.c)\nadd_executable(app ${parts} util.c)\n",
                    {"app/main.c": SOURCES["app.c"]}, generator=generator)
    write_files(sample.source, {"app/codec.c": SOURCES["codec.c"]})
    assert not sample.builds()
    [cause] = sample.fix("--isolation", isolation, status=1)["causes"]
    assert "CMake must run again: app/codec.c was added" in cause["title"] and cause["line"] == 3

    os.utime(sample.source / "CMakeLists.txt")
    assert sample.fix("--isolation", isolation)["status"] == "passed" and sample.builds()


def programs_without_libraries(count):
    lists = "".join(f"add_library(lib{n} lib{n}.c)\nadd_executable(app{n} app{n}.c)\n"
                    for n in range(count))
    files = {}
    for n in range(count):
        files[f"lib{n}.c"] = f"int f{n}(void) {{ return 0; }}\n"
        files[f"app{n}.c"] = f"int f{n}(void);\nint main(void) {{ return f{n}(); }}\n"
    return lists, files


def test_independent_causes_share_one_build_and_keep_their_own_patches(tmp_path):
    sample = Sample(tmp_path, *programs_without_libraries(4))
    done = buildlens("fix", "-C", sample.build, "--format", "json", "--reference", "app*")
    assert re.findall("trying: (.*)", done.stderr) == ["4 patches together"]

    earlier = []
    for cause in json.loads(done.stdout)["causes"]:
        fix, app = cause["fixes"][0], cause["target"]
        assert fix["summary"] == f"link {app} to lib{app[3:]}" and fix["patch"].count("\n+t") == 1
        assert fix["proof"]["rebuilt"] == [app] and len(fix["proof"]["reference"]) == 3
        assert fix.get("after", []) == earlier
        assert sample.mended_by(fix, "--target", app)
        earlier.append(cause["fingerprint"])


def test_apply_writes_what_is_proven_and_says_what_is_left(tmp_path):
    lists, files = programs_without_libraries(3)
    files["lib1.c"] = "int nowhere(void);\nint f1(void) { return nowhere(); }\n"
    sample = Sample(tmp_path, lists, files)
    done = buildlens("fix", "-C", sample.build, "--apply", status=1)
    assert re.search("left to fix: .*nowhere", done.stderr)
    assert sample.builds("--target", "app0", "app2")
    assert "app1 PRIVATE" not in (sample.source / "CMakeLists.txt").read_text()


def test_a_file_of_a_submodule_is_pointed_out(tmp_path):
    commit_all(write_files(tmp_path / "source/vendor", {"CMakeLists.txt": LISTS, **SOURCES}), "Add")
    sample = Sample(tmp_path, "add_subdirectory(vendor)\n")
    done = buildlens("fix", "-C", sample.build, "--apply")
    assert "vendor/CMakeLists.txt belongs to the submodule vendor" in done.stdout
    assert git(sample.top / "vendor", "status", "--porcelain") == "M CMakeLists.txt"


@GENERATORS
def test_a_failure_is_found_behind_much_output(tmp_path, generator):
    sample = Sample(tmp_path, LISTS + "add_custom_target(noise COMMAND seq 900000)\n"
                    "add_dependencies(app noise)\n", generator=generator, built=False)
    assert cures(sample.fix())


@GENERATORS
def test_objects_with_short_names(tmp_path, generator):
    version = re.search(r"(\d+)\.(\d+)", run("cmake", "--version").stdout)
    if tuple(map(int, version.groups())) < (4, 2):
        pytest.skip("needs CMake 4.2")
    sample = Sample(tmp_path, LISTS + "target_include_directories(codec PUBLIC codec)\n",
                    {"codec/codec.h": "\n", "app.c": '#include "codec.h"\n' + SOURCES["app.c"]},
                    ["-DCMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT"], generator)
    assert (sample.build / ".o").is_dir() and cures(sample.fix())
