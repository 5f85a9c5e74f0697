from matchforge.tasks._command import Reply, command


@command(
    help={
        "file": "A wheel, a zip or tar archive, a directory, or one library.",
        "artifact": "An artifact directory, to hold against its manifest.",
    }
)
def audit(file: str = "", artifact: str = "") -> Reply:
    """Say what a binary needs and holds: libraries, CUDA versions, GPU architectures."""
    from matchforge import api

    summary = api.audit(file, artifact=artifact)
    return Reply(summary.data(), summary.text(), 1 if summary.report.problems else 0)
