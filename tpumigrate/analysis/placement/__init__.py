"""Where each function runs: on the TPU, in the input pipeline that feeds it, or on the host.

Each file is boiled down to a `summary`. From the calls that hand work to a TPU (`entry_points`),
values (`flow`) and calls (`call_graph`) are followed through the summaries. Rules read the
`result` through `queries`.
"""

from pathlib import Path
from typing import Any

from tpumigrate.analysis.placement.result import Placement
from tpumigrate.analysis.placement.summary import summarize
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.project_analysis import ProjectAnalysis
from tpumigrate.analysis.versions import Versions


def _conclude(project: Project, versions: Versions, code: dict[Path, Any]) -> dict[Path, Placement]:
    # Imported while the workers edit. They need none of it, and it is slow to load.
    from tpumigrate.analysis.placement.entry_points import find_placement

    return find_placement(project, versions, code)


PLACEMENT = ProjectAnalysis("placement", summarize, _conclude)
