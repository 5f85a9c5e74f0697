"""The `new` and `schema` commands: write starter files and editor schemas."""

from matchforge.tasks._command import Reply, command, required


@command(help={"target": "The name of the new target."})
def new(target: str = "") -> Reply:
    """Write the starter files of a new target into ./pipelines."""
    from matchforge.spec.scaffold import new_target

    required(target, "target", "my-library")
    files = [str(path) for path in new_target(target)]
    return Reply({"files": files}, "\n".join([*files, f"Next: matchforge build --target {target}"]))


@command(help={})
def schema() -> Reply:
    """Write JSON schemas for your editor into ./pipelines/schemas."""
    from matchforge.spec.scaffold import write_schemas

    files = [str(path) for path in write_schemas()]
    return Reply({"files": files}, "\n".join(files))
