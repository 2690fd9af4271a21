"""A real SLURM cluster on the loopback address, with all its files in one folder."""

import getpass
import os
import pty
import select
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch", "srun")
PROFILE = (
    *("--profile", "workflow/profiles/slurm", "--retries", 0),
    *("--slurm-init-seconds-before-status-checks", 1, "--seconds-between-status-checks", 1),
)
"""Snakemake's arguments: the shipped profile, with no patience."""

_CONFIGURATION = """\
ClusterName=pecvel
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
{lines}
PartitionName=usual Nodes=ALL Default=YES
PartitionName=chosen Nodes=ALL
"""
_NODE = "NodeName={} NodeHostname=localhost NodeAddr=127.0.0.1 Port={} CPUs={} RealMemory=16000"

# The executor sleeps 10 s longer after each answer in which no job has ended, and gives up on a
# query after 60 s. This squeue answers as soon as a job has ended since its last answer.
_PATIENT_SQUEUE = """\
#!/bin/sh
ended() {{ {squeue} -h -t completed,failed | wc -l; }}
for _ in $(seq 100); do
    [ "$(ended)" = "$(cat {seen})" ] && [ -n "$({squeue} -h)" ] || break
    sleep 0.3
done
ended > {seen}
exec {squeue} "$@"
"""


class Cluster:
    """`environment` is what a client needs to reach it."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": f"{folder}:{os.environ['PATH']}",
        }

    def command(self, *line):
        options = {"capture_output": True, "text": True, "timeout": 300}
        return subprocess.run(list(map(str, line)), env=os.environ | self.environment, **options)

    def patient(self):
        """An `environment` in which Snakemake hears of a job's end at once."""
        folder = self.folder / "patient"
        folder.mkdir(exist_ok=True)
        (folder / "seen").write_text("0")
        script = _PATIENT_SQUEUE.format(squeue=shutil.which("squeue"), seen=folder / "seen")
        (folder / "squeue").write_text(script)
        (folder / "squeue").chmod(0o755)
        return self.environment | {"PATH": f"{folder}:{self.environment['PATH']}"}

    def interactive(self, script, *options):
        """What the shell of `srun --pty bash` prints, if the lines of `script` all succeed."""
        (self.folder / "typed").write_text(f"set -e\n{script}\n")
        line = ["srun", *map(str, options), "--pty", "bash", "--norc"]
        ours, theirs = pty.openpty()
        printed = b""
        terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen(line, env=os.environ | self.environment, **terminal) as shell:
            os.close(theirs)
            os.write(ours, f"bash {self.folder}/typed; exit\n".encode())
            with suppress(OSError):  # The terminal has closed.
                while select.select([ours], [], [], 300)[0]:
                    printed += os.read(ours, 4096)
                shell.terminate()
        os.close(ours)
        assert shell.returncode == 0, printed.decode()
        return printed.decode()

    def jobs(self):
        """The controller's record of each job that has ended."""
        lines = (self.folder / "jobs.txt").read_text().splitlines()
        return [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]


def _free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def _configuration(folder, nodes, cpus, settings):
    port, *ports = _free_ports(1 + len(nodes))
    lines = [_NODE.format(*node, cpus) for node in zip(nodes, ports, strict=True)]
    # MPICH names its shared memory after the job, and fails if an earlier cluster's has been left.
    usual = {"MpiDefault": "pmi2", "FirstJobId": 1 + time.time_ns() % 10**7}
    lines += [f"{key}={value}" for key, value in (usual | settings).items()]
    values = {"folder": folder, "port": port, "user": getpass.getuser()}
    return _CONFIGURATION.format(lines="\n".join(lines), **values)


def _wait_until(condition, folder):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("SLURM did not start:\n" + (folder / "daemons.log").read_text())


@contextmanager
def running(nodes=("localhost",), cpus=4, **settings):
    """A `Cluster` with a daemon for each of `nodes`, and further `settings` of slurm.conf.

    Skips the test where there can be none, unless PECVEL_NEED_SLURM is set.
    """
    if not all(map(shutil.which, PROGRAMS)) or os.geteuid():
        stop = pytest.fail if os.environ.get("PECVEL_NEED_SLURM") else pytest.skip
        stop("a test cluster needs root, and Debian's slurm-wlm and munge")
    with ExitStack() as stack:
        # Not under pytest's folder, whose path is too long and too private for MUNGE's socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        folder.chmod(0o755)
        cluster, log = Cluster(folder), stack.enter_context((folder / "daemons.log").open("w"))
        (folder / "slurm.conf").write_text(_configuration(folder, nodes, cpus, settings))
        # Snakemake clears SLURM_CONF within a job, as a real cluster's file is in its usual place.
        srun = shlex.join(["env", f"SLURM_CONF={folder}/slurm.conf", shutil.which("srun")])
        (folder / "srun").write_text(f'#!/bin/sh\nexec {srun} "$@"\n')
        (folder / "srun").chmod(0o755)

        def start(*line):
            daemon = subprocess.Popen(
                line, env=os.environ | cluster.environment, stdout=log, stderr=log
            )
            stack.callback(daemon.wait, 120)
            stack.callback(daemon.terminate)

        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/key"], check=True)
        files = {"key-file": "key", "socket": "munge", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "--foreground", *(f"--{k}={folder / name}" for k, name in files.items()))
        _wait_until((folder / "munge").exists, folder)
        start("slurmctld", "-D")
        for node in nodes:
            (folder / node).mkdir()
            start("slurmd", "-D", "-N", node)
        _wait_until(lambda: cluster.command("sinfo", "-ho", "%t").stdout.strip() == "idle", folder)
        stack.callback(cluster.command, "scancel", "--me")
        yield cluster
