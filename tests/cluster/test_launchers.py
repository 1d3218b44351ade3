"""The service's proofs behind a real sshd and a real Slurm. Both need root."""
import contextlib
import os
import pathlib
import socket
import subprocess
import tempfile
import types
import uuid

import pytest

from support import run, small_project, write_files
from support.ci_mocks import all_builds
from support.proofs import processes_with
from support.service import Service, wait_for
from support.small_project import LISTS

CONFIG = """[service]
proof-workers = 2
[project widget]
repository = repo
[proof widget linux]
unsandboxed = true
read-paths = gates
workspace = far
launcher = {}
"""
# Slurm listens on the address of the host's name, so it gets a host that is named localhost.
AS_LOCALHOST = ("unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh")

SSHD_CONFIG = """ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
AuthenticationMethods publickey
StrictModes no
UsePAM yes
PidFile none
"""
SSH_CONFIG = """Host builder
HostName 127.0.0.1
Port {port}
IdentityFile {folder}/user
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {folder}/known
StrictHostKeyChecking accept-new
BatchMode yes
ControlPath {folder}/shared
"""
SLURM_CONFIG = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=build Nodes=localhost Default=YES State=UP
"""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                   for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


@contextlib.contextmanager
def running(*command, ready, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            wait_for(lambda: process.poll() is not None or ready())
            assert process.poll() is None, f"{command} ended"
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def sshd(folder, shared=False):
    [port] = free_ports(1)
    for key in "host", "user":
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    write_files(folder, {"sshd": SSHD_CONFIG.format(port=port, folder=folder),
                         "ssh": SSH_CONFIG.format(port=port, folder=folder)})
    os.makedirs("/run/sshd", exist_ok=True)
    ssh = ("ssh", "-F", str(folder / "ssh"), "builder")
    with contextlib.ExitStack() as stack:
        stack.enter_context(running("/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd",
                                    ready=lambda: not run(*ssh, "true", check=False).returncode))
        if shared:
            stack.enter_context(running(*ssh, "-M", "-N", ready=(folder / "shared").exists))
        yield types.SimpleNamespace(words=" ".join(ssh), options={}, is_idle=lambda: True)


@contextlib.contextmanager
def slurm(folder):
    folder.chmod(0o755)
    write_files(folder, {"slurm.conf": SLURM_CONFIG.format(ports=free_ports(2), folder=folder)})
    run("/usr/sbin/mungekey", "--create", "--keyfile", folder / "munge.key")
    settings = {"SLURM_CONF": str(folder / "slurm.conf")}
    env = {**os.environ, **settings}

    def ask(*command):
        return run(*command, "--noheader", env=env, check=False).stdout

    munge = [f"--{option}={folder}/munge.{name}" for option, name in (
        ("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed"))]
    with running("/usr/sbin/munged", "--foreground", *munge,
                 ready=(folder / "munge.socket").exists), \
            running(*AS_LOCALHOST, "/usr/sbin/slurmctld", "-D", env=env,
                    ready=lambda: ask("sinfo")), \
            running(*AS_LOCALHOST, "/usr/sbin/slurmd", "-D", env=env,
                    ready=lambda: "idle " in ask("sinfo")):
        yield types.SimpleNamespace(words="srun --partition=build --ntasks=1",
                                    options={"env": settings, "wrapper": AS_LOCALHOST},
                                    is_idle=lambda: not ask("squeue"))


LAUNCHERS = {"ssh": sshd, "shared-ssh": lambda folder: sshd(folder, shared=True), "slurm": slurm}


@pytest.fixture(scope="module", params=LAUNCHERS)
def launcher(request):
    assert os.geteuid() == 0, "sshd and slurmd need root"
    with tempfile.TemporaryDirectory() as folder:
        with LAUNCHERS[request.param](pathlib.Path(folder)) as started:
            yield started


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return small_project.real_log(tmp_path_factory.mktemp("ci"))


def gated_commit(folder):
    """A commit whose configure waits for the file gates/open, in a process of the returned name."""
    name = uuid.uuid4().hex
    (folder / "gates").mkdir(exist_ok=True)
    wait = f'sh -c "until [ -e {folder}/gates/open ]; do sleep 0.1; done" {name}'
    lists = f"{LISTS}execute_process(COMMAND {wait})\n"
    return small_project.commit(folder / "repo", {"CMakeLists.txt": lists}), name


def test_proofs_of_one_section_run_side_by_side(tmp_path, log, launcher):
    commits = dict(gated_commit(tmp_path) for _ in range(2))
    with Service(tmp_path, CONFIG.format(launcher.words), **launcher.options) as service:
        for commit in commits:
            service.upload(log, commit=commit)
        wait_for(lambda: all(processes_with(name) for name in commits.values()))
        wait_for(lambda: service.get("/api/v1/builds/2")["proof_progress"]["step"] == "configuring")
        (tmp_path / "gates/open").touch()
        assert [build["report"]["verdict"] for build in all_builds(service)] == ["proven"] * 2


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_the_far_command_ends_with_the_service(tmp_path, log, launcher, ending):
    commit, name = gated_commit(tmp_path)
    with Service(tmp_path, CONFIG.format(launcher.words), **launcher.options) as service:
        service.upload(log, commit=commit)
        wait_for(lambda: processes_with(name))
        getattr(service, ending)()
        wait_for(lambda: not processes_with(name) and not processes_with(f"{tmp_path}/far"), 30)
        wait_for(launcher.is_idle)

        (tmp_path / "gates/open").touch()
        assert all_builds(service.start())[0]["report"]["verdict"] == "proven"


def test_the_far_commands_own_complaint_is_shown(tmp_path, log, launcher):
    commit = small_project.commit(tmp_path / "repo", {"CMakeLists.txt": "message(FATAL_ERROR no)"})
    with Service(tmp_path, CONFIG.format(launcher.words), **launcher.options) as service:
        service.upload(log, commit=commit)
        assert "CMake could not configure" in all_builds(service)[0]["report"]["why"]
