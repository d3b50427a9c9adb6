"""A quick guess at the placement, right for most files: that no function runs on a TPU."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tpumigrate.analysis.placement.result import Placement
from tpumigrate.analysis.placement.summary import Failure, Summary
from tpumigrate.analysis.project import Project

Summaries = Mapping[Path, Summary | Failure | None]


def guess_placement(project: Project, summaries: Summaries) -> dict[Path, Placement]:
    """In the form of `find_placement`'s result."""
    code = {path: each for path, each in summaries.items() if isinstance(each, Summary)}
    starting = [path for path, summary in code.items() if summary.may_start_tpu_work]
    nearby = project.programs_with(starting) & code.keys()
    return dict.fromkeys(nearby, Placement(in_tpu_program=True))


def worth_a_guess(paths: Iterable[Path], summaries: Summaries) -> list[Path]:
    """Those that start no work on a TPU. The ones with few functions, the safest, come first."""
    functions = {}
    for path in paths:
        if not isinstance(summary := summaries.get(path), Summary):
            functions[path] = 0
        elif not summary.may_start_tpu_work:
            functions[path] = len(summary.split.functions)
    return sorted(functions, key=functions.__getitem__)
