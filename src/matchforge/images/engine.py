"""The Docker engine: reaching it, following its work, and its faults as our errors."""

import logging
import queue
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from docker.client import from_env
from docker.credentials import StoreError
from docker.errors import APIError, DockerException, ImageNotFound, StreamParseError
from requests import RequestException
from urllib3.exceptions import HTTPError

from matchforge import console
from matchforge.errors import OperationError, PrerequisiteError
from matchforge.redaction import redact

logger = logging.getLogger(__name__)

T = TypeVar("T")
# The SDK's own 60 seconds are too few to start or remove a large Windows container.
_PATIENCE_SECONDS = 900
_LOST: tuple[type[Exception], ...] = (DockerException, RequestException, HTTPError, StreamParseError)
if sys.platform == "win32":
    import pywintypes

    _LOST += (pywintypes.error,)  # The SDK lets a named pipe's errors through as they are.
UNREACHABLE: tuple[type[Exception], ...] = (OSError, *_LOST)


@dataclass(frozen=True)
class Engine:
    api: Any  # docker.APIClient
    info: Mapping[str, Any]

    def inspect(self, reference: str) -> Mapping[str, Any] | None:
        with engine_faults(f"read {reference}"), suppress(ImageNotFound):
            return dict(self.api.inspect_image(reference))
        return None


def connect(os: str) -> Engine:
    """The engine that the `docker` command would use, if it runs containers of this OS."""
    try:
        api = from_env(timeout=30).api
        info = api.info()
    except UNREACHABLE as error:
        raise PrerequisiteError(redact(f"Cannot reach a Docker engine: {error}"), _remedy(error)) from None
    if info["OSType"] != os:
        raise PrerequisiteError(
            f"The Docker engine runs {info['OSType'].title()} containers, and this toolchain needs "
            f"{os.title()} containers.",
            f"In Docker Desktop on Windows, choose 'Switch to {os.title()} containers'. "
            f"Otherwise use a {os.title()} machine.",
        )
    api.timeout = _PATIENCE_SECONDS
    return Engine(api, info)


def _remedy(error: Exception) -> str:
    if "denied" in str(error):
        return "Join the `docker` group (`docker-users` on Windows), and log in again."
    return "Install and start Docker, or set DOCKER_HOST. `build --executor host` needs no engine."


@contextmanager
def engine_faults(doing: str) -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise OperationError(
            f"Docker could not {doing}: {error.explanation or error}", "Fix that, and run again."
        ) from None
    except StoreError as error:
        raise _helper_fault(error) from None
    except _LOST as error:
        if isinstance(error.__cause__, StoreError):
            raise _helper_fault(error.__cause__) from None
        raise PrerequisiteError(
            redact(f"Lost the Docker engine while trying to {doing}: {error}"),
            "Check that it is running and has disk space, and run again.",
        ) from None


def _helper_fault(error: Exception) -> PrerequisiteError:
    return PrerequisiteError(
        f"Docker's credential helper failed: {error}",
        "Install it, or remove `credsStore` and `credHelpers` from Docker's config.json.",
    )


def interruptible(stream: Iterable[T]) -> Iterator[T]:
    """Read in a thread, since Ctrl-C does not end a wait on a Windows named pipe."""
    items: queue.Queue[list[T] | Exception] = queue.Queue(256)

    def pump() -> None:
        try:
            for item in stream:
                items.put([item])
            items.put([])
        except Exception as error:
            items.put(error)

    threading.Thread(target=pump, daemon=True).start()
    while True:
        try:
            found = items.get(timeout=0.2)
        except queue.Empty:
            continue
        if isinstance(found, Exception):
            raise found
        if not found:
            return
        yield found[0]


def follow(events: Iterable[Mapping[str, Any]]) -> str | None:
    """Show a build, pull or push, and return its error, which comes in the stream, under HTTP 200."""
    ticker = console.Ticker()
    for event in interruptible(events):
        if error := event.get("errorDetail", {}).get("message") or event.get("error"):
            return str(error).strip()
        for line in event.get("stream", "").splitlines():
            if line.strip() and not line.lstrip().startswith(
                ("--->", "Removing intermediate", "Successfully")
            ):
                logger.info(f"  {line[:200] if line.startswith('Step ') else line}")
        if status := event.get("status"):
            ticker.show(f"{status} {event.get('id', '')} {event.get('progress', '')}")
    return None
