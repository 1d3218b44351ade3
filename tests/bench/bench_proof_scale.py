"""How the cost of a proof grows with the project and with the number of causes, in processor time.

With 1,000 targets most of a rebuild is CMake's run, which the right patch causes once.
"""
import os
import pathlib
import statistics
import sys
import tempfile

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1]))
from support import buildlens_json, commit_all, configure, git, run, write_files  # noqa
from support.measure import Targets  # noqa

MOST_TIMES_NINJA = 2.5
MOST_TIMES_FOUR_CAUSES = 12
HEAD = "cmake_minimum_required(VERSION 3.16)\nproject(many C)\n"
FOLDERS, LIBRARIES_IN_FOLDER = 50, 10
RUNS, TURNS = 3, 7


def processor_seconds(action, *arguments, **options):
    before = os.times()
    result = action(*arguments, **options)
    after = os.times()
    return result, (after.children_user + after.children_system
                    - before.children_user - before.children_system)


def library_and_program(name):
    return {f"{name}.c": f"int {name}(void) {{ return 0; }}\n",
            f"{name}_test.c": f"int {name}(void);\nint main(void) {{ return {name}(); }}\n"}


def thousand_targets(source):
    """Libraries that each link the one before in their folder, with a test each. One test lacks its
    library."""
    folders = [f"part{number}" for number in range(FOLDERS)]
    write_files(source, {"CMakeLists.txt": HEAD + "enable_testing()\n" + "".join(
        f"add_subdirectory({folder})\n" for folder in folders)})
    for folder in folders:
        lists = ""
        for number in range(LIBRARIES_IN_FOLDER):
            name = f"{folder}_{number}"
            write_files(source / folder, library_and_program(name))
            lists += (f"add_library({name} {name}.c)\n"
                      f"target_include_directories({name} PUBLIC .)\n"
                      f"add_executable({name}_test {name}_test.c)\n"
                      f"add_test(NAME {name} COMMAND {name}_test)\n")
            if number:
                lists += f"target_link_libraries({name} PUBLIC {folder}_{number - 1})\n"
            if name != "part7_3":
                lists += f"target_link_libraries({name}_test PRIVATE {name})\n"
        write_files(source / folder, {"CMakeLists.txt": lists})
    commit_all(source, "Start")


def least_for_fix(build):
    runs = [processor_seconds(buildlens_json, "fix", "-C", build) for _ in range(RUNS)]
    return min(runs, key=lambda done: done[1])


def against_ninja(folder):
    source, build, target = folder / "large", folder / "large-build", "part7_3_test"
    thousand_targets(source)
    configure(source, build)

    # They take turns, so that a busy spell of the machine slows both.
    ours, ninjas = [], []
    for _ in range(TURNS):
        run("ninja", "-C", build, "-k0", target, "part7_3", check=False)
        report, seconds = processor_seconds(buildlens_json, "fix", "-C", build, target)
        ours.append(seconds)

        git(source, "apply", "-", input=report["patch"].encode())
        ninjas.append(processor_seconds(run, "ninja", "-C", build, target)[1])
        git(source, "checkout", ".")
    return statistics.median(ours), statistics.median(ninjas)


def with_causes(folder, count):
    source, build = folder / f"source{count}", folder / f"build{count}"
    lists = HEAD
    for name in (f"part{number}" for number in range(count)):
        write_files(source, library_and_program(name))
        lists += f"add_library({name} {name}.c)\nadd_executable({name}_test {name}_test.c)\n"
    configure(write_files(source, {"CMakeLists.txt": lists}), build)
    run("ninja", "-C", build, "-k0", check=False)

    report, seconds = least_for_fix(build)
    assert len(report["causes"]) == count
    return seconds


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        ours, ninja = against_ninja(folder)
        targets.check(ours <= MOST_TIMES_NINJA * ninja,
                      f"1,000 targets: fix {ours:.2f} s, Ninja {ninja:.2f} s = {ours / ninja:.1f} "
                      f"(at most {MOST_TIMES_NINJA})")
        four, forty = with_causes(folder, 4), with_causes(folder, 40)
        targets.check(forty <= MOST_TIMES_FOUR_CAUSES * four,
                      f"40 causes {forty:.2f} s, 4 causes {four:.2f} s = {forty / four:.1f} "
                      f"(at most {MOST_TIMES_FOUR_CAUSES})")
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
