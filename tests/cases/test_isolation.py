"""Wherever `fix` builds, and however it ends, the user's trees stay as they were."""
import functools
import http.server
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import uuid

import pytest

from support import PROGRAM, commit_all, git, run, write_files
from support.proofs import HEAD, LISTS, Sample, cures, given_fix, processes_with, state_of
from support.service import wait_for

KINDS = ["overlay", "bind", "copy"]
LAYOUTS = {
    "beside": {},
    "makefiles-inside-the-source": {"generator": "Unix Makefiles", "build": "source/out"},
    "in-source": {"build": "source"},
    "no-git-and-blanks": {"git": False, "build": "my build"},
    "root-below-the-top": {"root": "cpp", "generator": "Ninja Multi-Config"},
}


@functools.cache
def can_use(kind):
    if kind not in ("overlay", "bind"):
        return True
    with tempfile.TemporaryDirectory() as folder:
        mount = "mount -t overlay none -o lowerdir=/usr/share,upperdir=u,workdir=w /usr/share"
        script = f"mkdir u w && {mount}" if kind == "overlay" else "true"
        return not run("unshare", "-Urmnpf", "sh", "-c", script, cwd=folder, check=False).returncode


def flags_for(kind):
    if not can_use(kind):
        pytest.skip(f"this machine allows no {kind} sandbox")
    return ["--in-place"] if kind == "in-place" else ["--isolation", kind]


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert not list(folder.glob("buildlens*"))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", KINDS)
def test_both_trees_stay_as_they_were(tmp_path, kind, layout):
    flags = flags_for(kind)
    stamp = 'file(WRITE ${CMAKE_SOURCE_DIR}/stamp.txt "${CMAKE_BINARY_DIR}")\n'
    sample = Sample(tmp_path, LISTS + stamp, **LAYOUTS[layout])
    before = state_of(tmp_path)
    report = sample.fix(*flags)
    assert state_of(tmp_path) == before
    assert cures(report) and report["causes"][0]["fixes"][0]["proof"]["isolation"] == kind
    assert os.environ["XDG_CACHE_HOME"] not in str(report)
    assert sample.mended_by(report)


@pytest.mark.parametrize("kind", KINDS)
def test_uncommitted_files_a_toolchain_and_links_count(tmp_path, kind):
    flags = flags_for(kind)
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    sample = Sample(tmp_path / "link", "", {"tools.cmake": "set(CMAKE_C_FLAGS_INIT -DREADY=0)\n"},
                    [f"-DCMAKE_TOOLCHAIN_FILE={tmp_path}/link/source/tools.cmake"])
    write_files(sample.source, {"lists.txt": HEAD + LISTS.replace("codec.c", "new.c"),
                                "new.c": "int decode(void) { return READY; }\n"})
    (sample.source / "lists.txt").replace(sample.source / "CMakeLists.txt")
    before = state_of(tmp_path / "real")
    report = sample.fix(*flags)
    assert state_of(tmp_path / "real") == before
    assert cures(report) and sample.mended_by(report)


def test_the_kept_copy_follows_the_sources_even_back_in_time(tmp_path):
    sample = Sample(tmp_path)
    assert cures(sample.fix("--isolation", "copy"))
    codec = sample.source / "codec.c"
    codec.write_text(codec.read_text().replace("decode", "encode"))
    os.utime(codec, (0, 0))
    patch = sample.patch("PRIVATE util", "PRIVATE util codec")
    assert sample.fix("--isolation", "copy", *patch, status=1)["verdict"] == "refuted"
    codec.unlink()
    assert sample.fix("--isolation", "copy", status=1)["causes"][0]["kind"] == "missing-source"


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config", "Unix Makefiles"])
def test_what_a_patch_generated_in_the_kept_copy_hides_no_failure(tmp_path, generator):
    sample = Sample(tmp_path, """\
include_directories(${CMAKE_BINARY_DIR})
add_custom_command(OUTPUT table.h COMMAND touch table.h)
add_library(tables STATIC EXCLUDE_FROM_ALL util.c table.h)
add_executable(app app.c)
""", {"app.c": '#include "table.h"\nint main(void) { return 0; }\n'}, generator=generator)
    patch = sample.patch("app.c)", "app.c)\ntarget_link_libraries(app tables)")
    for _ in range(2):
        report = sample.fix("--isolation", "copy", *patch)
        assert (report["status"], report["verdict"]) == ("failed", "proven")


def test_no_link_leads_from_the_copy_back_to_the_sources(tmp_path):
    (tmp_path / "alias").symlink_to("source")
    sample = Sample(tmp_path, LISTS + 'file(TOUCH "${CMAKE_SOURCE_DIR}/out/stamp")\n',
                    {"out/stamp": "", "kept/stamp": ""})
    shutil.rmtree(sample.source / "out")
    (sample.source / "out").symlink_to(tmp_path / "alias/kept")
    before = state_of(sample.source)
    assert cures(sample.fix("--isolation", "copy")) and state_of(sample.source) == before


def test_a_build_that_the_sandbox_hinders_is_told_of_the_copy(tmp_path):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as outside:
        sample = Sample(tmp_path, f"add_custom_target(stamp ALL COMMAND touch {outside}/stamp)\n",
                        built=False)
        assert "--isolation copy" in sample.fix(*flags_for("bind"), status=1)["notes"][0]


def without_bubblewrap(folder):
    write_files(folder, {"bin/bwrap": "#!/bin/sh\necho 'no permission' >&2\nexit 1\n"})
    (folder / "bin/bwrap").chmod(0o755)
    return {**os.environ, "PATH": f"{folder}/bin:{os.environ['PATH']}"}


def fix_after(script, sample, *flags, **options):
    """Runs `fix` in a user and mount namespace that the script has prepared."""
    flags_for("bind")
    return run("unshare", "-Urm", "sh", "-ec", script + '\nexec "$@"', "sh",
               PROGRAM, "fix", "-C", sample.build, "--format=json", *flags, check=False, **options)


def isolation_of(done):
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert cures(report)
    return report["causes"][0]["fixes"][0]["proof"]["isolation"]


# These count for the test's own user namespace alone.
NO_NAMESPACES = "cd /proc/sys/user; echo 0 > max_user_namespaces; echo 0 > max_mnt_namespaces; cd /"


def test_without_namespaces_a_copy_serves(tmp_path):
    sample = Sample(tmp_path)
    assert isolation_of(fix_after(NO_NAMESPACES, sample)) == "copy"
    done = fix_after(NO_NAMESPACES, sample, "--isolation=overlay", env=without_bubblewrap(tmp_path))
    assert done.returncode == 2 and "no permission" in done.stderr and "namespace" in done.stderr


def test_with_a_read_only_home_the_copy_is_kept_elsewhere(tmp_path, scratch):
    sample = Sample(tmp_path)
    script = f"mount -t tmpfs -o ro none $XDG_CACHE_HOME; {NO_NAMESPACES}"
    assert isolation_of(fix_after(script, sample)) == "copy"
    [copies] = scratch.glob("buildlens-copies-*")
    assert copies.stat().st_mode & 0o777 == 0o700
    shutil.rmtree(copies)


@pytest.mark.parametrize("kind", ["overlay", "bind"])
def test_a_small_tmpdir_is_passed_over(tmp_path, kind):
    sample = Sample(tmp_path, LISTS + "add_custom_target(big ALL COMMAND cp ${CMAKE_COMMAND} .)\n")
    done = fix_after("mount -t tmpfs -o size=1m none $TMPDIR", sample, *flags_for(kind))
    assert isolation_of(done) == kind


def test_a_mount_inside_the_sources_is_not_lost_under_an_overlay(tmp_path):
    sample = Sample(tmp_path, LISTS + "include(disk/more.cmake)\n", {"disk/more.cmake": ""})
    disk = sample.source / "disk"
    (disk / "more.cmake").unlink()
    script = f"mount -t tmpfs none {disk}; touch {disk}/more.cmake"
    assert isolation_of(fix_after(script, sample, env=without_bubblewrap(tmp_path))) == "bind"


@pytest.mark.parametrize("user", ["ours", "ordinary"])
def test_without_bubblewrap_we_mount_the_overlays(tmp_path, user):
    flags_for("overlay")
    environment = without_bubblewrap(tmp_path)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as outside:
        writes = (f"execute_process(COMMAND touch {outside}/stamp ERROR_QUIET)\n"
                  "file(TOUCH ${CMAKE_SOURCE_DIR}/stamp)\n")
        sample = Sample(tmp_path / "a,b", LISTS + writes)
        os.remove(f"{outside}/stamp")
        before = state_of(sample.folder)
        become = ["unshare", "--map-user=1234", "--map-group=1234"] * (user == "ordinary")
        done = run(*become, PROGRAM, "fix", "-C", ".", "--format=json", cwd=sample.build,
                   env=environment, check=False)
        assert isolation_of(done) == "overlay"
        assert state_of(sample.folder) == before and not os.listdir(outside)


def test_our_own_sandbox_dies_with_us(tmp_path, monkeypatch):
    flags = flags_for("overlay")
    monkeypatch.setenv("PATH", without_bubblewrap(tmp_path)["PATH"])
    held = Held(tmp_path, *flags)
    held.wait_for_the_patched_build()
    held.process.terminate()
    assert held.end() == 128 + signal.SIGTERM


@pytest.mark.parametrize("target, written", [
    ("build", "out/stamp"), ("build/later", "out"), ("alias/later", "out"),
    (".", "out/source/stamp"), ("beside", "out/stamp"), ("beside/file", "out"),
    ("beside", "out/back/stamp")])
def test_the_copy_writes_through_no_absolute_link(tmp_path, target, written):
    sample = Sample(tmp_path)
    write_files(tmp_path, {"beside/file": "mine"})
    (tmp_path / "alias").symlink_to("source")
    (tmp_path / "beside/back").symlink_to(sample.source)
    (sample.source / "out").symlink_to(tmp_path / target)
    write = f'execute_process(COMMAND sh -c "echo >> ${{CMAKE_SOURCE_DIR}}/{written}"'
    write += " RESULT_VARIABLE failed)\nif(failed)\n  message(FATAL_ERROR lost)\nendif()\n"
    write_files(sample.source, {"CMakeLists.txt": HEAD + LISTS + write})
    before = state_of(tmp_path)
    for _ in range(2):
        assert cures(sample.fix("--isolation", "copy"))
    assert state_of(tmp_path) == before


def fetching(folder, way, generator="Ninja", flags=()):
    """A project whose `codec` was fetched from a place that is gone."""
    origin = write_files(folder / "origin", {"CMakeLists.txt": "add_library(codec codec.c)\n",
                                             "codec.c": "int decode(void) { return 0; }\n"})
    commit_all(origin, "Decode")
    git(origin, "archive", "-o", "codec.tar.gz", "HEAD")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=origin)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        where = {"branch": f"GIT_REPOSITORY {origin} GIT_TAG main",
                 "archive": f"URL http://127.0.0.1:{server.server_port}/codec.tar.gz"}[way]
        fetch = f"include(FetchContent)\nFetchContent_Declare(codec {where})\n"
        lists = fetch + "FetchContent_MakeAvailable(codec)\n" + LISTS.split("\n", 1)[1]
        try:
            sample = Sample(folder, lists, {"codec.c": ""}, flags, generator)
        finally:
            server.shutdown()
    shutil.rmtree(origin)
    return sample


@pytest.mark.parametrize("kind, way, generator, outside", [
    ("overlay", "branch", "Ninja", False), ("bind", "archive", "Ninja", False),
    ("bind", "branch", "Ninja", True), ("copy", "branch", "Ninja", False),
    ("copy", "archive", "Ninja", False), ("copy", "archive", "Unix Makefiles", True)])
def test_what_is_fetched_needs_no_network(tmp_path, kind, way, generator, outside):
    flags = flags_for(kind)
    sample = fetching(tmp_path, way, generator,
                      [f"-DFETCHCONTENT_BASE_DIR={tmp_path}/downloads"] * outside)
    before = state_of(tmp_path)
    for _ in range(1 + (kind == "copy")):
        assert cures(sample.fix(*flags))
    assert state_of(tmp_path) == before


@pytest.mark.parametrize("kind", ["bind", "copy"])
def test_another_version_is_not_proven_against_the_fetched_one(tmp_path, kind):
    flags = flags_for(kind)
    sample = fetching(tmp_path, "branch")
    lists = (sample.source / "CMakeLists.txt").read_text()
    patch = sample.patch(lists, lists.replace("main)", "v2)").replace("util)", "util codec)"))
    done = run(PROGRAM, "fix", "-C", sample.build, "--format=json", *flags, *patch, check=False)
    assert given_fix(json.loads(done.stdout))["verdict"] != "proven"


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_in_place_the_next_build_fails_as_before(tmp_path, generator):
    sample = Sample(tmp_path, generator=generator)
    assert cures(sample.fix("--in-place"))
    assert git(sample.top, "status", "--porcelain") == ""
    assert not sample.builds()


@pytest.mark.parametrize("kind", [*KINDS, "in-place"])
def test_apply_writes_the_patch_and_keeps_the_mode(tmp_path, kind):
    flags = flags_for(kind)
    sample = Sample(tmp_path)
    (sample.source / "CMakeLists.txt").chmod(0o440)
    assert cures(sample.fix(*flags, "--apply"))
    assert git(sample.top, "diff", "--numstat") == "1\t1\tCMakeLists.txt"
    assert (sample.source / "CMakeLists.txt").stat().st_mode & 0o777 == 0o440
    assert sample.builds()


class Held:
    """A run of `fix` that waits in the patched build, in a process that the test can find."""

    def __init__(self, folder, *flags, before=()):
        self.name = uuid.uuid4().hex
        self.sample = Sample(folder, LISTS + """\
set_target_properties(app PROPERTIES RULE_LAUNCH_LINK "sh ${CMAKE_SOURCE_DIR}/hold.sh")
""", {"hold.sh": f"""\
case "$*" in *libcodec*) sh -c 'until [ -e {folder}/go ]; do sleep 0.05; done' {self.name};; esac
exec "$@"
"""})
        self.before = state_of(self.sample.top, self.sample.build)
        self.process = subprocess.Popen(
            ["env", "--default-signal=HUP,INT", *before, PROGRAM, "fix", "-C", self.sample.build,
             "--format", "json", *flags],
            text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)

    def wait_for_the_patched_build(self):
        while not processes_with(self.name):
            assert self.process.poll() is None, self.process.communicate()
            time.sleep(0.02)

    def end(self):
        self.output, self.errors = self.process.communicate(timeout=120)
        assert not processes_with(self.name)
        return self.process.returncode


@pytest.mark.parametrize("kind, number", [("overlay", signal.SIGINT), ("bind", signal.SIGTERM),
                                          ("copy", signal.SIGHUP), ("in-place", signal.SIGINT),
                                          ("in-place", signal.SIGTERM)])
def test_a_signal_leaves_nothing_behind(tmp_path, kind, number):
    held = Held(tmp_path, *flags_for(kind), "--apply")
    held.wait_for_the_patched_build()
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if number == signal.SIGINT else os.kill)(held.process.pid, number)
    assert held.end() == 128 + number and held.output == ""
    if kind != "in-place":
        assert state_of(held.sample.top, held.sample.build) == held.before
    assert git(held.sample.top, "status", "--porcelain") == ""


def test_a_hang_up_under_nohup_changes_nothing(tmp_path):
    held = Held(tmp_path, before=["nohup"])
    held.wait_for_the_patched_build()
    os.killpg(held.process.pid, signal.SIGHUP)
    (tmp_path / "go").touch()
    assert held.end() == 0


def test_the_next_run_sweeps_up_after_a_killed_one_only(tmp_path, scratch):
    flags = flags_for("bind")
    held = Held(tmp_path / "held", *flags)
    held.wait_for_the_patched_build()
    [in_use] = scratch.glob("buildlens*")
    green = Sample(tmp_path, "")
    green.fix(*flags)
    assert in_use.exists()
    held.process.kill()
    held.process.communicate()
    assert in_use.exists()
    write_files(scratch, {"buildlens-sandbox-drafts/tmp/mine": "kept"})
    green.fix(*flags)
    assert not in_use.exists()
    assert (scratch / "buildlens-sandbox-drafts/tmp/mine").exists()
    shutil.rmtree(scratch / "buildlens-sandbox-drafts")


@pytest.mark.parametrize("kind", ["auto", "in-place"])
def test_running_out_of_time_proves_nothing(tmp_path, kind):
    held = Held(tmp_path, *flags_for(kind), "--timeout", "3")
    assert held.end() == 1
    assert '"proven"' not in held.output and "the time limit ran out" in held.output
    assert git(held.sample.top, "status", "--porcelain") == ""


@pytest.mark.parametrize("kind", [*KINDS, "in-place"])
def test_apply_refuses_a_file_that_changed_meanwhile(tmp_path, kind):
    held = Held(tmp_path, *flags_for(kind), "--apply")
    held.wait_for_the_patched_build()
    lists = held.sample.source / "CMakeLists.txt"
    mine = lists.read_text() + "# my own change\n"
    lists.write_text(mine)
    (tmp_path / "go").touch()
    assert held.end() == 2 and "changed while buildlens was working" in held.errors
    assert lists.read_text() == mine


def killed_in_place(folder):
    held = Held(folder, "--in-place")
    held.wait_for_the_patched_build()
    held.process.kill()
    held.process.communicate()
    (folder / "go").touch()
    wait_for(lambda: not processes_with(str(held.sample.source / "hold.sh")))
    assert git(held.sample.top, "status", "--porcelain") == "M CMakeLists.txt"
    return held.sample


@pytest.mark.parametrize("kind", ["auto", "in-place"])
def test_the_next_run_puts_back_the_edit_of_a_killed_one(tmp_path, kind):
    sample = killed_in_place(tmp_path)
    assert cures(sample.fix(*flags_for(kind)))
    assert git(sample.top, "status", "--porcelain") == ""


@pytest.mark.parametrize("later", ["edited", "saved-alike", "committed"])
def test_what_the_user_did_after_the_kill_stays(tmp_path, later):
    sample = killed_in_place(tmp_path)
    lists = sample.source / "CMakeLists.txt"
    mine = lists.read_text() + "# my own change\n" * (later == "edited")
    if later == "committed":
        commit_all(sample.top, "Link codec")
    else:
        lists.write_text(mine)
    assert "left alone" in run(PROGRAM, "fix", "-C", sample.build, "--in-place").stderr
    assert lists.read_text() == mine


def test_a_linked_folder_keeps_its_build_tree_and_its_neighbours_in_the_copy(tmp_path):
    write_files(tmp_path, {"shared/lib/out/CMakeCache.txt": "", "shared/lib/out/made.h": "",
                           "shared/common.h": "", "shared/lib/lib.h": '#include "../common.h"\n'})
    (tmp_path / "source").mkdir()
    (tmp_path / "source/lib").symlink_to(tmp_path / "shared/lib")
    util = '#include "lib/lib.h"\n#include "lib/out/made.h"\nint helper(void) { return 0; }\n'
    assert cures(Sample(tmp_path, files={"util.c": util}).fix("--isolation", "copy"))
