from typing import Any

from matchforge.tasks._command import Reply, command
from matchforge.tasks._selection import (
    LICENSE_HELP,
    PIPELINE_HELP,
    RUN_HELP,
    SELECTION_HELP,
    count,
    msvc_from,
    request_from,
)


@command(
    help={
        **SELECTION_HELP,
        **PIPELINE_HELP,
        **RUN_HELP,
        **LICENSE_HELP,
        "from_env": "The one cell whose entry from `matrix` is in this environment variable, as JSON.",
        "store": "Download what this store has, and share the compiler cache there. Default: the pipeline's.",
        "bundle": "Take inputs from this file, which `fetch --bundle` wrote.",
        "executor": "Where the compile runs: host, docker, or wine for a Windows toolchain on Linux.",
        "out": "The folder for artifact folders.",
        "require_gpu": "Fail if the smoke test stays pending.",
        "dry_run": "Print the plan, and download and run nothing.",
    },
    iterable=["feature"],
)
def build(
    target: str = "",
    toolchain: str = "",
    python: str = "",
    arch: str = "",
    source: str = "",
    feature: list[str] | None = None,
    tensorrt: str = "",
    build_number: str = "",
    pipeline: str = "",
    from_env: str = "",
    store: str = "",
    bundle: str = "",
    executor: str = "host",
    out: str = "artifacts",
    jobs: str = "",
    offline: bool = False,
    accept_licenses: bool = False,
    require_gpu: bool = False,
    dry_run: bool = False,
    msvc: str = "",
) -> Reply:
    """Compile, package, audit and smoke-test a target."""
    msvc = msvc_from(msvc)
    flags = dict(locals())
    from matchforge.build.memo import Memo

    memo = Memo(flags)
    if known := memo.recall():
        return _reply(known | {"downloaded": False})

    from matchforge.build.choose import Chooser
    from matchforge.build.request import Options
    from matchforge.release import github, report, run
    from matchforge.release.select import select

    request = request_from(flags, needs_target=not (pipeline or from_env))
    cells, own_store = select(
        request, pipeline, from_env, Chooser(bundle=bundle, offline=offline, executor=executor)
    )
    if dry_run:
        return Reply(*report.dry_run(cells, listed=bool(pipeline)))
    jobs_at_once = count(jobs, "jobs") or 0
    options = Options(out, executor, jobs_at_once, offline, accept_licenses, require_gpu, bundle=bundle)
    runner = run.Runner(options, store or own_store)
    results = runner.run_all(cells) if pipeline else [runner.run_one(cells[0])]
    github.summarize(table := report.results_table(results))
    if pipeline:
        return Reply(report.results_json(results), table, run.exit_code(results))
    done = report.build_json(results[0])
    plan = cells[0].plan
    if not from_env and plan and not plan.recipe.depends_on_machine:
        memo.keep(done)
    return _reply(done)


def _reply(done: dict[str, Any]) -> Reply:
    lines = [done["dir"] + (" (downloaded)" if done["downloaded"] else " (up to date)" * done["cached"])]
    lines += [f"  {file['name']}  {file['size'] / 1e6:.1f} MB" for file in done["files"]]
    return Reply({"builds": [done]}, "\n".join([*lines, f"  smoke: {done['smoke']}"]))
