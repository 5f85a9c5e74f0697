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
    from matchforge.build.choose import Chooser
    from matchforge.release import github
    from matchforge.release.cells import plan_pipeline

    cells, own_store = plan_pipeline(required(pipeline, "pipeline", "release"), Chooser(), resolve_msvc=False)
    jobs, table = github.matrix(cells, store or own_store)
    github.summarize(table)
    logger.info(table)
    # GitHub would take any other key for an axis.
    data = {"include": jobs}
    return Reply(data, json.dumps(data))
