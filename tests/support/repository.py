"""A git repository whose commits have names, and a service that watches it."""
import contextlib
import os
import time

from support import git, write_files
from support.service import Service, link_log

MILESTONES = ("last_good", "first_bad", "suspect", "gone", "first_good", "fixed_by")
PASSING_LOG = b"[1/1] Linking CXX executable app\n"
FULL_DISK_LOG = (
    b"FAILED: CMakeFiles/app.dir/main.cc.o \n"
    b"/usr/bin/c++ -o CMakeFiles/app.dir/main.cc.o -c main.cc\n"
    b"main.cc:9:1: fatal error: error writing to /tmp/cc1.s: No space left on device\n"
    b"ninja: build stopped: subcommand failed.\n"
)

# What a job may end with. The causes A and B both come from main.cc, of two programs.
OUTCOMES = {
    "ok": (PASSING_LOG, "passed"),
    "A": (link_log("app", "codec::decode(int)"), "failed"),
    "B": (link_log("tool", "net::listen()"), "failed"),
    "disk": (FULL_DISK_LOG, "failed"),
    "?": (b"", ""),
}


class Repository:
    """Its commits are an hour apart, and all in the past."""

    def __init__(self, folder):
        self.folder, self.hashes = folder, {}
        self.clock = int(time.time()) - 1000 * 3600
        folder.mkdir(parents=True)
        git(folder, "init", "-q", "-b", "main")

    def git(self, *arguments):
        self.clock += 3600
        return git(
            self.folder, *arguments, env={**os.environ, "GIT_COMMITTER_DATE": f"@{self.clock}"}
        )

    def commit(self, name, touches=None, subject=None):
        write_files(self.folder, {touches or f"docs/{name}.md": name})
        git(self.folder, "add", "-A")
        self.git("commit", "-q", "-m", subject or name)
        return self.name_head(name)

    def merge(self, name, branch):
        self.git("merge", "-q", "--no-ff", "-m", name, branch)
        return self.name_head(name)

    def switch(self, *arguments):
        git(self.folder, "switch", "-q", *arguments)

    def name_head(self, name):
        self.hashes[name] = git(self.folder, "rev-parse", "HEAD")
        return self.hashes[name]

    def section(self, project="widget"):
        return f"[project {project}]\nrepository = {self.folder}\n"


def send_outcome(service, commit, outcome, job="linux-debug", **arguments):
    """Uploads one of OUTCOMES, and gives the build's id without waiting."""
    log, status = OUTCOMES[outcome]
    arguments.setdefault("branch", "main")
    return service.upload(log, wait=False, commit=commit, job=job, status=status, **arguments)["id"]


class Watched:
    """A repository, and a service that knows it as the project `widget` and not as `bare`."""

    def __init__(self, repository, service):
        self.repository, self.service = repository, service

    @classmethod
    @contextlib.contextmanager
    def start(cls, folder):
        repository = Repository(folder / "widget")
        with Service(folder / "service", config=repository.section()) as service:
            yield cls(repository, service)

    def line(self, *names):
        """Commits in a row. "b:main.cc" touches that file."""
        for name in names:
            self.repository.commit(*name.split(":"))

    def send(self, name, outcome, **arguments):
        return send_outcome(self.service, self.repository.hashes[name], outcome, **arguments)

    def history(self, build):
        self.service.wait_idle()
        (history,) = self.service.get(f"/api/v1/builds/{build}")["history"]["causes"].values()
        return history

    def story(self, build):
        """The standing and the milestones, by the commits' names."""
        history = self.history(build)
        names = {value: name for name, value in self.repository.hashes.items()}
        found = {key: names[history[key]["hash"]] for key in MILESTONES if key in history}
        return {"standing": history["standing"], **found}

    def view(self, path, project="widget", **arguments):
        self.service.wait_idle()
        return self.service.get(f"/api/v1/projects/{project}/{path}", **arguments)

    def rows(self, **arguments):
        return [row["commit"]["subject"] for row in self.view("grid", **arguments)["rows"]]
