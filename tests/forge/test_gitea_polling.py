"""`make test-forge`: a service without a webhook watches a real, private Gitea repository."""
import os
import time
import types

from support import buildlens, commit_all, git, write_files
from support.ci_mocks import all_builds
from support.gitea import Runner, running_gitea
from support.service import Service, link_log, wait_for

REPOSITORY = "/repos/acme/widget"
WORKFLOW = """on: { push: { branches: [main] }, pull_request: {} }
jobs:
  build:
    name: Linux
    runs-on: host
    steps:
      - run: cmake --build build
"""
CONFIG = """[project widget]
repository = {url}/acme/widget.git
provider = gitea
api = {url}/api/v1
slug = acme/widget
api-token-file = token
webhook-secret-file = secret
comment = true
poll = 1
backfill-days = 2
"""


def ends_with(log):
    return lambda commit: types.SimpleNamespace(stdout=log.decode(), stderr="",
                                                returncode=b"FAILED" in log)


def test_backfill_then_polling_then_a_hook_as_well(tmp_path):
    source = write_files(tmp_path / "source", {".gitea/workflows/ci.yml": WORKFLOW})
    with running_gitea(os.environ["GITEA"]) as gitea:
        write_files(tmp_path, {"token": gitea.token, "secret": "between us"})
        remote = gitea.url.replace("://", f"://acme:{gitea.token}@") + "/acme/widget.git"
        gitea.api("POST", "/user/repos", {"name": "widget", "private": True})
        runner = Runner(gitea, "acme/widget")

        def push(branch):
            commit = commit_all(source, f"Change {branch}")
            git(source, "push", remote, f"HEAD:refs/heads/{branch}")
            return commit

        def comments():
            return gitea.api("GET", f"{REPOSITORY}/issues/1/comments")

        def builds(count):
            wait_for(lambda: len(all_builds(service)) >= count)
            return {build["commit"]: build for build in all_builds(service)}

        green = push("main")
        runner.run_job(ends_with(b"done\n"))
        old = push("topic")
        gitea.api("POST", f"{REPOSITORY}/pulls", {"head": "topic", "base": "main", "title": "T"})
        runner.run_job(ends_with(link_log()))
        ended = int(time.time())
        wait_for(lambda: int(time.time()) > ended)

        with Service(tmp_path, CONFIG.format(url=gitea.url)) as service:
            found = builds(2)
            assert [found[green][key] for key in ("job", "variant", "branch", "event", "status")] \
                == ["Linux", "ci.yml", "main", "push", "passed"]
            assert (found[old]["event"], found[old]["pull"]) == ("pull", 1)
            assert found[old]["report"]["causes"][0]["kind"] == "undefined-symbol"
            assert comments() == []

            polled = push("topic")
            runner.run_job(ends_with(link_log(symbol="gear")))
            assert builds(3)[polled]["pull"] == 1 and "gear" in comments()[0]["body"]

            hook = {"url": f"{service.url}/hooks/gitea/widget", "content_type": "json",
                    "secret": "between us"}
            gitea.api("POST", f"{REPOSITORY}/hooks",
                      {"type": "gitea", "active": True, "events": ["workflow_job"], "config": hook})

            def uploads(commit):
                run = gitea.api("GET", f"{REPOSITORY}/actions/runs")["workflow_runs"][0]
                job = dict(GITHUB_ACTIONS="true", GITEA_ACTIONS="true", GITHUB_JOB="build",
                           GITHUB_RUN_ID=str(run["id"]), RUNNER_NAME="test")
                return buildlens("run", "--server", service.url, "--project", "widget", "--commit",
                                 commit, "--", "echo", "done", env=os.environ | job)

            thrice = push("topic")
            runner.run_job(uploads)
            wait_for(lambda: service.metrics().get('hooks_total{outcome="queued"}')
                     or service.metrics().get('hooks_total{outcome="known"}'))
            looks = service.metrics()['polls_total{outcome="done"}']
            wait_for(lambda: service.metrics()['polls_total{outcome="done"}'] >= looks + 2)
            assert len(all_builds(service)) == 4 and builds(4)[thrice]["job"] == "Linux"
