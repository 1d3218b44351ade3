"""Every release's interface is still there, and its data still opens whole. Never edit a record."""
import json
import shutil

import pytest

from releases.promises import RELEASES, interface, log_digest
from support import ROOT, buildlens_json
from support.ci_mocks import GitHub, all_builds, watching
from support.service import Service, link_log


@pytest.fixture(params=sorted(path.parent.name for path in RELEASES.glob("*/data")))
def release(request, tmp_path):
    shutil.copytree(RELEASES / request.param / "data", tmp_path / "data")
    return RELEASES / request.param


def without_additions(now, then):
    """A later version may add fields to an object."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [without_additions(*pair) for pair in zip(now, then)]
    return now


def test_each_migration_has_the_next_number():
    """Of two with one number, a database that has had the first would never get the second."""
    numbers = sorted(int(path.name[:3]) for path in ROOT.glob("schema/*.sql"))
    assert numbers == list(range(1, len(numbers) + 1))


def test_nothing_has_left_the_interface(release):
    assert set((release / "interface.txt").read_text().splitlines()) - interface() == set()


def test_the_service_finds_everything(release, tmp_path):
    answers = json.loads((release / "answers.json").read_text())
    with Service(tmp_path) as service:
        service.wait_idle()
        for path, then in answers["replies"].items():
            assert without_additions(service.get(path), then) == then, path
        assert {build: log_digest(service, build) for build in answers["logs"]} == answers["logs"]


def test_the_commands_find_it_without_a_service(release, tmp_path):
    data = ("--data", tmp_path / "data")
    found = buildlens_json("query", "--symbol", "decode", *data)["failures"]
    assert [failure["job"] for failure in found] == ["mac", "runner", "linux"]
    report = buildlens_json("show", found[-1]["build"], *data)
    assert report["verdict"] == "proven" and "codec" in report["patch"]
    assert report["causes"][0]["fixes"][0]["proof"]["reference"] == ["compat_test"]


def test_work_goes_on_where_the_release_left_it(release, tmp_path):
    with watching(tmp_path, GitHub) as (ci, service):
        before = all_builds(service)
        assert ci.deliver(service, ci.finish(link_log()), 200).json == {"outcome": "known"}
        assert service.upload(b"again", headers={"Idempotency-Key": "first"})["id"] == "2"

        new = service.upload(service.request("GET", "/api/v1/builds/2/log").body)
        assert new["id"] == str(len(before) + 1)
        # The same fault must get the same fingerprint, or it would lose its history and its notes.
        page = service.get("/api/v1/projects/widget/causes/"
                           + new["report"]["causes"][0]["fingerprint"])
        assert [note["text"] for note in page["notes"]] == ["Mended on main. 已修复"]
