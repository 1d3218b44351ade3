"""A deleted include_directories() is put back, unless it went on purpose."""
import pytest

from support import buildlens_json, commit_all, configure, failing_build, git, write_files

OPENING = "cmake_minimum_required(VERSION 3.16)\nproject(sample C)\n\n# Ours come first.\n"
CALL = "include_directories(BEFORE compat\n  shared)\n"
TARGETS = "\nadd_executable(pump app/pump.c)\nadd_executable(gauge app/gauge.c)\n"
FILES = {
    "compat/ring.h": "#define RING 0\n",
    "shared/units.h": "#define BAR 0\n",
    "app/pump.c": "#include <ring.h>\n#include <units.h>\nint main(void) { return RING + BAR; }\n",
    "app/gauge.c": "#include <units.h>\nint main(void) { return BAR; }\n",
}


def break_build(folder, changes, line_end="\n"):
    """Gives the sources and the log, once the call is deleted and `changes` are made."""
    source = write_files(folder / "source", {
        **FILES, "CMakeLists.txt": (OPENING + CALL + TARGETS).replace("\n", line_end)})
    commit_all(source, "Add the pump")
    write_files(source, {"CMakeLists.txt": (OPENING + TARGETS).replace("\n", line_end), **changes})
    commit_all(source, "Tidy up")
    configure(source, folder / "build")
    return source, failing_build(folder / "build")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_the_call_comes_back_as_it_was(tmp_path, line_end):
    source, log = break_build(tmp_path, {}, line_end)
    suggestion = buildlens_json("analyze", "--source", source, input=log.encode())
    proof = buildlens_json("fix", "-C", tmp_path / "build")
    assert proof["verdict"] == "proven" and proof["patch"] == suggestion["patch"]

    git(source, "apply", "-", input=proof["patch"].encode())
    whole = (OPENING + CALL + TARGETS).replace("\n", line_end)
    assert (source / "CMakeLists.txt").read_bytes().decode() == whole


@pytest.mark.parametrize("changes", [
    {"CMakeLists.txt": OPENING + TARGETS + "target_include_directories(gauge PRIVATE shared)\n"},
    {"app/gauge.c": FILES["app/gauge.c"].replace("<units.h>", '"../shared/units.h"')},
], ids=["folders-for-each-target", "includes-with-their-paths"])
def test_a_call_that_was_replaced_stays_away(tmp_path, changes):
    source, log = break_build(tmp_path, changes)
    report = buildlens_json("analyze", "--source", source, input=log.encode())
    assert "+target_include_directories(pump PRIVATE compat)" in report["patch"]
    assert "+include_directories" not in report["patch"]
