"""A small broken project with a real build tree, for tests of the prover."""
import difflib
import os
import pathlib

from support import buildlens_json, commit_all, configure, run, write_files

# These spare CMake its test builds, which would take longer than the project.
NO_PROBES = "-DCMAKE_C_COMPILER_WORKS=ON", "-DCMAKE_C_ABI_COMPILED=ON"
HEAD = "cmake_minimum_required(VERSION 3.18)\nproject(sample C)\n"

# `app` needs `codec`, and does not link it.
LISTS = """\
add_library(codec STATIC codec.c)
add_library(util STATIC util.c)
add_executable(app app.c)
target_link_libraries(app PRIVATE util)
"""
SOURCES = {
    "codec.c": "int decode(void) { return 0; }\n",
    "util.c": "int helper(void) { return 0; }\n",
    "app.c": "int decode(void);\nint helper(void);\n"
             "int main(void) { return decode() + helper(); }\n",
    "empty.c": "int main(void) { return 0; }\n",
    "broken.c": "int main(void) { return undeclared; }\n",
}
CURE = "(app PRIVATE util codec)", "(app PRIVATE codec util)"


class Sample:
    """Written, configured and built as far as it goes."""

    def __init__(self, folder, lists=LISTS, files=None, flags=(), generator="Ninja", root=".",
                 build="build", git=True, built=True, head=HEAD):
        self.folder, self.top = folder, folder / "source"
        self.source, self.build = self.top / root, folder / build
        write_files(self.source, {"CMakeLists.txt": head + lists, **SOURCES, **(files or {})})
        if git:
            commit_all(self.top, "Break the build")
        configure(self.source, self.build, *NO_PROBES, *flags, generator=generator)
        if built:
            self.builds()

    def builds(self, *arguments):
        return run("cmake", "--build", self.build, *arguments, check=False).returncode == 0

    def fix(self, *arguments, status=0, **options):
        return buildlens_json("fix", "-C", self.build, *arguments, status=status, **options)

    def patch(self, old, new, name="CMakeLists.txt"):
        """The arguments that make `fix` try this replacement first."""
        text = (self.top / name).read_text()
        assert old in text
        lines = difflib.unified_diff(text.splitlines(True), text.replace(old, new).splitlines(True),
                                     f"a/{name}", f"b/{name}")
        path = self.folder / "given.patch"
        path.write_text("".join(lines))
        return "--first-patch", path

    def mended_by(self, report, *arguments):
        run("git", "apply", "-", cwd=self.top, input=report["patch"].encode())
        return self.builds(*arguments)


def cures(report):
    return report["verdict"] == "proven" and any(line in report["patch"] for line in CURE)


def given_fix(report):
    """The fix that came from --first-patch, where the fixers had no equal one."""
    for cause in report["causes"]:
        rejected = [{"verdict": "refuted", **fix} for fix in cause.get("rejected", [])]
        for fix in cause.get("fixes", []) + rejected:
            if "was given" in fix["summary"]:
                return fix
    raise AssertionError(f"the given patch is not in {report}")


def state_of(*folders):
    """Every name below the folders, with its mode, time and bytes."""
    return {path: (path.lstat().st_mode, path.lstat().st_mtime_ns,
                   path.is_file() and path.read_bytes())
            for folder in folders for path in folder.rglob("*")}


def processes_with(text):
    found = []
    for number in filter(str.isdigit, os.listdir("/proc")):
        try:
            if text.encode() in pathlib.Path("/proc", number, "cmdline").read_bytes():
                found.append(int(number))
        except OSError:
            pass
    return found
