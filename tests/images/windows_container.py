"""Runs under Wine: the Docker executor against a stand-in engine, whose container is the Wine machine itself.

Prints what the engine was asked to create. The test makes the mounts, as links.
"""

import json
import subprocess
import sys
from pathlib import Path

import docker
from matchforge.build.executors.base import CompileJob
from matchforge.build.executors.docker import DockerExecutor
from matchforge.build.plan import make_plan
from matchforge.build.request import Options, Request
from matchforge.build.resolver import Resolver
from matchforge.images.engine import Engine
from matchforge.images.provider import ImageProvider


class StandIn(docker.APIClient):
    """The SDK's own code makes the container's description; nothing is sent anywhere."""

    seen = {}

    def inspect_image(self, image):
        return {"OsVersion": "10.0.17763.6293"}

    def create_container_from_config(self, config, *_):
        self.seen["config"] = config

    def attach_socket(self, *_):
        return None

    def start(self, name):
        self.main = subprocess.Popen(self.seen["config"]["Entrypoint"], stdin=subprocess.PIPE)

    def exec_create(self, name, argv):
        return argv

    def exec_start(self, argv, stream):
        self.done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return [self.done.stdout]

    def exec_inspect(self, argv):
        return {"ExitCode": self.done.returncode}

    def remove_container(self, name, force):
        self.seen["held"] = self.main.poll() is None
        self.main.stdin.close()

    def wait(self, name, timeout, condition):
        self.main.wait(timeout)


info = {"OSType": "windows", "OSVersion": "10.0.20348", "NCPU": 1, "MemTotal": 4 << 30}
executor = DockerExecutor()
executor._provider = ImageProvider(Engine(StandIn("tcp://127.0.0.1:9", version="1.41"), info))
executor._image = "image"
plan = make_plan(Resolver().choose(Request("probe", "mini")))
work = Path(sys.argv[1])
executor.run(CompileJob(plan, Options(), work, work.with_name("ccache"), work.with_name("log")))
print(json.dumps(StandIn.seen))
