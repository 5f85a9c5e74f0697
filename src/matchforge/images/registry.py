"""The team's registry. The engine logs in with what `docker login` saved."""

import logging
import re

from docker.errors import APIError

from matchforge import console
from matchforge.errors import MatchforgeError, OperationError, PrerequisiteError, UsageError
from matchforge.images.dockerfile import REPOSITORY, DockerImage
from matchforge.images.engine import Engine, engine_faults, follow
from matchforge.spec.settings import Images

logger = logging.getLogger(__name__)

_ALWAYS_PUBLIC = ("public.ecr.aws",)
_ABSENT = re.compile(r"not found|manifest unknown|name unknown|repository does not exist", re.IGNORECASE)
_REFUSED = re.compile(r"unauthorized|denied|no basic auth|authentication required", re.IGNORECASE)


def remote_name(image: DockerImage, settings: Images) -> str:
    registry = settings.registry.rstrip("/")
    host = registry.split("/")[0]
    # Docker takes a name with no host for one on Docker Hub.
    if not re.fullmatch(REPOSITORY, registry) or not (host == "localhost" or "." in host or ":" in host):
        raise UsageError(
            f"`images.registry` is {settings.registry!r}, which does not name a registry.",
            "In matchforge.yaml, write it as HOST[:PORT][/PATH], in lower case and with no https://.",
        )
    return f"{registry}/{image.contents.name}:{image.version}"


def ensure_pushable(image: DockerImage, settings: Images) -> None:
    """An image with Build Tools may not be published, and NVIDIA's software is treated alike."""
    host = remote_name(image, settings).split("/")[0].split(":")[0]
    terms = dict.fromkeys(c.spec.license.name for c in image.contents.components if c.spec.license)
    if terms and (host in _ALWAYS_PUBLIC or not settings.registry_is_private):
        raise UsageError(
            f"This image may not be published: it holds software under {'; '.join(terms)}.",
            "Name a registry that only your team can read, and set `images.registry_is_private: true`.",
        )


def push(engine: Engine, image: DockerImage, settings: Images) -> str:
    ensure_pushable(image, settings)
    remote = remote_name(image, settings)
    repository, version = remote.rsplit(":", 1)
    with console.step("push"), engine_faults(f"push {remote}"):
        engine.api.tag(image.tag, repository, version)
        if error := follow(engine.api.push(repository, version, stream=True, decode=True)):
            raise _transfer_fault(f"Cannot push {remote}: {error}", remote)
    return remote


def pull(engine: Engine, reference: str) -> str | None:
    """The engine's complaint, if it failed."""
    with console.step("pull"), engine_faults(f"pull {reference}"):
        try:
            return follow(engine.api.pull(reference, stream=True, decode=True))
        except APIError as error:
            return str(error.explanation or error)


def pull_if_there(engine: Engine, image: DockerImage, settings: Images) -> bool:
    """A registry that does not answer costs a warning only: the same image can be built here."""
    remote = remote_name(image, settings)
    if error := pull(engine, remote):
        if not _ABSENT.search(error):
            logger.warning(f"cannot pull {remote}: {error}")
        return False
    with engine_faults(f"tag {remote}"):
        engine.api.tag(remote, *image.tag.split(":"))
    return True


def _transfer_fault(cause: str, remote: str) -> MatchforgeError:
    if _REFUSED.search(cause):
        return PrerequisiteError(cause, f"Run `docker login {remote.split('/')[0]}`, and push again.")
    return OperationError(cause, "Check `images.registry` and the network, and push again.")
