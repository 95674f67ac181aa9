"""Real Postgres, Redis and Topolens processes on loopback, for tests and benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
import psycopg


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=60, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def postgres_programs():
    """Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return found[0] and Path(found[0]).resolve().parent


class Postgres:
    def __init__(self, durable=False):
        self.folder, self.port, self.durable = (
            Path(tempfile.mkdtemp(prefix="topolens-pg-")),
            free_port(),
            durable,
        )
        self.user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "topolens", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [postgres_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync={'on' if self.durable else 'off'}"
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, name):
        return f"postgresql://topolens@127.0.0.1:{self.port}/{name}"

    def sql(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, template="template0"):
        name = f"test_{os.urandom(6).hex()}"
        self.sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(lambda: listening(self.port), what="Redis")

    def stop(self):
        self.process.terminate()
        self.process.wait()


def command(*arguments):
    return [sys.executable, "-P", "-m", "topolens", *map(str, arguments)]


class Process:
    """`topolens …` in the present environment, with its output in a file."""

    def __init__(self, *arguments, apart=False, **environment):
        self.arguments, self.apart, self.environment = arguments, apart, os.environ | environment
        self.start()

    def start(self):
        self.log = Path(tempfile.mkstemp(prefix="topolens-", suffix=".log")[1])
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command(*self.arguments),
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=self.apart,
            )
        until(lambda: "is running" in self.output or self.process.poll() is not None, what="the start")
        assert self.process.poll() is None, self.output

    @property
    def output(self):
        return self.log.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait(30)
        print(self.output, file=sys.stderr)  # pytest shows it when the test fails
        self.log.unlink()


class Server(Process):
    def __init__(self, **environment):
        self.url = f"http://127.0.0.1:{(port := free_port())}"
        super().__init__("serve", "--port", port, "--no-browser", **environment)

    def start(self):
        super().start()
        self.link = re.search(r"http\S+/sign-in/\S+", self.output)[0]
        assert httpx2.get(f"{self.url}/health", timeout=30, trust_env=False).json() == {"status": "ok"}
