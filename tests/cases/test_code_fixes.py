"""The fixers that read and edit C, C++ and CUDA, each on a project that is really built."""
import pathlib

import pytest

from support import buildlens_json, git, commit_all, write_files
from support.fixcases import cases_in, check_case


@pytest.mark.parametrize("case", cases_in(pathlib.Path(__file__).parent / "code"))
def test_case(case, tmp_path):
    check_case(case, tmp_path)


MSVC_SOURCE = """\
#include "outside.h"
TEST(Pool, Grows) {
  Pool pool(%s);
  Reader reader(open(pool));
  pool.grow();
}
"""


@pytest.mark.parametrize("argument, line, message", [
    ("Device(Kind::kHost)", 3, "error C2751: 'Kind::kHost': the name of a function parameter"),
    ("Device()", 3, "error C2220: the following warning is treated as an error\n"
                    "C:\\ci\\test\\pool.cc(3): warning C4930: 'Pool pool(Device (__cdecl *)(void))"
                    "': prototyped function not called (was a variable definition intended?)"),
    ("std::string(name)", 5, "error C2228: left of '.grow' must have class/struct/union"),
])
def test_msvc_vexing_parse(tmp_path, argument, line, message):
    write_files(tmp_path, {
        "CMakeLists.txt": "project(demo CXX)\nadd_executable(pool test/pool.cc)\n",
        "test/pool.cc": MSVC_SOURCE % argument,
    })
    commit_all(tmp_path, "Add a test")
    log = ("FAILED: CMakeFiles/pool.dir/test/pool.cc.obj\n"
           f"C:\\ci\\test\\pool.cc({line}): {message}\nninja: build stopped: subcommand failed.\n")
    report = buildlens_json("analyze", "--source", tmp_path, input=log.encode())
    git(tmp_path, "apply", "-", input=report["patch"].encode())
    assert (tmp_path / "test/pool.cc").read_text() == MSVC_SOURCE % f"({argument})"


@pytest.mark.parametrize("mark, reason", [("", "not-exported"), ("KIT_DLL ", None)])
def test_msvc_misses_an_import_library(tmp_path, mark, reason):
    write_files(tmp_path, {
        "CMakeLists.txt": "project(demo CXX)\nadd_library(kit SHARED kit.cc)\n"
                          "add_executable(app app.cc)\ntarget_link_libraries(app kit)\n",
        "kit.h": f"#define KIT_DLL __declspec(dllexport)\n{mark}int version();\n",
        "kit.cc": '#include "kit.h"\nint version() { return 0; }\n',
        "app.cc": '#include "kit.h"\nint main() { return version(); }\n',
    })
    log = ("LINK : fatal error LNK1181: cannot open input file 'Release\\kit.lib' "
           "[C:\\ci\\build\\app.vcxproj]\n")
    report = buildlens_json("analyze", "--source", tmp_path, input=log.encode())
    assert report["causes"][0].get("reason") == reason
    assert ("+KIT_DLL int version();" in report.get("patch", "")) == bool(reason)
