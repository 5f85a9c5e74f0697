"""Starts a smoke script, and reads what it found."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matchforge import process
from matchforge.diagnose.explain import describe_findings, explain_file
from matchforge.errors import OperationError
from matchforge.machine.interpreter import Interpreter
from matchforge.smoke.environment import passed_on, smoke_environment
from matchforge.smoke.record import Check
from matchforge.smoke.runtime import LIBRARY_PATH, packaged_libraries
from matchforge.spec.manifest import Manifest
from matchforge.spec.model import Model
from matchforge.toolchain.environment import Environment
from matchforge.wine.prefix import Prefix

TIMEOUT = 1800  # seconds; compiling PTX or a TensorRT engine takes minutes
_TAIL = 1 << 16  # of the script's output, in bytes
_LAUNCHER = Path(__file__).with_name("payload") / "launch.py"


@dataclass(frozen=True)
class SmokeJob:
    manifest: Manifest
    python: Interpreter
    work: Path
    script: Path
    sdk: Path | None
    sites: Sequence[Path]
    borrowed: Sequence[str] | None  # None: whatever the interpreter has
    modules: Sequence[str]  # the wheel's own
    prefix: Prefix | None = None  # where a Windows Python runs on Linux
    library_dirs: Sequence[Path] = ()  # under Wine, directories for PATH
    undeclared: Sequence[str] = ()  # modules that the script may import, and the wheel may not
    optional: Sequence[str] = ()  # modules of the wheel's extras


class ScriptResult(Model):
    """What payload/matchforge_smoke.py writes, and how the script ended."""

    checks: tuple[Check, ...] = ()
    used: tuple[str, ...] = ()  # wheel, sdk
    gpu: str | None = None  # empty: a program ran on one, whose name is not known
    libraries: tuple[str, ...] = ()
    finished: bool = False
    fault: str = ""


def run_script(job: SmokeJob) -> ScriptResult:
    settings, result = job.work / "job.json", job.work / "outcome.jsonl"
    spell = job.prefix.windows_path if job.prefix else str
    settings.write_text(json.dumps({**_settings(job), "outcome": result}, default=spell))
    # -I -S: no PYTHONPATH, no site-packages and no .pth files, except as the launcher lets them in.
    flags = ("-I", "-S", "-X", "utf8", "-X", "faulthandler")
    try:
        output = _capture(job, [spell(job.python.executable), *flags, spell(_LAUNCHER), spell(settings)])
    except OperationError as timeout:
        output = process.Output(1, b"", timeout.cause.encode())
    outcome = _read_outcome(result)
    if not outcome.fault and (output.code or not outcome.finished):
        return outcome.model_copy(update={"fault": _fault(output)})
    return outcome


def _read_outcome(path: Path) -> ScriptResult:
    """Each line is a check, or newer values of the other fields. A crash may have cut the last one."""
    checks: list[object] = []
    fields: dict[str, object] = {}
    for line in path.read_bytes().split(b"\n")[:-1] if path.is_file() else ():
        event = json.loads(line)
        if "check" in event:
            checks.append(event["check"])
        elif not ("fault" in event and "fault" in fields):  # The first fault is the cause.
            fields |= event
    return ScriptResult.model_validate({**fields, "checks": checks})


def _capture(job: SmokeJob, argv: list[str]) -> process.Output:
    if job.prefix:
        temp = dict.fromkeys(("TEMP", "TMP"), job.prefix.windows_path(job.work))
        path = tuple(map(job.prefix.windows_path, job.library_dirs))
        return job.prefix.capture(
            argv,
            job.script.parent,
            Environment(temp | passed_on(), path, ()),
            timeout=TIMEOUT,
            check=False,
            tail=_TAIL,
        )
    env = smoke_environment(job.python, job.work)
    return process.capture(argv, cwd=job.script.parent, env=env, timeout=TIMEOUT, check=False, tail=_TAIL)


def explained(text: str, work: Path) -> str:
    """`text`, then its likely causes."""
    (log := work / "smoke.log").write_text(text, encoding="utf-8", errors="replace")
    return f"{text}\n{describe_findings(findings)}" if (findings := explain_file(log, "utf-8")) else text


def _fault(output: process.Output) -> str:
    how = f"was ended by signal {-output.code}" if output.code < 0 else f"ended with code {output.code}"
    return f"The smoke script {how if output.code else 'left before its end'}:\n{output.complaint}"


def _settings(job: SmokeJob) -> dict[str, object]:
    directories = [job.sdk / "bin", job.sdk / "lib"] if job.sdk else []
    if job.manifest.toolchain.cuda:
        directories += [path.parent for path in packaged_libraries([*job.sites, *job.python.path])]
    directories = list(dict.fromkeys(directories))
    if job.prefix:
        # Python's directory holds Microsoft's C++ runtime, which a Windows machine has in System32.
        program_env = {"PATH": ";".join(map(job.prefix.windows_path, [*directories, job.python.base_prefix]))}
    else:
        inherited = filter(None, [smoke_environment(job.python, job.work).get(LIBRARY_PATH)])
        program_env = {LIBRARY_PATH: os.pathsep.join([*map(str, directories), *inherited])}
    return {
        "script": job.script,
        "sites": job.sites,
        "interpreter_path": job.python.path,
        "borrowed": job.borrowed,
        "modules": job.modules,
        "undeclared": job.undeclared,
        "optional": job.optional,
        "sdk": job.sdk,
        "program_env": program_env,
        "manifest": job.manifest.model_dump(mode="json", exclude={"inputs", "smoke"}),
    }
