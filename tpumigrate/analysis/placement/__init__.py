"""Where each function runs: on the TPU, in the input pipeline that feeds it, or on the host.

Each file is boiled down to an outline (`outline.py`). From the calls that hand work to a TPU
(`entries.py`), values (`flow.py`) and calls (`reach.py`) are followed through the outlines.
"""

from tpumigrate.analysis.placement.entries import find_placement
from tpumigrate.analysis.placement.outline import outline
from tpumigrate.analysis.project_analysis import ProjectAnalysis

PLACEMENT = ProjectAnalysis("placement", outline, find_placement)
