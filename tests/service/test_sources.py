"""Mirrors, and the patches that the service reads off them."""
import os
import re

import pytest

from support import git, need, run, small_project
from support.ci_mocks import TOKEN, Gitea, Mock, all_builds, basic
from support.service import Service, wait_for
from support.small_project import ADDED_LINE, LISTS, MENDED


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    need("cmake", "ninja", "cc")
    return small_project.real_log(tmp_path_factory.mktemp("ci"))


def report_of(service, log, commit, **details):
    service.upload(log, commit=commit, **details)
    return all_builds(service)[-1]["report"]


def test_a_patch_is_suggested_and_the_commit_described(tmp_path, log):
    commit = small_project.commit(tmp_path / "repo", below="cpp", subject="Décode frames")
    with Service(tmp_path, "[project widget]\nrepository = repo\nsource-dir = ./cpp/\n") as service:
        report = report_of(service, log, commit, branch="main")
        assert report["verdict"] == "unproven" and re.search(ADDED_LINE, report["patch"])
        git(tmp_path / "repo", "apply", "--check", input=report["patch"].encode())
        described = service.get(f"/api/v1/projects/widget/commits/{commit}")["commit"]
        assert (described["subject"], described["author"]) == ("Décode frames", "buildlens tests")
        assert "cpp/app.c" in described["files"]


@pytest.mark.parametrize("reference", ("refs/pull/7/head", "refs/merge-requests/7/head"))
def test_a_pull_requests_head_is_fetched(tmp_path, log, reference):
    repository = tmp_path / "repo"
    base = small_project.commit(repository, {"CMakeLists.txt": MENDED})
    git(repository, "branch", "-m", "trunk")
    with Service(tmp_path, "[project widget]\nrepository = repo\n") as service:
        report_of(service, b"", base, status="passed")
        head = small_project.commit(repository)
        git(repository, "update-ref", reference, head)
        git(repository, "reset", "--hard", base)
        assert re.search(ADDED_LINE, report_of(service, log, head, pull=7)["patch"])
    mirror = service.data / "mirrors/widget.git"
    assert git(mirror, "rev-parse", reference, "HEAD").split() == [head, base]


@pytest.mark.parametrize("made_before", (False, True))
def test_the_users_default_formats_do_not_reach_the_mirror(tmp_path, log, made_before):
    commit = small_project.commit(tmp_path / "repo")
    defaults = {"GIT_DEFAULT_HASH": "sha256", "GIT_DEFAULT_REF_FORMAT": "reftable"}
    if made_before:
        # libgit2 1.5 leaks when it looks for a repository's extensions.
        defaults["LSAN_OPTIONS"] = "detect_leaks=0"
        git(tmp_path, "init", "--bare", "data/mirrors/widget.git", env={**os.environ, **defaults})
    with Service(tmp_path, "[project widget]\nrepository = repo\n", env=defaults) as service:
        assert re.search(ADDED_LINE, report_of(service, log, commit)["patch"])


def test_defines_choose_the_configuration(tmp_path, log):
    lists = LISTS.replace("add_library(codec codec.c)", "add_library(${CODEC} codec.c)")
    commit = small_project.commit(tmp_path / "repo", {"CMakeLists.txt": lists})
    config = "[project widget]\nrepository = repo\ndefines = -DCODEC=ours\n"
    with Service(tmp_path, config) as service:
        assert "ours" in report_of(service, log, commit)["patch"]
        assert "theirs" in report_of(service, log, commit, define="CODEC=theirs")["patch"]


def test_a_missing_commit_is_said_and_loses_nothing(tmp_path, log):
    small_project.commit(tmp_path / "repo")
    with Service(tmp_path, "[project widget]\nrepository = repo\n") as service:
        for commit, expected in (("f" * 40, "has no commit"), ("nightly", "not the hash")):
            report = report_of(service, log, commit)
            assert report["causes"][0]["symbols"] == ["decode"] and expected in report["notes"][-1]


@pytest.mark.skipif(os.getuid() != 0, reason="needs root, to give a folder away")
def test_a_repository_of_another_user_is_said(tmp_path, log):
    commit = small_project.commit(tmp_path / "repo")
    run("chown", "-R", "nobody", tmp_path / "repo")
    with Service(tmp_path, "[project widget]\nrepository = repo\n") as service:
        note = report_of(service, log, commit)["notes"][-1]
    assert f"git config --system --add safe.directory {tmp_path}/repo" in note


def serve_privately(server, repository):
    """Git's plain HTTP protocol, for those who have the token."""
    def serve(request, name):
        if request.headers["Authorization"] != basic(f"x-access-token:{TOKEN}"):
            return 401, b"", {"WWW-Authenticate": 'Basic realm="git"'}
        path = repository / ".git" / name
        return (200, path.read_bytes()) if path.is_file() else (404, b"")

    git(repository, "update-server-info")
    server.refusal = lambda request: None
    server.routes.append(("GET", "/widget.git/(.*)", serve))


@pytest.mark.parametrize("own_token", (False, True))
def test_a_private_repository(tmp_path, log, own_token):
    commit = small_project.commit(tmp_path / "repo")
    with Gitea() as ci, Mock() as elsewhere:
        host = elsewhere if own_token else ci
        serve_privately(host, tmp_path / "repo")
        config = f"[project widget]\n{ci.settings(tmp_path)}repository = {host.url}/widget.git\n"
        config += "repository-token-file = api.token\n" * own_token
        with Service(tmp_path, config) as service:
            assert re.search(ADDED_LINE, report_of(service, log, commit)["patch"])
    files = (path for path in service.data.rglob("*") if path.is_file())
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize("redirected", (False, True))
def test_the_token_goes_to_no_other_server(tmp_path, log, redirected):
    commit = small_project.commit(tmp_path / "repo")
    with Gitea() as ci, Mock() as elsewhere:
        serve_privately(elsewhere, tmp_path / "repo")
        moved = f"{elsewhere.url}/widget.git/info/refs?service=git-upload-pack"
        ci.answer_once("/info/refs", 302, b"", {"Location": moved})
        first = ci if redirected else elsewhere
        config = f"[project widget]\n{ci.settings(tmp_path)}repository = {first.url}/widget.git\n"
        with Service(tmp_path, config) as service:
            service.upload(log, commit=commit)
            wait_for(lambda: "git fetch" in service.errors())
        assert elsewhere.requests
        assert not any(r.headers["Authorization"] for r in elsewhere.requests)
