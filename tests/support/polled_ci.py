"""Stand-ins for CI systems that list their runs and jobs, in small pages with ETags."""
import datetime
import hashlib
import itertools
import json
import time

from support import ci_mocks
from support.ci_mocks import SLUG
from support.service import COMMIT

PAGE = 3


def stamp(seconds):
    moment = datetime.datetime.fromtimestamp(int(seconds), datetime.timezone.utc)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


class Polled:
    """`add_job` gives the payload of the job's hook. `ago` is in seconds."""

    def __init__(self):
        super().__init__()
        self.runs, self.jobs, self.unchanged, self.limit = {}, {}, [], {}
        self.run_ids = itertools.count(31_000_000_001)

    def answer_page(self, request, items, key=None):
        number = int(request.query.get("page", 1))
        page = items[(number - 1) * PAGE:number * PAGE]
        body = json.dumps({key: page, "total_count": len(items)} if key else page).encode()
        headers = {"ETag": f'W/"{hashlib.sha256(body).hexdigest()}"', **self.limit}
        if not key:
            headers["X-Next-Page"] = number + 1 if len(items) > number * PAGE else ""
        if request.headers["If-None-Match"] == headers["ETag"]:
            self.unchanged.append(request)
            return 304, b"", headers
        return 200, body, headers

    def end_run(self, run, ago=0):
        self.runs[run].update(status=self.ended, updated_at=stamp(time.time() - ago))

    def add_run(self, log=None, outcome="failed", ago=0, **where):
        """A run of one job that has ended."""
        run = self.start_run(ago + 60, **where)
        payload = self.add_job(run, log, outcome, ago=ago)
        self.end_run(run, ago)
        return run, payload


class PolledActions(Polled):
    ended = "completed"

    def __init__(self):
        super().__init__()
        self.route("GET", f"/repos/{SLUG}/actions/runs", lambda request: self.answer_page(
            request, list(self.runs.values())[::-1], "workflow_runs"))
        self.route("GET", rf"/repos/{SLUG}/actions/runs/(\d+)/jobs", self.list_jobs)

    def list_jobs(self, request, run):
        attempt = self.runs[int(run)]["run_attempt"]
        return self.answer_page(request, [
            job for job in self.jobs[int(run)]
            if request.query.get("filter") == "all" or job["run_attempt"] == attempt], "jobs")

    def start_run(self, ago=0, commit=COMMIT, branch="topic", event="push"):
        run, began = next(self.run_ids), stamp(time.time() - ago)
        self.jobs[run], self.events[run] = [], event
        self.runs[run] = {"id": run, "run_attempt": 1, "status": "in_progress", "event": event,
                          "path": self.workflow_path.format("ci.yml"), "head_sha": commit,
                          "head_branch": branch, "created_at": began, "updated_at": began}
        return run

    def add_job(self, run, log=None, outcome="failed", job="linux", ago=0):
        about = self.runs[run]
        payload = self.finish(log, outcome, about["head_sha"], job, about["head_branch"])
        payload["workflow_job"].update(
            run_id=run, run_attempt=about["run_attempt"], status=payload["action"],
            runner_name=f"runner of {job}", started_at=stamp(time.time() - ago - 50),
            completed_at=stamp(time.time() - ago))
        self.jobs[run].append(payload["workflow_job"])
        return payload

    def retry(self, run):
        """As "Re-run failed jobs" does, this lists the others again under new ids."""
        attempt = self.runs[run]["run_attempt"] + 1
        self.runs[run].update(run_attempt=attempt, status="in_progress")
        self.jobs[run] += [job | {"id": next(self.ids), "run_attempt": attempt}
                           for job in self.jobs[run] if job["conclusion"] == "success"]


class GitHub(PolledActions, ci_mocks.GitHub):
    pass


class Gitea(PolledActions, ci_mocks.Gitea):
    pass


class GitLab(Polled, ci_mocks.GitLab):
    ended = "failed"

    def __init__(self):
        super().__init__()
        self.bridges = {}
        pipelines = f"{self.project}/pipelines"
        self.route("GET", pipelines, self.list_pipelines)
        self.route("GET", rf"{pipelines}/(\d+)/jobs", self.list_jobs)
        self.route("GET", rf"{pipelines}/(\d+)/bridges", lambda request, run: self.answer_page(
            request, self.bridges.get(int(run), [])))

    def list_pipelines(self, request):
        children = request.query.get("source") == "parent_pipeline"
        runs = [run for run in list(self.runs.values())
                if (run["source"] == "parent_pipeline") == children
                and request.query.get("sha", run["sha"]) == run["sha"]]
        runs.sort(key=lambda run: run[request.query.get("order_by", "id")], reverse=True)
        return self.answer_page(request, runs)

    def list_jobs(self, request, run):
        jobs = self.jobs[int(run)]
        latest = list({job["name"]: job for job in jobs}.values())
        return self.answer_page(request, jobs if request.query.get("include_retried") else latest)

    def start_run(self, ago=0, commit=COMMIT, branch="topic", event="push"):
        run = next(self.run_ids)
        self.jobs[run] = []
        self.runs[run] = {"id": run, "status": "running", "source": event, "sha": commit,
                          "ref": branch, "updated_at": stamp(time.time() - ago)}
        return run

    def add_job(self, run, log=None, outcome="failed", job="linux", ago=0):
        about = self.runs[run]
        payload = self.finish(log, outcome, about["sha"], job, about["ref"])
        self.jobs[run].append({
            "id": payload["build_id"], "name": job, "status": payload["build_status"],
            "ref": about["ref"], "tag": False, "commit": {"id": about["sha"]},
            "allow_failure": job == "optional", "finished_at": stamp(time.time() - ago),
            "web_url": f"{self.url}/-/jobs/{payload['build_id']}"})
        return payload

    def retry(self, run):
        self.runs[run].update(status="running", updated_at=stamp(time.time()))


POLLED = (GitHub, GitLab, Gitea)
