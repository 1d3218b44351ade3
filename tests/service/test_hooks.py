"""From each provider's webhook to a stored build."""
import base64
import hashlib
import hmac
import json
import time
import urllib.parse

import pytest

from support.ci_mocks import (FORGES, PROVIDERS, SECRET, TOKEN, Buildkite, Gitea, GitHub, GitLab,
                              Jenkins, Mock, all_builds, sign, watching)
from support.service import COMMIT, Service, link_log, wait_for

OTHER = "fedcba9876543210fedcba9876543210fedcba98"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_jobs_become_builds_once(tmp_path, provider):
    with watching(tmp_path, provider, token="service-token") as (ci, service):
        failed = ci.finish(link_log(), job="linux (gcc)")
        for _ in range(3):
            assert ci.deliver(service, failed, None).status in (200, 202)
        service.wait_idle()
        assert ci.deliver(service, failed, 200).json == {"outcome": "known"}
        assert ci.deliver(service, ci.finish(outcome="running"), 200).json["outcome"] == "ignored"
        for outcome in ("passed", "cancelled"):
            ci.deliver(service, ci.finish(outcome=outcome, commit=OTHER))
            service.wait_idle()

        broken, green, cancelled = all_builds(service)
        assert (broken["commit"], broken["job"], broken["branch"]) == (COMMIT, "linux (gcc)",
                                                                       "topic")
        assert broken["ci_url"].startswith(ci.url)
        [cause] = broken["report"]["causes"]
        assert cause["symbols"] == ["codec::decode(int)"]
        assert service.request("GET", "/api/v1/builds/1/log").body == link_log()
        assert (green["report"]["status"], cancelled["report"]["status"]) == ("passed", "unknown")
        assert green["log_bytes"] == cancelled["log_bytes"] == 0


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_sender_is_checked_before_the_payload(tmp_path, provider):
    with watching(tmp_path, provider, "[project open]\n") as (ci, service):
        payload, route = ci.finish(link_log()), f"/hooks/{ci.name}/"
        for wrong in (SECRET[:-1], SECRET + "x", "x"):
            ci.deliver(service, payload, 401, secret=wrong)
        service.request("POST", route + "widget", payload, status=401)
        service.request("POST", route + "widget", b"{ no", ci.hook(b"{ no", "x"), 401)
        service.request("POST", route + "widget", b"{ no", ci.hook(b"{ no", SECRET), 400)
        for odd in (b"[]", b"null", b'{"zen": "ping"}',
                    b'{"build": 7, "job": [], "workflow_job": "x"}'):
            service.request("POST", route + "widget", odd, ci.hook(odd, SECRET), 200)
        service.request("POST", route + "open", payload, status=403)
        service.request("POST", route + "unheard-of", payload, status=404)
        service.request("POST", "/hooks/travis/widget", payload, status=404)
        ci.deliver(service, ci.finish(link_log(), commit="--upload-pack=x"), 400)
        assert all_builds(service) == [] and ci.requests == []


@pytest.mark.parametrize("provider", (GitHub, Gitea))
def test_form_encoding(tmp_path, provider):
    with watching(tmp_path, provider) as (ci, service):
        text = json.dumps(ci.finish(link_log(), job="c++ 100% & more"))
        form = urllib.parse.urlencode({"payload": text})
        right, wrong = (form, text) if provider is GitHub else (text, form)
        for signed, status in ((wrong, 401), (right, 202)):
            headers = {"Content-Type": "application/x-www-form-urlencoded",
                       **ci.hook(signed.encode(), SECRET)}
            service.request("POST", f"/hooks/{ci.name}/widget", form, headers, status)
        assert [build["job"] for build in all_builds(service)] == ["c++ 100% & more"]


def test_githubs_published_signature(tmp_path):
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    with watching(tmp_path, GitHub) as (_, service):
        for body, status in (("Hello, World!", 400), ("Hello, World?", 401)):
            service.request("POST", "/hooks/github/widget", body,
                            {"X-Hub-Signature-256": signature}, status)


def test_gitlabs_signing_token(tmp_path):
    key = bytes(range(32))
    (tmp_path / "key").write_bytes(b"whsec_" + base64.b64encode(key))
    with Service(tmp_path, "[project widget]\nwebhook-secret-file = key\n") as service:
        for age, signed, status in ((0, "{}", 200), (0, "[]", 401), (3600, "{}", 401),
                                    (-3600, "{}", 401)):
            sent = int(time.time()) - age
            digest = hmac.new(key, f"id-1.{sent}.{signed}".encode(), hashlib.sha256).digest()
            headers = {"webhook-id": "id-1", "webhook-timestamp": str(sent),
                       "webhook-signature": "v1,b2xk v1," + base64.b64encode(digest).decode()}
            service.request("POST", "/hooks/gitlab/widget", "{}", headers, status)


def test_buildkites_signature(tmp_path):
    with watching(tmp_path, Buildkite) as (_, service):
        for age, signed, status in ((0, "{}", 200), (0, "[]", 401), (3600, "{}", 401)):
            sent = int(time.time()) - age
            header = f"timestamp={sent},signature={sign(f'{sent}.{signed}'.encode())}"
            service.request("POST", "/hooks/buildkite/widget", "{}",
                            {"X-Buildkite-Signature": header}, status)


def test_no_credential_follows_a_redirect(tmp_path):
    with watching(tmp_path, GitLab) as (ci, service), Mock() as storage:
        ci.answer_once("/trace", 302, b"", {"Location": storage.url + "/first"})
        storage.answer_once("/first", 307, b"", {"Location": "/second"})
        storage.answer_once("/second", 200, link_log())
        ci.deliver(service, ci.finish())
        assert all_builds(service)[0]["report"]["causes"][0]["kind"] == "undefined-symbol"
        assert [TOKEN in str(request.headers) for request in storage.requests] == [False, False]


def test_a_redirect_cannot_lead_to_a_file_or_go_on_for_ever(tmp_path):
    (tmp_path / "private.log").write_bytes(link_log())
    with watching(tmp_path, Gitea) as (ci, service), Mock() as storage:
        storage.routes.append(("GET", "/", lambda request: (302, b"", {"Location": "/"})))
        for place in ((tmp_path / "private.log").as_uri(), storage.url + "/"):
            ci.answer_once("/logs", 302, b"", {"Location": place})
            ci.deliver(service, ci.finish())
        assert [build["log_bytes"] for build in all_builds(service)] == [0, 0]
        assert len(storage.requests) == 5


@pytest.mark.parametrize("path", ("job/acme/../../x/1/", "job/a/%2e%2e/1/", "job/a%2f..%2fb/1/",
                                  "job/a?x=/1/", "/job/a/1/", "user/admin/1/", "job/a/1/\n"))
def test_a_jenkins_path_leads_only_to_a_build(tmp_path, path):
    with watching(tmp_path, Jenkins) as (ci, service):
        payload = ci.finish(link_log())
        payload["build"]["url"] = path
        ci.deliver(service, payload, 400)


def test_another_repositorys_job_is_ignored(tmp_path):
    with watching(tmp_path, GitHub) as (ci, service):
        payload = ci.finish(link_log())
        payload["repository"]["full_name"] = "acme/other"
        assert "another repository" in ci.deliver(service, payload, 200).json["reason"]


@pytest.mark.parametrize("provider, reply",
                         [(GitHub, (404, {})), (GitLab, (200, b"")), (Gitea, (500, {}))])
def test_a_late_log_is_asked_for_again(tmp_path, provider, reply):
    with watching(tmp_path, provider) as (ci, service):
        ci.answer_once(ci.log_route, *reply)
        ci.deliver(service, ci.finish(link_log()))
        assert [build["log_bytes"] for build in all_builds(service)] == [len(link_log())]


@pytest.mark.parametrize("provider, status, headers", [
    (GitHub, 403, lambda: {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 4}),
    (GitLab, 429, lambda: {"Retry-After": 3}),
    (Buildkite, 429, lambda: {"RateLimit-Reset": 3}),
])
def test_a_rate_limit_holds_every_job_back(tmp_path, provider, status, headers):
    with watching(tmp_path, provider) as (ci, service):
        ci.answer_once(ci.log_route, status, {}, headers())
        ci.deliver(service, ci.finish(link_log(), job="first"))
        wait_for(lambda: "rate limit" in service.errors())
        ci.deliver(service, ci.finish(link_log(), job="second"))
        assert [build["log_bytes"] for build in all_builds(service)] == [len(link_log())] * 2
        refused = ci.asked(ci.log_route)[0]
        assert ci.requests[ci.requests.index(refused) + 1].time - refused.time > 2.5


def test_a_job_without_a_log_still_fails_and_a_redelivery_mends_it(tmp_path):
    with watching(tmp_path, GitHub) as (ci, service):
        payload = ci.finish(link_log())
        ci.answer_once(ci.log_route, 401, {})
        ci.deliver(service, payload)
        [build] = all_builds(service)
        assert build["report"]["status"] == "failed"
        assert "401" in build["report"]["causes"][0]["advice"]
        ci.deliver(service, payload)
        [build] = all_builds(service)
        assert build["report"]["causes"][0]["kind"] == "undefined-symbol"
        assert "signature=private" not in service.errors() and TOKEN not in service.errors()


@pytest.mark.parametrize("key", ("api", "slug"))
def test_a_missing_key_is_named(tmp_path, key):
    with GitHub() as ci:
        config = "[project widget]\n" + ci.settings(tmp_path).replace(f"\n{key} =", "\n#")
        with Service(tmp_path, config) as service:
            ci.deliver(service, ci.finish(link_log()))
            assert f"no {key} key" in all_builds(service)[0]["report"]["causes"][0]["advice"]


def test_an_accepted_hook_outlives_the_service(tmp_path):
    with watching(tmp_path, Gitea) as (ci, service):
        ci.answer_once(ci.log_route, 404, {})
        ci.deliver(service, ci.finish(link_log()))
        service.kill()
        service.start()
        assert [build["log_bytes"] for build in all_builds(service)] == [len(link_log())]


def test_an_upload_and_its_hook_are_one_build_but_namesakes_are_two(tmp_path):
    with watching(tmp_path, GitHub) as (ci, service):
        service.upload(link_log(), job="linux", status="failed",
                       attempt="github:31000000001:1:linux")
        ci.deliver(service, ci.finish(b"not needed"))
        [build] = all_builds(service)
        assert build["branch"] == "topic" and not ci.asked(ci.log_route)
        ci.deliver(service, ci.finish(link_log("other")))
        assert len(all_builds(service)) == 2


@pytest.mark.parametrize("provider", (GitHub, Gitea))
def test_namesakes_in_two_workflows_are_two_jobs(tmp_path, provider):
    def jobs_after(workflow, *arguments, **details):
        payload = ci.finish(*arguments, branch="main", **details)
        ci.deliver(service, ci.in_workflow(workflow, payload))
        service.wait_idle()
        overview = service.get("/api/v1/projects/widget/overview")
        return {run["job"]: run["status"] for run in overview["jobs"]}

    with watching(tmp_path, provider) as (ci, service):
        assert jobs_after("build.yml", link_log()) == {"linux": "failed"}
        ci.answer_once("/runs/", 502, {})
        apart = {"linux [build.yml]": "failed", "linux [docs.yml]": "passed"}
        assert jobs_after("docs.yml", outcome="passed") == apart
        assert jobs_after("docs.yml", outcome="passed", commit=OTHER) == apart
        [history] = all_builds(service)[0]["history"]["causes"].values()
        assert history["standing"] != "flaky" and "first_good" not in history
        assert "failed" not in jobs_after("build.yml", outcome="passed", commit=OTHER).values()


def test_one_question_names_the_workflow_of_a_whole_run(tmp_path):
    with watching(tmp_path, Gitea) as (ci, service):
        for job in ("one", "two"):
            ci.deliver(service, ci.finish(outcome="passed", job=job))
            assert all_builds(service)[-1]["variant"] == "ci.yml"
        assert len(ci.asked("/runs/")) == 1


@pytest.mark.parametrize("uploaded, outcome, status", [
    ("passed", "cancelled", "unknown"),
    ("passed", "failed", "failed"),
    ("failed", "passed", "failed"),
    ("", "passed", "passed"),
    ("", "cancelled", "failed"),
])
def test_a_hook_speaks_for_the_whole_job(tmp_path, uploaded, outcome, status):
    with watching(tmp_path, Gitea) as (ci, service):
        service.upload(link_log() + b"tidying up\n", job="linux", status=uploaded,
                       attempt="gitea:31000000001:1:linux")
        ci.answer_once(ci.log_route, 410, {})
        ci.deliver(service, ci.finish(outcome=outcome))
        [build] = all_builds(service)
        assert (build["status"], build["report"]["status"]) == (status, status)
        assert bool(build["log_bytes"]) == (uploaded != "passed")


@pytest.mark.parametrize("uploads", (False, True))
def test_a_jenkins_job_that_is_made_anew_counts_from_the_start(tmp_path, uploads):
    with watching(tmp_path, Jenkins) as (ci, service):
        payload = ci.finish(link_log())
        for commit in (COMMIT, OTHER):
            payload["build"]["scm"]["commit"] = commit
            if uploads:
                service.upload(link_log(), commit=commit,
                               attempt="jenkins:" + payload["build"]["url"])
            ci.deliver(service, payload)
            service.wait_idle()
        assert [(build["commit"], build["variant"]) for build in all_builds(service)] == [
            (COMMIT, "acme/linux"), (OTHER, "acme/linux")]


@pytest.mark.parametrize("provider", FORGES)
@pytest.mark.parametrize("source", ("acme/widget", "visitor/widget"))
def test_the_pull_request_is_found(tmp_path, provider, source):
    with watching(tmp_path, provider) as (ci, service):
        for number in range(100, 190):
            ci.open_pull(number, OTHER, f"other-{number}")
        ci.open_pull(7, source=source)
        ci.deliver(service, ci.finish(link_log()))
        [build] = all_builds(service)
        assert (build["pull"], build["base_branch"]) == (7, "main")
        assert build.get("fork", False) == (source != "acme/widget")


def test_a_push_to_main_is_no_pull_request(tmp_path):
    with watching(tmp_path, Gitea) as (ci, service):
        ci.open_pull(7, branch="main")
        ci.deliver(service, ci.finish(link_log(), branch="main"))
        assert "pull" not in all_builds(service)[0]


def test_githubs_test_merge_is_read_from_the_log(tmp_path):
    checkout = (f"[command]/usr/bin/git fetch --depth=1 origin +{OTHER}:refs/remotes/pull/7/merge\n"
                f"HEAD is now at {OTHER[:7]} Merge {COMMIT} into {'0' * 40}\n")
    with watching(tmp_path, GitHub) as (ci, service):
        ci.deliver(service, ci.finish(checkout.encode() + link_log()))
        [build] = all_builds(service)
        assert (build["commit"], build["built_commit"]) == (COMMIT, OTHER)


def test_gitlabs_merged_result_belongs_to_the_head(tmp_path):
    with watching(tmp_path, GitLab) as (ci, service):
        ci.open_pull(7)
        ci.answer_once(f"/commits/{OTHER}", 200, {"parent_ids": ["0" * 40, COMMIT]})
        ci.deliver(service,
                   ci.finish(link_log(), commit=OTHER, branch="refs/merge-requests/7/merge"))
        [build] = all_builds(service)
        assert (build["commit"], build["built_commit"]) == (COMMIT, OTHER)
        assert (build["pull"], build["branch"]) == (7, "topic")


@pytest.mark.parametrize("name, branch, expected", [
    ("PR-12", "PR-12", {"job": "widget", "pull": 12}),
    ("feature%2Ffast", "feature/fast", {"job": "widget", "branch": "feature/fast"}),
])
def test_a_multibranch_pipeline_is_one_job(tmp_path, name, branch, expected):
    with watching(tmp_path, Jenkins) as (ci, service):
        payload = ci.finish(link_log(), job=name, branch=branch)
        payload["build"]["url"] = payload["build"]["url"].replace("acme/", "acme/job/widget/")
        ci.deliver(service, payload)
        assert expected.items() <= all_builds(service)[0].items()


@pytest.mark.parametrize("owner, fork", [("acme", False), ("visitor", True)])
def test_buildkite_names_the_pull_request(tmp_path, owner, fork):
    with watching(tmp_path, Buildkite) as (ci, service):
        payload = ci.finish(link_log())
        source = f"https://git.example.com/{owner}/widget.git"
        payload["build"]["pull_request"] = {"id": "7", "base": "main", "repository": source}
        ci.deliver(service, payload)
        [build] = all_builds(service)
        assert (build["pull"], build["base_branch"], build.get("fork", False)) == (7, "main", fork)
