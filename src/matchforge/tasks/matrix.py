import json
import logging

from matchforge.tasks._command import Reply, command, required

logger = logging.getLogger(__name__)


@command(
    help={
        "pipeline": "The pipeline's name.",
        "store": "Leave out what this store has. Default: the pipeline's.",
    }
)
def matrix(pipeline: str = "", store: str = "") -> Reply:
    """List the cells of a pipeline that are not published yet, as jobs for GitHub Actions."""
    from matchforge.build.resolver import Resolver
    from matchforge.release import github
    from matchforge.release.matrix import plan_pipeline

    entries, own_store = plan_pipeline(
        required(pipeline, "pipeline", "release"), Resolver(), resolve_msvc=False
    )
    jobs, table = github.matrix(entries, store or own_store)
    github.summarize(table)
    logger.info(table)
    # GitHub would take any other key for an axis.
    data = {"include": jobs}
    return Reply(data, json.dumps(data))
