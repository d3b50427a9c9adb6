"""Where each function runs: on the TPU, in the input pipeline that feeds it, or on the host.

Each file is boiled down to a `summary`. From the calls that hand work to a TPU (`entry_points`),
values (`flow`) and calls (`call_graph`) are followed through the summaries. Rules read the
`result` through `queries`.
"""

from tpumigrate.analysis.placement.entry_points import find_placement
from tpumigrate.analysis.placement.summary import summarize
from tpumigrate.analysis.project_analysis import ProjectAnalysis

PLACEMENT = ProjectAnalysis("placement", summarize, find_placement)
