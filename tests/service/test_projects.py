"""One project's slow servers hold up no other project."""
import re
import threading

import pytest

from support import need, small_project
from support.ci_mocks import GitHub, Mock
from support.service import Service, link_log, wait_for
from support.small_project import ADDED_LINE


@pytest.fixture
def silent():
    """A server that takes requests, and answers none before the test ends."""
    ended = threading.Event()

    def answer_late(request):
        ended.wait()
        return 503, b""

    with Mock() as server:
        server.routes.append(("GET", ".*", answer_late))
        yield server
        ended.set()


def test_a_silent_git_remote_holds_up_only_its_own_project(tmp_path, silent):
    need("cmake", "ninja", "cc")
    log = small_project.real_log(tmp_path / "ci")
    commit = small_project.commit(tmp_path / "repo")
    with GitHub() as forge:
        config = f"[project widget]\n{forge.settings(tmp_path)}repository = repo\ncomment = true\n"
        for name in ("slow", "slower"):
            config += f"[project {name}]\nrepository = {silent.url}/{name}.git\n"
        with Service(tmp_path, config) as service:
            for name in ("slow", "slower") * 3:
                service.upload(log, project=name)
            wait_for(lambda: len(silent.requests) == 2)

            build = service.upload(log, commit=commit, pull=7)
            [comment] = wait_for(lambda: forge.asked("/comments", "POST"))
            assert b"codec" in comment.body
            assert re.search(ADDED_LINE, service.wait_for_build(build["id"])["report"]["patch"])
            assert len(silent.requests) == 2


def test_a_silent_ci_holds_up_only_its_own_project(tmp_path, silent):
    with GitHub() as ci:
        settings = ci.settings(tmp_path) + "comment = true\n"
        config = f"[project widget]\n{settings}"
        config += f"[project slow]\n{settings.replace(ci.url, silent.url)}"
        with Service(tmp_path, config) as service:
            for pull in range(1, 9):
                service.upload(link_log(), project="slow", pull=pull)
            wait_for(lambda: len(silent.requests) == 4)

            ci.deliver(service, ci.finish(link_log()), 202)
            wait_for(lambda: ci.asked("/logs"))
            service.upload(link_log(), pull=7)
            wait_for(lambda: ci.asked("/comments", "POST"))
            assert len(silent.requests) == 4
