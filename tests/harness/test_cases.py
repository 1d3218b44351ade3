"""The format of a .case, and the short cut that its set-up takes."""
import pytest

from support import compiler_checks, configure, need, run, write_files
from support.fixcases import Case


@pytest.mark.parametrize("head, expected", [
    ("reasons: not-linked", "unknown key 'reasons'"),
    ("says:no space", "unknown key 'says:no space'"),
    ("says: one\nsays: two", "'says' is set twice"),
    ("says: ", "'says' has no value"),
    ("modes: build sources", "unknown mode"),
    ("line-ends: CRLF", "unknown line ends"),
])
def test_a_mistake_in_a_case_is_refused(head, expected):
    with pytest.raises(ValueError, match=expected):
        Case(head + "\n=== CMakeLists.txt\nproject(demo C)\n")


def test_reused_compiler_checks_give_the_same_build_tree(tmp_path):
    need("cmake", "ninja", "c++")
    source = write_files(tmp_path / "source", {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(demo CXX)\n"
                          "add_library(kit SHARED kit.cc)\nadd_executable(app app.cc)\n"
                          "target_link_libraries(app kit)\n",
        "kit.cc": "", "app.cc": "",
    })
    build = tmp_path / "build"

    def settings_and_rules():
        cache = (build / "CMakeCache.txt").read_text().splitlines()
        commands = run("ninja", "-C", build, "-t", "commands").stdout
        return sorted(line for line in cache if not line.startswith("//")), commands

    run("cmake", "-G", "Ninja", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release")
    whole = settings_and_rules()
    build.rename(tmp_path / "whole")

    compiler_checks.reuse(source, build, ["-DCMAKE_BUILD_TYPE=Release"], "Ninja")
    assert (build / "CMakeCache.txt").exists()
    configure(source, build, "-DCMAKE_BUILD_TYPE=Release")
    assert settings_and_rules() == whole


def test_a_project_that_may_choose_its_compiler_gets_its_own_checks(tmp_path):
    write_files(tmp_path, {"CMakeLists.txt": "include(cross.cmake)\nproject(demo C)\n"})
    compiler_checks.reuse(tmp_path, tmp_path / "build", [], "Ninja")
    assert not (tmp_path / "build").exists()
