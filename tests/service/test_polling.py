"""`poll` and `backfill-days`: a service that no hook can reach."""
import contextlib
import time

import pytest

from support import buildlens, commit_all, refusal, write_files
from support.ci_mocks import SLUG, all_builds
from support.jobs import FAILING, environment
from support.polled_ci import PAGE, POLLED, GitHub, GitLab, stamp
from support.service import COMMIT, Service, link_log, wait_for

DAY = 86400


def polling(folder, ci, more="poll = 1\n"):
    return Service(folder, "[project widget]\n" + ci.settings(folder) + more)


@contextlib.contextmanager
def watched(folder, provider):
    with provider() as ci, polling(folder, ci) as service:
        wait_for(lambda: looks(service))
        yield ci, service


def looks(service, outcome="done"):
    return service.metrics().get(f'polls_total{{outcome="{outcome}"}}', 0)


def after_a_look(service, *names):
    """The builds, once a whole look has begun and ended."""
    before = looks(service)
    wait_for(lambda: looks(service) >= before + 2)
    return [tuple(build.get(name) for name in names) for build in all_builds(service)]


@pytest.mark.parametrize("provider", POLLED)
def test_jobs_and_their_retries_are_taken_once_as_they_end(tmp_path, provider):
    with watched(tmp_path, provider) as (ci, service):
        run = ci.start_run()
        ci.add_job(run, link_log())
        ci.add_job(run, outcome="running", job="slow")
        for number in range(4):
            ci.add_job(run, outcome="passed", job=f"other {number}")
        first = after_a_look(service, "job", "status", "event")
        assert sorted(first) == [("linux", "failed", "push")] + [
            (f"other {number}", "passed", "push") for number in range(4)]

        ci.end_run(run)
        ci.retry(run)
        ci.add_job(run, outcome="passed", ago=-1)
        ci.end_run(run, ago=-1)
        assert after_a_look(service, "job", "status", "event") == first + [
            ("linux", "passed", "push")]

        ci.requests.clear()
        after_a_look(service)
        assert not ci.asked("/jobs") and ci.requests[0] in ci.unchanged


def test_a_job_behind_an_unchanged_last_page_is_found(tmp_path):
    with watched(tmp_path, GitLab) as (ci, service):
        run = ci.start_run()
        for number in range(PAGE):
            ci.add_job(run, outcome="passed", job=f"early {number}")
        assert len(after_a_look(service)) == PAGE
        ci.add_job(run, outcome="passed", job="late")
        assert ("late",) in after_a_look(service, "job")


@pytest.mark.parametrize("provider", POLLED)
def test_polled_hooked_and_uploaded_are_one_build(tmp_path, provider):
    with watched(tmp_path, provider) as (ci, service):
        run = ci.start_run()
        job = dict(GITHUB_ACTIONS="true", GITHUB_JOB="build", GITHUB_RUN_ID=str(run),
                   RUNNER_NAME="runner of linux", GITEA_ACTIONS="true" * (ci.name == "gitea"))
        if provider is GitLab:
            job = dict(GITLAB_CI="true", CI_JOB_NAME="linux", CI_JOB_ID="91000000001")
        buildlens("run", "--server", service.url, "--project", "widget", "--commit", COMMIT, "--",
                  "sh", "-c", FAILING, status=1, env=environment(**job))
        payload = ci.add_job(run, link_log())
        assert after_a_look(service, "job") == [("linux",)]
        assert ci.deliver(service, payload, 200).json == {"outcome": "known"}

        ci.deliver(service, ci.add_job(run, link_log(), job="mac"), None)
        assert after_a_look(service, "job") == [("linux",), ("mac",)]


@pytest.mark.parametrize("provider", POLLED)
def test_backfill_goes_by_the_jobs_own_time_and_tells_nobody(tmp_path, provider):
    source = write_files(tmp_path / "source", {"CMakeLists.txt": "project(widget NONE)\n"})
    ages = (40, 30, 20, 19, 18, 17, 9, 8, 7, 6, 5, 1)
    commits = {age: commit_all(source, f"{age} days ago") for age in ages}
    settings = "repository = source\ncomment = true\nbackfill-days = %d\n[proof widget all]\n"
    with provider() as ci:
        for age, commit in commits.items():
            ci.add_run(link_log(), "failed" if age < 7 else "passed", age * DAY, commit=commit,
                       branch="main" if age > 1 else "topic")
        ci.open_pull(7, commits[1])

        for days, count in (10, 6), (25, 10):
            with polling(tmp_path, ci, settings % days) as service:
                wait_for(lambda: looks(service))
                builds = {build["commit"]: build for build in all_builds(service)}
                assert set(builds) == {commits[age] for age in ages[-count:]}
                assert len(service.get("/api/v1/failures", since="2d")["failures"]) == 1

        assert builds[commits[1]]["pull"] == 7 and ci.comments == []
        assert "proven" not in [build["stage"] for build in builds.values()]
        assert not any(request.method != "GET" for request in ci.requests)
        assert builds[commits[9]]["time"] < stamp(time.time() - 8 * DAY)
        [history] = builds[commits[5]]["history"]["causes"].values()
        assert commits[6] in str(history["first_bad"])
        assert len(ci.asked(ci.log_route)) == 3


def test_old_jobs_need_backfill_but_an_outage_loses_none(tmp_path):
    with GitHub() as ci:
        old, _ = ci.add_run(link_log(), ago=3 * DAY)
        ci.open_pull(7)
        with polling(tmp_path, ci, "poll = 1\ncomment = true\n") as service:
            assert after_a_look(service) == []
            service.stop()
            for _ in range(7):
                ci.add_run(outcome="passed", commit="a" * 40, branch="main")
            ci.retry(old)
            ci.add_job(old, link_log())
            ci.end_run(old)
            service.start()
            assert sorted(after_a_look(service, "status")) == [("failed",)] + [("passed",)] * 7
            assert "codec::decode" in ci.comments[0]["body"]


def test_gitlabs_child_pipelines_and_allowed_failures(tmp_path):
    with watched(tmp_path, GitLab) as (ci, service):
        parent, child = ci.start_run(), ci.start_run(event="parent_pipeline")
        ci.bridges[parent] = [{"id": 5, "name": "server", "downstream_pipeline": {"id": child}}]
        ci.add_job(child, link_log(), job="optional")
        assert after_a_look(service, "variant", "allowed_failure") == [("server", True)]


@pytest.mark.parametrize("used_up", (False, True))
def test_polling_waits_for_the_rate_limit(tmp_path, used_up):
    with GitHub() as ci:
        ci.add_run(link_log(), ago=100)
        reset = int(time.time()) + 4
        limit = {"x-ratelimit-limit": 5000, "x-ratelimit-reset": reset,
                 "x-ratelimit-remaining": 0 if used_up else 900}
        if used_up:
            ci.answer_once("/runs$", 403, {}, limit)
        else:
            ci.limit = limit
        with polling(tmp_path, ci, "poll = 1\nbackfill-days = 1\n") as service:
            wait_for(lambda: len(ci.requests) > 1)
            assert time.time() >= reset
            assert after_a_look(service, "status") == [("failed",)]


def test_a_run_that_cannot_be_read_keeps_no_other_back_and_is_not_lost(tmp_path):
    with GitHub() as ci:
        (first, _), _ = ci.add_run(link_log(), ago=200), ci.add_run(outcome="passed", ago=100)
        ci.answer_once(f"/repos/{SLUG}/actions/runs/{first}/jobs", 500, {})
        with polling(tmp_path, ci, "poll = 1\nbackfill-days = 1\n") as service:
            assert sorted(after_a_look(service, "status")) == [("failed",), ("passed",)]
            assert looks(service, "failed") == 1 and "cannot poll" in service.errors()


@pytest.mark.parametrize("keys, cause", [
    ("poll = 60\n", "need provider, api and slug"),
    ("provider = jenkins\nbackfill-days = 3\n", "cannot be polled"), ("poll = often\n", "poll")])
def test_keys_that_cannot_work(tmp_path, keys, cause):
    write_files(tmp_path, {"bad.ini": "[project widget]\n" + keys})
    assert cause in refusal("serve", "--config", tmp_path / "bad.ini", "--data", tmp_path / "data")
