"""Which runs of CI are one job, which commit they built, and whether they really passed."""
import datetime
import json

import pytest

from support import buildlens, buildlens_json, commit_all, git, write_files
from support.ci_mocks import (PROVIDERS, SLUG, Buildkite, GitHub, GitLab, Jenkins, all_builds,
                              watching)
from support.jobs import FAILING, environment
from support.service import COMMIT, Service, link_log

MERGE, BASE, LIBRARY = "b" * 40, "c" * 40, "d" * 40
LOST = "the exit status was probably lost"
RUN = "31000000001"
ACTIONS = dict(GITHUB_ACTIONS="true", GITHUB_REPOSITORY=SLUG, GITHUB_JOB="build",
               GITHUB_SHA=COMMIT, GITHUB_REF_NAME="topic", GITHUB_RUN_ID=RUN,
               GITHUB_EVENT_NAME="push", GITHUB_WORKFLOW_REF=f"{SLUG}/.github/workflows/ci.yml@x")
GITLAB = dict(GITLAB_CI="true", CI_PROJECT_NAME="widget", CI_JOB_NAME="linux",
              CI_COMMIT_SHA=COMMIT, CI_COMMIT_BRANCH="topic")


def step(service, script, job, cwd=None, **more):
    variables = environment(BUILDLENS_SERVER=service.url, BUILDLENS_PROJECT="widget",
                            XDG_STATE_HOME=str(service.folder / "state"), **{**job, **more})
    return buildlens("run", "--", "sh", "-c", script, status=int(script == FAILING),
                     cwd=cwd or service.folder, env=variables)


def fields(service, *names):
    return [tuple(build.get(name) for name in names) for build in all_builds(service)]


def from_now(seconds):
    moment = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=seconds)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def has_lost_its_status(report):
    return report["status"] == "failed" and any(LOST in note for note in report["notes"])


MAKE_LOG = (b"a.c:1:10: fatal error: a.h: No such file or directory\n"
            b"make[2]: *** [CMakeFiles/a.dir/build.make:76: CMakeFiles/a.dir/a.c.o] Error 1\n"
            b"make: *** [Makefile:91: all] Error 2\n")
ENDINGS = {
    "ninja": (link_log(), True),
    "as Windows saves it": ((link_log() + b"\n\n").decode().replace("\n", "\r\n").encode("utf-16"),
                            True),
    "make": (MAKE_LOG + b"make: Leaving directory '/w'\n", True),
    "timed": (link_log() + b"\nreal\t0m1.2s\nuser\t0m1.0s\nsys\t0m0.1s\n", True),
    "cmake": (b"CMake Error at CMakeLists.txt:3 (oops):\n  Unknown CMake command \"oops\".\n\n\n"
              b"-- Configuring incomplete, errors occurred!\nSee also \"/w/out.log\".\n", True),
    "no such target": (b"ninja: error: unknown target 'nope'\n", True),
    "msbuild": (b"a.c(1,10): fatal error C1083: Cannot open include file: 'a.h': No such file\n\n"
                b"Build FAILED.\n\na.c(1,10): fatal error C1083: Cannot open include file: 'a.h': "
                b"No such file\n    0 Warning(s)\n    1 Error(s)\n\nTime Elapsed 00:00:01.2\n",
                True),
    "a second try": (link_log() + b"[1/1] Linking CXX executable app\n", False),
    "long ago": (link_log() + b"chatter\n" * 5000 + b"\n" * 5000, False),
    "ignored by make": (b"make: [Makefile:3: clean] Error 1 (ignored)\n", False),
    "continue-on-error": (link_log() + b"2026-01-02T03:04:05.1234567Z ##[error]Process completed "
                          b"with exit code 1.\nPost job cleanup.\n", False),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_a_log_that_ends_in_failure_has_failed(tmp_path, name):
    log, failed = ENDINGS[name]
    report = buildlens_json("ingest", "-", "--data", tmp_path, "--project", "p", "--commit", COMMIT,
                            "--status", "passed", input=log)["report"]
    assert has_lost_its_status(report) if failed else report["status"] == "passed"


def test_a_lost_exit_status_in_any_step_of_a_job(tmp_path):
    with Service(tmp_path) as service:
        assert has_lost_its_status(service.upload(link_log(), status="passed")["report"])

        step(service, "echo configured", ACTIONS)
        assert LOST in " ".join(step(service, f"({FAILING}) | cat", ACTIONS).stderr.split())
        step(service, "echo packed", ACTIONS)
        _, build = all_builds(service)
        assert build["status"] == "failed" and has_lost_its_status(build["report"])


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_lost_exit_status_in_a_hook(tmp_path, provider):
    ending = {GitLab: b"Cleaning up project directory and file based variables\nJob succeeded\n",
              Jenkins: b"[Pipeline] }\n[Pipeline] // node\n[Pipeline] End of Pipeline\n"
                       b"Finished: SUCCESS\n",
              Buildkite: b""}.get(provider, b"Post job cleanup.\n" + b"[command]git config\n" * 400)
    with watching(tmp_path, provider) as (ci, service):
        for log in link_log(), b"[2/2] Linking CXX executable app\n":
            ci.deliver(service, ci.finish(log + ending, "passed"))
            service.wait_idle()
        piped, sound = all_builds(service)
        assert has_lost_its_status(piped["report"])
        assert piped["report"]["causes"][0]["kind"] == "undefined-symbol"
        assert (sound["status"], sound["log_bytes"]) == ("passed", 0)


def test_push_and_merge_runs_are_told_apart(tmp_path):
    pull = {"number": 7, "head": {"sha": COMMIT, "repo": {"full_name": SLUG}}}
    write_files(tmp_path, {"event.json": json.dumps({"pull_request": pull})})
    with watching(tmp_path, GitHub) as (ci, service):
        step(service, FAILING, ACTIONS, GITHUB_EVENT_NAME="pull_request", GITHUB_SHA=MERGE,
             GITHUB_EVENT_PATH="event.json", GITHUB_RUN_ID="1")
        step(service, "true", ACTIONS, GITHUB_RUN_ID="2")
        for event in "pull_request", "push", "schedule":
            first = ci.in_workflow("ci.yml", ci.finish(outcome="passed"), event)
            second = ci.finish(outcome="passed", job="other")
            second["workflow_job"]["run_id"] = first["workflow_job"]["run_id"]
            for payload in first, second:
                ci.deliver(service, payload)
                service.wait_idle()
        assert [event for event, in fields(service, "event")] == [
            "pull", "push", "pull", "pull", "push", "push", "schedule", "schedule"]


def on_runner(payload, runner, started=-600, ended=600):
    payload["workflow_job"].update(runner_name=runner, started_at=from_now(started),
                                   completed_at=from_now(ended))
    return payload


@pytest.mark.parametrize("hook_first", (False, True))
def test_named_legs_that_are_hooked_and_uploaded_count_once(tmp_path, hook_first):
    def upload():
        for runner, script in ("one", "true"), ("two", FAILING):
            step(service, "echo configured", ACTIONS, RUNNER_NAME=runner)
            step(service, script, ACTIONS, RUNNER_NAME=runner)

    def hook():
        for runner, name, outcome in ("one", "Linux (gcc)", "passed"), ("two", "Mac", "failed"):
            ci.deliver(service, on_runner(ci.finish(link_log()[:-40], outcome, job=name), runner))
            service.wait_idle()

    with watching(tmp_path, GitHub) as (ci, service):
        for send in (hook, upload) if hook_first else (upload, hook):
            send()
        assert fields(service, "job", "status") == [("Linux (gcc)", "passed"), ("Mac", "failed")]
        assert [row["job"] for row in service.get("/api/v1/failures")["failures"]] == ["Mac"]


def test_a_runners_other_jobs_stay_apart(tmp_path):
    with watching(tmp_path, GitHub) as (ci, service):
        step(service, FAILING, ACTIONS, RUNNER_NAME="own")
        ci.deliver(service, on_runner(ci.finish(outcome="passed", job="Lint"), "own", -900, -800))
        service.wait_idle()
        ci.deliver(service, on_runner(ci.finish(link_log(), job="Leg one"), "own", -700, 0))
        service.wait_idle()
        assert fields(service, "job", "status") == [("Leg one", "failed"), ("Lint", "passed")]


TIMED_OUT = "The job has exceeded the maximum execution time of 30m0s"
CANCELLED = b"[9/99] Building CXX object a.o\n##[error]The operation was canceled.\n"


@pytest.mark.parametrize("where", ("annotation", "log", None))
def test_a_github_job_that_ran_out_of_time(tmp_path, where):
    with watching(tmp_path, GitHub) as (ci, service):
        message = TIMED_OUT if where == "annotation" else "The run was canceled by someone."
        ci.answer_once("/annotations", *((403, {}) if where == "log" else
                                         (200, [{"message": message}])))
        log = CANCELLED + (f"##[error]{TIMED_OUT}\n".encode() if where == "log" else b"")
        step(service, "echo configured", ACTIONS)
        ci.deliver(service, ci.finish(log, "cancelled", job="build"))
        [build] = all_builds(service)
        assert build["status"] == ("failed" if where else "unknown")
        assert [cause["kind"] for cause in build["report"]["causes"]] == ["timeout"] * bool(where)


def test_githubs_merge_queue(tmp_path):
    branch = f"gh-readonly-queue/release/2/pr-7-{BASE}"
    with watching(tmp_path, GitHub, "comment = true\n") as (ci, service):
        ci.open_pull(7)
        ci.deliver(service, ci.finish(link_log(), commit=MERGE, branch=branch))
        service.wait_idle()
        assert "codec::decode" in ci.comments[0]["body"]
        step(service, FAILING, ACTIONS, GITHUB_EVENT_NAME="merge_group", GITHUB_SHA=MERGE,
             GITHUB_REF_NAME=branch)
        assert fields(service, "event", "pull", "base_branch") == [("queue", 7, "release/2")] * 2


def test_gitlabs_merge_train_that_squashes(tmp_path):
    with watching(tmp_path, GitLab, "comment = true\n") as (ci, service):
        ci.open_pull(7)
        ci.answer_once(f"/commits/{MERGE}$", 200, {"parent_ids": [BASE, LIBRARY]})
        ci.deliver(service, ci.finish(link_log(), commit=MERGE,
                                      branch="refs/merge-requests/7/train"))
        service.wait_idle()
        assert "codec::decode" in ci.comments[0]["body"]
        step(service, FAILING, GITLAB, CI_COMMIT_SHA=MERGE, CI_MERGE_REQUEST_IID="7",
             CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=COMMIT, CI_MERGE_REQUEST_EVENT_TYPE="merge_train")
        assert fields(service, "event", "pull", "commit", "built_commit") == [
            ("queue", 7, COMMIT, MERGE)] * 2


def in_child(payload, pipeline):
    return payload | {"pipeline_id": pipeline, "source_pipeline": {
        "project": {"id": 42}, "pipeline_id": 900, "job_id": pipeline + 1000}}


def test_gitlabs_child_pipelines_are_named_by_their_triggers(tmp_path):
    bridges = [{"id": number + 1000, "name": name, "downstream_pipeline": {"id": number}}
               for number, name in ((901, "server"), (902, "client"))]
    with watching(tmp_path, GitLab) as (ci, service):
        ci.route("GET", f"{ci.project}/pipelines/900/bridges",
                 lambda asked: ci.page(asked, bridges))
        failed = in_child(ci.finish(link_log()), 901)
        step(service, FAILING, GITLAB, CI_PIPELINE_SOURCE="parent_pipeline",
             CI_JOB_ID=str(failed["build_id"]))
        assert fields(service, "variant") == [("child pipeline",)]

        downstream = in_child(ci.finish(outcome="passed"), 903)
        downstream["source_pipeline"]["project"]["id"] = 43
        for payload in failed, in_child(ci.finish(outcome="passed"), 902), downstream:
            ci.deliver(service, payload)
            service.wait_idle()
        assert fields(service, "variant", "status") == [
            ("server", "failed"), ("client", "passed"), (None, "passed")]


@pytest.mark.parametrize("provider", (GitLab, Buildkite))
def test_a_failure_that_the_ci_allows(tmp_path, provider):
    with watching(tmp_path, provider) as (ci, service):
        payload = ci.finish(link_log())
        if provider is GitLab:
            payload.update(build_allow_failure=True, build_finished_at="2026-01-02 03:04:05 UTC")
        else:
            payload["job"].update(soft_failed=True, finished_at="2026-01-02T04:04:05.123+01:00")
        ci.deliver(service, payload)
        assert fields(service, "status", "allowed_failure", "job_time") == [
            ("failed", True, "2026-01-02T03:04:05Z")]


def checkout(repository, commit, reference):
    return (f"Fetching upstream changes from https://git.example.com/acme/{repository}.git\n"
            f"Checking out Revision {commit} ({reference})\n").encode()


def pipeline_job(ci, log, name, outcome="failed"):
    """A branch of the multibranch pipeline `widget`, as the plugin tells of it."""
    payload = ci.finish(log, outcome, job=name)
    payload["build"]["url"] = payload["build"]["url"].replace("acme/", "acme/job/widget/")
    payload["build"]["scm"] = {"changes": [], "culprits": []}
    return payload


@pytest.mark.parametrize("outcome", ("failed", "passed"))
def test_a_jenkins_pipeline_names_its_commit_only_in_the_log(tmp_path, outcome):
    log = (b"Loading library tools@main\n" + checkout("tools", LIBRARY, "main")
           + checkout("widget", COMMIT, "main") + checkout("data", BASE, "origin/main"))
    with watching(tmp_path, Jenkins) as (ci, service):
        payload = pipeline_job(ci, log, "main", outcome)
        ci.deliver(service, payload)
        assert fields(service, "commit", "job", "branch", "status") == [
            (COMMIT, "widget", "main", outcome)]


def test_jenkins_checkouts_are_matched_to_the_repository(tmp_path):
    commit = commit_all(write_files(tmp_path / "widget", {"README": ""}), "Start")
    with watching(tmp_path, Jenkins, "repository = widget\n") as (ci, service):
        log = checkout("pipelines", LIBRARY, "origin/main") + checkout("widget", commit, "main")
        ci.deliver(service, pipeline_job(ci, log, "main", "passed"))
        service.wait_idle()

        ci.answer_once("/api/json", 200, {"actions": [{}] + [
            {"remoteUrls": [f"git@git.example.com:acme/{name}.git"],
             "lastBuiltRevision": {"SHA1": sha, "branch": [{"name": "main"}]}}
            for name, sha in (("tools", LIBRARY), ("widget", commit))]})
        ci.deliver(service, pipeline_job(ci, link_log(), "main"))
        assert fields(service, "commit", "job") == [(commit, "widget")] * 2

        ci.deliver(service, pipeline_job(ci, link_log(), "main"))
        assert len(all_builds(service)) == 2 and "checked nothing out" in service.errors()


@pytest.mark.parametrize("scm", ({}, {"commit": MERGE, "branch": "PR-7"}))
@pytest.mark.parametrize("outcome", ("failed", "passed"))
def test_a_jenkins_merge_build_belongs_to_the_head(tmp_path, scm, outcome):
    log = (f"Merging remotes/origin/main commit {BASE} into PR head commit {COMMIT}\n"
           f"Merge succeeded, producing {MERGE}\n").encode() + checkout("widget", MERGE, "PR-7")
    with watching(tmp_path, Jenkins) as (ci, service):
        payload = pipeline_job(ci, log, "PR-7", outcome)
        payload["build"]["scm"] = scm
        ci.deliver(service, payload)
        assert fields(service, "commit", "built_commit", "pull", "event") == [
            (COMMIT, MERGE, 7, "pull")]


def test_run_tells_the_merge_that_jenkins_made_from_the_authors(tmp_path):
    source = write_files(tmp_path / "widget", {"README": ""})
    start = commit_all(source, "Start")
    base = commit_all(write_files(source, {"base": ""}), "Move on")
    git(source, "checkout", "-q", start)
    head = commit_all(write_files(source, {"topic": ""}), "Propose")
    git(source, "merge", "-q", "--no-edit", base)
    merge = git(source, "rev-parse", "HEAD")

    job = dict(JENKINS_URL="https://ci.example.com/", JOB_NAME="widget/PR-7", BRANCH_NAME="PR-7",
               CHANGE_ID="7", GIT_COMMIT=merge)
    with Service(tmp_path / "service") as service:
        for fetched in None, head, merge:
            if fetched:
                git(source, "update-ref", "refs/remotes/origin/PR-7", fetched)
            step(service, "true", job, cwd=source)
        assert fields(service, "commit", "built_commit") == [(head, merge)] * 2 + [(merge, None)]


def state(service, **line):
    service.wait_idle()
    return service.get("/api/v1/projects/widget/status", **line or {"branch": "topic"})["state"]


def test_a_push_run_does_not_clear_the_merge_run(tmp_path):
    with watching(tmp_path, GitHub, "comment = true\n") as (ci, service):
        ci.open_pull(7)
        ci.deliver(service, ci.in_workflow("ci.yml", ci.finish(link_log()), "pull_request"))
        service.wait_idle()
        ci.deliver(service, ci.in_workflow("ci.yml", ci.finish(outcome="passed"), "push"))
        assert state(service, pull=7) == "failing" and "green" not in ci.comments[0]["body"]

        ci.deliver(service, ci.in_workflow("ci.yml", ci.finish(outcome="passed"), "pull_request"))
        assert state(service, pull=7) == "passing"


@pytest.mark.parametrize("runners", (("", ""), ("one", "two")))
def test_one_leg_under_plain_run_does_not_clear_another(tmp_path, runners):
    with Service(tmp_path) as service:
        step(service, FAILING, ACTIONS, RUNNER_NAME=runners[0])
        step(service, "true", ACTIONS, RUNNER_NAME=runners[1])
        assert state(service) == "failing"

        step(service, "true", ACTIONS, RUNNER_NAME=runners[1], GITHUB_RUN_ATTEMPT="2")
        assert state(service) != "passing"
        step(service, "true", ACTIONS, RUNNER_NAME=runners[0], GITHUB_RUN_ATTEMPT="2")
        assert state(service) == "passing"


@pytest.mark.parametrize("hooked", (False, True))
def test_a_child_pipeline_without_a_name_does_not_clear_another(tmp_path, hooked):
    with watching(tmp_path, GitLab) as (ci, service):
        for pipeline, script in (901, FAILING), (902, "true"):
            if hooked:
                outcome = "passed" if script == "true" else "failed"
                ci.deliver(service, in_child(ci.finish(link_log()[:-40], outcome), pipeline))
            else:
                step(service, script, GITLAB, CI_PIPELINE_SOURCE="parent_pipeline",
                     CI_JOB_ID=str(pipeline))
            assert state(service) == "failing"


def test_a_named_job_is_awaited_under_one_name_and_an_allowed_failure_not_at_all(tmp_path):
    with watching(tmp_path / "github", GitHub) as (ci, service):
        for number, commit in enumerate((BASE, COMMIT)):
            step(service, "true", ACTIONS, RUNNER_NAME="one", GITHUB_SHA=commit,
                 GITHUB_RUN_ID=str(number + 1))
            payload = on_runner(ci.finish(outcome="passed", job="Linux", commit=commit), "one")
            payload["workflow_job"]["run_id"] = number + 1
            ci.deliver(service, payload)
            assert state(service) == "passing"

    with watching(tmp_path / "gitlab", GitLab) as (ci, service):
        ci.deliver(service, ci.finish(outcome="passed"))
        ci.deliver(service, ci.finish(link_log(), job="extra") | {"build_allow_failure": True})
        assert state(service) == "passing"
