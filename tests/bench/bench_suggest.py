"""How the cost of `analyze --source` grows with the undefined symbols and their libraries."""
import os
import pathlib
import resource
import sys
import tempfile

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1]))
from support import buildlens_json, write_files  # noqa: E402

SYMBOLS_EACH = 100
FEW, MANY = 5, 50
MOST_RATIO = 15
RUNS = 5


def write_project(folder, libraries):
    """A program that uses every function of every library, and links none. Gives the log."""
    lists = ["cmake_minimum_required(VERSION 3.16)", "project(many CXX)"]
    files, includes, calls = {}, [], []
    log = ["FAILED: app", ": && c++ CMakeFiles/app.dir/app.cc.o -o app && :",
           "/usr/bin/ld: CMakeFiles/app.dir/app.cc.o: in function `main':"]
    for name in (f"part{number}" for number in range(libraries)):
        functions = [f"step{number}" for number in range(SYMBOLS_EACH)]
        declared = "".join(f"int {function}(int);\n" for function in functions)
        defined = "".join(f"int {function}(int n) {{ return n; }}\n" for function in functions)
        files[f"{name}.h"] = f"namespace {name} {{\n{declared}}}\n"
        files[f"{name}.cc"] = f'#include "{name}.h"\nnamespace {name} {{\n{defined}}}\n'
        lists.append(f"add_library({name} {name}.cc)")
        includes.append(f'#include "{name}.h"\n')
        calls += [f"  {name}::{function}(1);\n" for function in functions]
        log += [f"app.cc:(.text+0x5): undefined reference to `{name}::{function}(int)'"
                for function in functions]

    files["app.cc"] = "".join([*includes, "int main() {\n", *calls, "}\n"])
    files["CMakeLists.txt"] = "\n".join([*lists, "add_executable(app app.cc)", ""])
    write_files(folder, files)
    return "\n".join([*log, "ninja: build stopped: subcommand failed.", ""]).encode()


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(libraries):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        source = pathlib.Path(scratch, "source")
        log = write_project(source, libraries)
        times = []
        for _ in range(RUNS):
            before = processor_seconds()
            report = buildlens_json("analyze", "--source", source, input=log)
            times.append(processor_seconds() - before)

    assert len(report["causes"][0]["fixes"][0]["edges"]) == libraries
    seconds = min(times)  # a busy machine only ever adds to it
    symbols = libraries * SYMBOLS_EACH
    print(f"{symbols:5} symbols from {libraries:2} libraries: {seconds:.3f} s of CPU")
    return seconds


def main():
    ratio = measure(MANY) / measure(FEW)
    print(f"ratio {ratio:.1f}; target: at most {MOST_RATIO}")
    return ratio > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
