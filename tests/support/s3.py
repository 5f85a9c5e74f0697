"""A real MinIO on loopback, and a proxy that puts faults between it and a client.

Import `bucket` and `minio` into a conftest.py or a test module to use them.
"""

import http.client
import itertools
import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import boto3
import pytest
from botocore.loaders import create_loader

from support.servers import serve
from support.tools import conda_env

USER, PASSWORD = "test-user", "test-secret-of-minio"
_numbers = itertools.count()
_shared_loader = cache(create_loader)  # or every client reads the description of S3 again


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(argv, port, path, env=None):
    """Start a server, wait until it answers 200 or 401 at `path`, and yield its URL."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen(argv, env={**os.environ, **(env or {})}, **quiet)
    try:
        deadline = time.monotonic() + 180
        while _status(port, path) not in (200, 401):
            assert server.poll() is None and time.monotonic() < deadline, f"{argv[0]} did not start"
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def _status(port, path):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    with suppress(OSError):
        connection.request("GET", path)
        return connection.getresponse().status
    return None


def run_minio(folder):
    port = free_port()
    program = conda_env("minio-server") / "bin" / "minio"
    argv = [
        program,
        "server",
        "--address",
        f"127.0.0.1:{port}",
        "--certs-dir",
        folder / "certs",
        folder / "data",
    ]
    env = {
        "MINIO_ROOT_USER": USER,
        "MINIO_ROOT_PASSWORD": PASSWORD,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    return running(argv, port, "/minio/health/cluster", env)


def settings(endpoint):
    """The environment that leads boto3 to this server, and to none of the user's own accounts."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": USER,
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


class Bucket:
    """A new, empty bucket that anyone may read. `address` is for --store, and `web` is the same over HTTP."""

    def __init__(self, endpoint, client):
        self.name, self.client, self.endpoint = f"bucket-{next(_numbers)}", client, endpoint
        self.address, self.web = f"s3://{self.name}/team", f"{endpoint}/{self.name}/team"
        client.create_bucket(Bucket=self.name)
        objects = f"arn:aws:s3:::{self.name}/*"
        allow = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects}
        client.put_bucket_policy(
            Bucket=self.name, Policy=json.dumps({"Version": "2012-10-17", "Statement": [allow]})
        )

    def contents(self):
        """Each key, with when it was written."""
        found = self.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        return {entry["Key"].removeprefix("team/"): entry["LastModified"] for entry in found}


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with run_minio(tmp_path_factory.mktemp("minio")) as endpoint, pytest.MonkeyPatch.context() as patch:
        _lead_to(endpoint, patch)
        client = boto3.Session().client("s3")
        patch.undo()
        yield endpoint, client


@pytest.fixture
def bucket(minio, monkeypatch):
    _lead_to(minio[0], monkeypatch)
    return Bucket(*minio)


def _lead_to(endpoint, patch):
    patch.setattr("botocore.session.create_loader", _shared_loader)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        patch.delenv(name)
    for name, value in settings(endpoint).items():
        patch.setenv(name, value)


def proxy(endpoint, fault):
    """Serve `endpoint` at another URL. `fault(request)` gives None, or what goes wrong with it.

    A status is answered in the server's place. "cut" drops the line before the server sees the request,
    "lost" after it has acted, and "half" in the middle of its answer.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.close_connection = True
            if isinstance(trouble := fault(self), int):
                return self.send_error(trouble)
            if trouble == "cut":
                return None
            upstream = http.client.HTTPConnection(urlsplit(endpoint).netloc)
            upstream.request(self.command, self.path, body, dict(self.headers))
            answer = upstream.getresponse()
            content = answer.read()
            upstream.close()
            if trouble == "lost":
                return None
            self.send_response_only(answer.status)
            for header in (*answer.getheaders(), ("Connection", "close")):
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(content[: len(content) // 2] if trouble == "half" else content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

        def log_message(self, *args):
            pass

    return serve(Handler)
