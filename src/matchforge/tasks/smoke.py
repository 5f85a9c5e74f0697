"""The `smoke` command: run an artifact's smoke test."""

from matchforge.errors import OperationError, PrerequisiteError
from matchforge.tasks._command import Reply, command, required


@command(
    help={
        "artifact": "The artifact directory that `build` printed, or a copy of it.",
        "interpreter": "The Python to test with. Default: the one that runs matchforge.",
        "require-gpu": "Exit with 4, not 0, if the test cannot run on this machine.",
        "installed": "Test the copy of the wheel that is installed for that Python, not a private one.",
        "offline": "Download nothing.",
        "executor": "Where the test runs: host, or wine for a Windows build on Linux.",
    }
)
def smoke(
    artifact: str = "",
    interpreter: str = "",
    require_gpu: bool = False,
    installed: bool = False,
    offline: bool = False,
    executor: str = "host",
) -> Reply:
    """Test an artifact's files on this machine, and add the record to its directory."""
    from matchforge import api
    from matchforge.smoke.record import summarize

    required(artifact, "artifact", "artifacts/DIRECTORY")
    record = api.smoke(
        artifact, interpreter=interpreter, installed=installed, offline=offline, executor=executor
    )
    exit_code = 0
    if record.state == "failed":
        exit_code = OperationError.exit_code
    elif record.state == "pending" and require_gpu:
        exit_code = PrerequisiteError.exit_code
    data = {"smoke": record.state, "record": record.model_dump(mode="json")}
    return Reply(data, summarize(record), exit_code)
