"""Uploads a wheel to a private package index, through twine."""

import os
import re
import sys
from contextlib import suppress
from urllib.parse import quote, unquote

from packaging.utils import canonicalize_name

from matchforge import process
from matchforge.errors import MatchforgeError, OperationError, PrerequisiteError
from matchforge.inputs import http
from matchforge.inputs.mirrors import certificate_variables
from matchforge.redaction import redact
from matchforge.spec.manifest import ArtifactFile
from matchforge.store.gate import VerifiedArtifact
from matchforge.store.publish import name_taken
from matchforge.store.web import shown, split_url

_TWINE = (
    sys.executable,
    "-m",
    "twine",
    "--no-color",
    "upload",
    "--non-interactive",
    "--disable-progress-bar",
)


class Index:
    def __init__(self, address: str) -> None:
        parts = split_url(address, "--index")
        self.address = shown(parts)
        written = {"TWINE_USERNAME": parts.username, "TWINE_PASSWORD": parts.password}
        # In the environment, since every user of the machine can read a command line.
        self._env = {**os.environ, **{name: unquote(value) for name, value in written.items() if value}}
        self._env |= certificate_variables()

    def upload(self, artifact: VerifiedArtifact, wheel: ArtifactFile) -> bool:
        """False if the index has these bytes already."""
        manifest = artifact.manifest
        path = wheel.verify(artifact.folder).resolve()
        if held := self._hash_of(manifest.package or "", wheel.name):
            if held != wheel.sha256:
                raise name_taken(wheel.name, manifest.build_number + 1)
            return False
        result = process.capture(
            [*_TWINE, "--repository-url", self.address, path], env=self._env, check=False
        )
        if result.code:
            raise self._explain(process.decode(result.stdout + result.stderr), manifest.build_number + 1)
        return True

    def _hash_of(self, project: str, name: str) -> str | None:
        """Some indexes overwrite a file without a word, and the others do not say whether it is the same."""
        user, password = (
            quote(self._env.get(f"TWINE_{key}", ""), safe="") for key in ("USERNAME", "PASSWORD")
        )
        root = self.address.replace("://", f"://{user}:{password}@", 1) if password else self.address
        with suppress(MatchforgeError):  # Its pages may be elsewhere; twine has the last word.
            page = http.read(f"{root.rstrip('/')}/simple/{canonicalize_name(project)}/")[0]
            if link := re.search(rf"\b{re.escape(name)}#sha256=([0-9a-f]{{64}})", unquote(page)):
                return link[1]
        return None

    def _explain(self, output: str, next_number: int) -> MatchforgeError:
        # twine wraps its own errors over several lines, and ends in a traceback on any other.
        _, own, error = output.rpartition("ERROR ")
        said = " ".join(error.split()) if own else output.strip().rpartition("\n")[2]
        cause = redact(f"twine could not upload to {self.address}: {said}")
        if re.search(r"HTTPError: 40[13]|Credential not found", said):
            return PrerequisiteError(cause, "Set TWINE_USERNAME and TWINE_PASSWORD.")
        if said.startswith("requests.exceptions."):
            return PrerequisiteError(cause, "Check the URL and the network.")
        return OperationError(
            cause, f"Check the URL. If the name is taken, build with --build-number {next_number}."
        )
