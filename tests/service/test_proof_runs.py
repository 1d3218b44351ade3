"""How the service's proofs run: their workspace, their limits, their steps and their failures."""
import shutil
import uuid

import pytest

from support import PROGRAM, buildlens_json, commit_all, git, need, run, small_project, write_files
from support.ci_mocks import all_builds
from support.proofs import processes_with
from support.service import Service, wait_for
from support.small_project import FILES, LISTS, MENDED

PROVING = "[project widget]\nrepository = repo\n{}[proof widget linux]\nunsandboxed = true\n"
SEES_BUILD = "include_directories(${CMAKE_BINARY_DIR})\n"
READS_TABLE = '#include "table.h"\n' + FILES["util.c"]
MAKES_TABLE = {
    "configure_file": "configure_file(table.in table.h)\n",
    "file": 'if(NOT EXISTS ${CMAKE_BINARY_DIR}/table.h)\n'
            'file(WRITE ${CMAKE_BINARY_DIR}/table.h "")\nendif()\n',
    "output": "add_custom_command(OUTPUT table.h COMMAND touch table.h)\n"
              "target_sources(util PRIVATE table.h)\n",
    "undeclared": "add_custom_command(OUTPUT stamp COMMAND sh ${CMAKE_SOURCE_DIR}/table.sh\n"
                  "  COMMAND touch stamp DEPENDS table.sh)\ntarget_sources(util PRIVATE stamp)\n",
}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    need("cmake", "ninja", "cc")
    return small_project.real_log(tmp_path_factory.mktemp("ci"))


def prove(folder, lists, *flags, files=None, status=0):
    """Commits a project whose util.c reads table.h, and proves it in the folder's workspace."""
    commit = small_project.commit(folder / "repo", {
        "CMakeLists.txt": lists, "util.c": READS_TABLE, "table.in": "",
        "table.sh": "touch table.h\n", **(files or {})})
    return buildlens_json("prove", "--unsandboxed", "--workspace", folder / "work", *flags,
                          folder / "repo", commit, status=status)


def lacks_the_table(report):
    return any("table.h" in cause["title"] for cause in report["causes"])


@pytest.mark.parametrize("way", MAKES_TABLE)
def test_a_generated_file_stays_warm_and_goes_with_its_rule(tmp_path, way):
    lists = MENDED + SEES_BUILD + MAKES_TABLE[way]
    assert prove(tmp_path, lists)["status"] == "passed"
    kept = [*tmp_path.glob("work/build/**/*.o"), tmp_path / "work/build/app"]
    times = [path.stat().st_mtime_ns for path in kept]
    assert prove(tmp_path, lists, files={"README": "more"})["status"] == "passed"
    assert [path.stat().st_mtime_ns for path in kept] == times

    assert lacks_the_table(prove(tmp_path, MENDED + SEES_BUILD, status=1))


def test_an_undeclared_output_goes_when_its_script_stops_writing_it(tmp_path):
    lists = MENDED + SEES_BUILD + MAKES_TABLE["undeclared"]
    assert prove(tmp_path, lists)["status"] == "passed"
    assert prove(tmp_path, lists, files={"table.sh": "touch table.h\n\n"})["status"] == "passed"
    assert lacks_the_table(prove(tmp_path, lists, files={"table.sh": "true\n"}, status=1))


@pytest.mark.parametrize("way", ["file", "output"])
def test_what_a_patch_generated_does_not_help_the_next_proof(tmp_path, way):
    lists = MENDED + SEES_BUILD + "add_custom_target(greeting ALL COMMAND touch hello)\n"
    added = "".join("+" + line for line in MAKES_TABLE[way].splitlines(True))
    last = lists.count("\n")
    patch = (f"--- a/CMakeLists.txt\n+++ b/CMakeLists.txt\n"
             f"@@ -{last},1 +{last},{1 + added.count(chr(10))} @@\n"
             f" {lists.splitlines()[-1]}\n{added}")
    assert prove(tmp_path, lists, f"--first-patch-text={patch}")["verdict"] == "proven"
    assert lacks_the_table(prove(tmp_path, lists, files={"README": "more"}, status=1))


def test_a_failed_configure_costs_no_objects_and_leaves_no_cache_entry(tmp_path):
    lists = MENDED + SEES_BUILD + 'option(TABLES "" ON)\n'
    lists += "if(TABLES)\n" + MAKES_TABLE["configure_file"] + "endif()\n"
    assert prove(tmp_path, lists)["status"] == "passed"
    [kept] = tmp_path.glob("work/build/**/codec.c.o")
    built = kept.stat().st_mtime_ns
    with pytest.raises(AssertionError, match="could not configure"):
        prove(tmp_path, lists + "message(FATAL_ERROR no)\n")
    assert lacks_the_table(prove(tmp_path, lists.replace("ON)", "OFF)"), status=1))
    assert kept.stat().st_mtime_ns == built


def test_an_external_project_is_not_built_again_for_each_proof(tmp_path):
    lists = LISTS + SEES_BUILD + """include(ExternalProject)
ExternalProject_Add(tables SOURCE_DIR ${CMAKE_SOURCE_DIR}/tables
  CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=${CMAKE_BINARY_DIR})
add_dependencies(util tables)
"""
    files = {"tables/CMakeLists.txt": "project(tables NONE)\ninstall(FILES table.h DESTINATION .)",
             "tables/table.h": ""}
    times = []
    for readme in "abc":
        assert prove(tmp_path, lists, files={**files, "README": readme})["verdict"] == "proven"
        times.append([path.stat().st_mtime_ns for name in ("tables-install", "util.c.o")
                      for path in tmp_path.glob(f"work/build/**/{name}")])
    assert len(times[0]) == 2 and times[0] == times[1] == times[2]


def test_a_download_stays_until_no_commit_asks_for_it(tmp_path):
    commit_all(write_files(tmp_path / "origin", {"table.h": ""}), "Add a table")
    archive = tmp_path / "origin/tables.tar.gz"
    git(tmp_path / "origin", "archive", "-o", archive, "HEAD")
    lists = MENDED + "include_directories(${CMAKE_BINARY_DIR}/_deps/tables-src)\n"
    fetch = (f"include(FetchContent)\nFetchContent_Declare(tables URL file://{archive})\n"
             "FetchContent_MakeAvailable(tables)\n")
    assert prove(tmp_path, lists + fetch, f"--read-path={archive}")["status"] == "passed"
    [kept] = tmp_path.glob("work/build/**/util.c.o")
    built = kept.stat().st_mtime_ns
    again = prove(tmp_path, lists + fetch, f"--read-path={archive}", files={"README": ""})
    assert again["status"] == "passed" and kept.stat().st_mtime_ns == built
    assert lacks_the_table(prove(tmp_path, lists, status=1))


def test_outputs_are_not_moved_through_a_link_that_cmake_made(tmp_path):
    (tmp_path / "outside").mkdir()
    lists = MENDED + SEES_BUILD + MAKES_TABLE["configure_file"]
    lists += "set_target_properties(util PROPERTIES ARCHIVE_OUTPUT_DIRECTORY lib)\n"
    assert prove(tmp_path, lists)["status"] == "passed"
    (tmp_path / "work/build/lib/libutil.a").write_text("marked")
    link = f"file(CREATE_LINK {tmp_path}/outside ${{CMAKE_BINARY_DIR}}/lib SYMBOLIC)\n"
    prove(tmp_path, lists + link, "--target=codec", "--reference=util")
    assert b"marked" not in [path.read_bytes() for path in (tmp_path / "outside").iterdir()]


def holding(command):
    """A project that runs a shell command before it links `app` with the right patch."""
    launch = 'set_target_properties(app PROPERTIES RULE_LAUNCH_LINK "sh ${CMAKE_SOURCE_DIR}/hold")'
    return {"CMakeLists.txt": LISTS + launch + "\n",
            "hold": f'case "$*" in *libcodec*) {command};; esac\nexec "$@"\n'}


@pytest.mark.parametrize("setting, command, words", [
    ("max-memory = 700M", "for _ in 1 2; do /usr/bin/python3 -c "
     "'import time; kept = b\"x\" * 400_000_000; time.sleep(600)' & done; wait",
     "memory limit of 700.0 MiB (max-memory) was passed"),
    ("max-disk = 8M", "head -c 9000000 /dev/urandom > big; sleep 600",
     "disk limit of 8.0 MiB (max-disk) was passed"),
], ids=["memory", "disk"])
def test_a_limit_is_named_and_refutes_nothing(tmp_path, log, setting, command, words):
    heavy = small_project.commit(tmp_path / "repo", holding(command))
    light = small_project.commit(tmp_path / "repo")
    with Service(tmp_path, PROVING.format("") + setting) as service:
        for commit in heavy, light:
            service.upload(log, commit=commit)
        stopped, later = (build["report"] for build in all_builds(service))
    assert stopped["verdict"] == "unproven"
    assert f"{words} while building with the patch" in stopped["why"]
    assert [fix["verdict"] for fix in stopped["causes"][0]["fixes"]] == ["unproven"]
    assert later["verdict"] == "proven"


@pytest.mark.slow
def test_a_time_out_names_the_limit_and_the_step(tmp_path, log):
    commit = small_project.commit(tmp_path / "repo", holding("sleep 600"))
    with Service(tmp_path, PROVING.format("") + "timeout = 5\n") as service:
        service.upload(log, commit=commit)
        report = all_builds(service)[0]["report"]
    assert report["verdict"] == "unproven"
    assert "time limit of 5 s (timeout) ran out while " in report["why"]
    assert report["why"].endswith(("configuring", "the patch"))


def step_of(service, build):
    return service.get(f"/api/v1/builds/{build}").get("proof_progress", {}).get("step")


def test_a_build_shows_the_step_of_its_proof(tmp_path, log):
    def gate(name):
        return f"until [ -e {tmp_path}/gates/{name} ]; do sleep 0.05; done"

    (tmp_path / "gates").mkdir()
    files = holding(gate("building-with-patch"))
    files["CMakeLists.txt"] += (
        f'execute_process(COMMAND sh -c "{gate("configuring")}")\n'
        "add_custom_target(slow ALL COMMAND sh ${CMAKE_SOURCE_DIR}/slow)\n")
    files["slow"] = gate("building-without-patch")
    first = small_project.commit(tmp_path / "repo", files)
    second = small_project.commit(tmp_path / "repo")
    write_files(tmp_path, {"launch": gate("launching") + '\nexec "$@"\n'})
    settings = f"read-paths = gates\nlauncher = sh {tmp_path}/launch\n"
    with Service(tmp_path, PROVING.format("") + settings) as service:
        service.upload(log, commit=first)
        for step in "launching", "configuring", "building-without-patch", "building-with-patch":
            wait_for(lambda: step_of(service, 1) == step)
            if step == "launching":
                service.upload(log, commit=second)
            wait_for(lambda: step_of(service, 2) == "queued")
            (tmp_path / "gates" / step).touch()
        builds = all_builds(service)
    assert [build["report"]["verdict"] for build in builds] == ["proven"] * 2
    assert not any("proof_progress" in build for build in builds)


def test_behind_a_launcher_commits_are_proven_side_by_side(tmp_path, log):
    write_files(tmp_path, {"launch": f"""echo >> {tmp_path}/starts
until [ $(wc -l < {tmp_path}/starts) -ge 2 ]; do sleep 0.05; done
exec "$@"
"""})
    first, second = (small_project.commit(tmp_path / "repo", {"README": text}) for text in "ab")
    config = "[service]\nproof-workers = 2\n" + PROVING.format("")
    with Service(tmp_path, config + f"launcher = sh {tmp_path}/launch\n") as service:
        for job, commit in enumerate((first, first, second)):
            service.upload(log, commit=commit, job=f"job-{job}")
        assert [build["report"]["verdict"] for build in all_builds(service)] == ["proven"] * 3
    assert (tmp_path / "starts").read_text() == "\n\n"
    assert len(list(service.data.glob("workspaces/widget/linux/*/build"))) == 2


def test_a_proof_that_cannot_run_leaves_the_good_one(tmp_path, log):
    write_files(tmp_path, {"launch": 'exec "$@"\n'})
    commit = small_project.commit(tmp_path / "repo")
    with Service(tmp_path, PROVING.format("") + f"launcher = sh {tmp_path}/launch\n") as service:
        service.upload(log, commit=commit, job="one")
        good = all_builds(service)[0]["report"]
        write_files(tmp_path, {"launch": "echo 'no route to builder' >&2; exit 255\n"})
        for _ in range(2):
            service.request("POST", "/api/v1/builds/1/proof", status=202)
            kept = all_builds(service)[0]["report"]
        assert kept["verdict"] == "proven" and kept["causes"] == good["causes"]
        assert sum("no route to builder" in note for note in kept["notes"]) == 1

        service.upload(log, commit=commit, job="two")
        assert all_builds(service)[1]["report"]["verdict"] == "proven"


def test_a_submodule_that_cannot_be_fetched_for_a_while_is_tried_again(tmp_path, log):
    commit_all(write_files(tmp_path / "inner", {"README": ""}), "Start")
    small_project.commit(tmp_path / "repo")
    git(tmp_path / "repo", "-c", "protocol.file.allow=always", "submodule", "add", "../inner")
    commit = commit_all(tmp_path / "repo", "Add a submodule")
    shutil.move(tmp_path / "inner", tmp_path / "away")
    with Service(tmp_path, PROVING.format("submodules = true\n")) as service:
        service.upload(log, commit=commit)
        wait_for(lambda: "retried: submodule inner" in service.errors())
        shutil.move(tmp_path / "away", tmp_path / "inner")
        assert all_builds(service)[0]["report"]["verdict"] == "proven"


@pytest.mark.parametrize("launch", ['exec 3<&0; setsid "$@" <&3 | setsid cat & wait',
                                    'setsid "$@" < /dev/null & wait'], ids=["input", "output"])
def test_a_far_command_that_gets_no_signal_stops_with_the_service(tmp_path, log, launch):
    name = uuid.uuid4().hex
    wait = f'execute_process(COMMAND sh -c "sleep 600; true" {name})\n'
    commit = small_project.commit(tmp_path / "repo", {"CMakeLists.txt": LISTS + wait})
    write_files(tmp_path, {"launch": launch})
    with Service(tmp_path, PROVING.format("") + f"launcher = sh {tmp_path}/launch\n") as service:
        service.upload(log, commit=commit)
        wait_for(lambda: processes_with(name))
    wait_for(lambda: not processes_with(name))


def test_a_proof_does_not_fill_the_disk(tmp_path):
    if run("unshare", "-Urm", "true", check=False).returncode:
        pytest.skip("this machine allows no user namespace")
    files = holding("head -c 39000000 /dev/zero > big; sleep 600")
    commit = small_project.commit(tmp_path / "repo", files)
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=38m none disk; "$@"; ls disk/work'
    done = run("unshare", "-Urm", "sh", "-c", script, "sh", PROGRAM, "prove", "--unsandboxed",
               "--workspace=disk/work", "repo", commit, cwd=tmp_path)
    assert "disk had less than 1.9 MiB free while building with the patch" in done.stderr
    assert "source" in done.stdout.split() and "build" not in done.stdout.split()
