"""Real launchers: Open MPI, and a one-node Slurm that lives on loopback for the test."""

import getpass
import os
import shutil
import socket
import subprocess
import time

import harness

SLURM_CONF = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={dir}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={dir}
SlurmdSpoolDir={dir}/spool
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Launched(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("cli", "native", "export")
        self.env["PROFMUX_BACKEND"] = "native"

    def assert_rank_2_is_slow(self, group, function):
        row = self.reply("hotspots", group, "--filter", function)["rows"][0]
        self.assertEqual(row["ranks"]["slowest"], 2)
        self.assertGreater(row["ranks"]["max"], 1.5 * row["ranks"]["mean"])
        reply = self.reply("hotspots", group, "--group-by", "rank")
        self.assertEqual((reply["rows"][0]["rank"], reply["row_count_total"]), (2, 4))
        self.assertNotIn("Missing", str(reply["notes"]))


class OpenMpi(Launched):
    def setUp(self):
        super().setUp()
        harness.need_program("mpirun", "mpicc")
        self.env.update(harness.OPEN_MPI_ON_LOOPBACK)
        self.mpirun = ["mpirun", "-n", "4"]

    def test_a_slow_rank_is_found(self):
        app = harness.compiled("workloads/ranks.c", compiler="mpicc")
        for _ in range(2):
            done = self.profmux("collect", "--group", "job", "--", app, wrapper=self.mpirun)
            self.assertIn("sum of ranks 6", done.stdout, done.stderr)
        self.assertEqual(len(self.reply("list")["results"]), 8)
        self.assert_rank_2_is_slow("job", "compute")
        self.assertTrue(self.reply("compare", "job", "job")["verdict"]["passed"])
        self.assertIn("compute", open(self.reply("export", "job", "--format", "folded")["path"]).read())

    def test_the_group_defaults_to_the_launch(self):
        self.profmux("collect", "true", wrapper=self.mpirun)
        results = self.reply("list")["results"]
        self.assertEqual(sorted(entry["rank"] for entry in results), [0, 1, 2, 3])
        self.assertRegex(" ".join({entry["group"] for entry in results}), r"^mpi-\S+$")


class Slurm(Launched):
    def daemon(self, *command):
        with open(self.dir / "daemons.log", "a") as log:
            process = subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.addCleanup(lambda: (process.terminate(), process.wait()))
        return process

    def slurm(self, *command):
        return subprocess.run(command, env=self.env, cwd=self.dir, capture_output=True, text=True).stdout.strip()

    def setUp(self):
        super().setUp()
        self.env["PATH"] += ":/usr/sbin"
        daemons = [shutil.which(name, path=self.env["PATH"]) for name in ("munged", "slurmctld", "slurmd")]
        if not all(daemons) or not shutil.which("srun"):
            self.skipTest("Slurm and MUNGE are not installed")
        self.env["SLURM_CONF"] = str(self.write("slurm.conf", SLURM_CONF.format(
            host=socket.gethostname().split(".")[0], ports=[free_port(), free_port()], user=getpass.getuser(), dir=self.dir)))
        key = self.write("munge.key", os.urandom(64), 0o600)
        running = [self.daemon(daemons[0], "-F", "-f", f"--key-file={key}", f"--socket={self.dir}/munge.socket",
                               f"--pid-file={self.dir}/munge.pid", f"--seed-file={self.dir}/munge.seed")]
        harness.wait_until(lambda: (self.dir / "munge.socket").exists() or running[0].poll() is not None, "munged")
        running += [self.daemon(daemons[1], "-D"), self.daemon(daemons[2], "-D")]
        deadline = time.monotonic() + 60
        while self.slurm("sinfo", "-h", "-o", "%t") != "idle":
            if time.monotonic() > deadline or any(daemon.poll() is not None for daemon in running):
                self.skipTest("Slurm cannot start here: " + (self.dir / "daemons.log").read_text().splitlines()[-1])
            time.sleep(0.2)
        self.split = harness.compiled("workloads/split.c")

    def test_a_slow_rank_is_found_in_the_job_step(self):
        done = self.profmux("collect", "--", "sh", "-c", 'exec "$0" $((SLURM_PROCID == 2 ? 60 : 20))', self.split,
                            wrapper=["srun", "-n", "4"])
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assert_rank_2_is_slow("slurm-1.0", "heavy")

    def test_a_signal_for_the_step_reaches_every_program_once(self):
        script = ("trap 'echo >>got.$SLURM_PROCID' USR1; touch up.$SLURM_PROCID;"
                  "until [ -e stop ]; do sleep 0.1; done; true")
        with self.popen("collect", "--", "sh", "-c", script, wrapper=["srun", "-n", "2"]) as job:
            try:
                harness.wait_until(lambda: len(list(self.dir.glob("up.*"))) == 2, "the ranks to start")
                self.slurm("scancel", "--signal=USR1", "1.0")
                harness.wait_until(lambda: len(list(self.dir.glob("got.*"))) == 2, "the signal")
                time.sleep(0.5)
            finally:
                self.write("stop", "")
            output = job.communicate()
        self.assertEqual(job.returncode, 0, output)
        self.assertEqual([file.read_text() for file in self.dir.glob("got.*")], ["\n"] * 2)

    def test_the_profile_survives_the_time_limit(self):
        script = 'touch up.$SLURM_PROCID; "$0" 20; exec sleep 600'
        with self.popen("collect", "--group", "cut", "--", "sh", "-c", script, self.split,
                        wrapper=["srun", "-n", "2", "--time=10"]) as job:
            harness.wait_until(lambda: len(list(self.dir.glob("up.*"))) == 2, "the ranks to start")
            self.slurm("scontrol", "update", "JobId=1", "EndTime=now+2")
            errors = job.communicate(timeout=harness.PATIENCE_SEC)[1]
        self.assertIn("TIME LIMIT", errors)
        reply = self.reply("hotspots", "cut")
        self.assertEqual(reply["rows"][0]["function"], "heavy")
        self.assertIn("Ranks 0-1: The run was cancelled", reply["notes"][0])


harness.main()
