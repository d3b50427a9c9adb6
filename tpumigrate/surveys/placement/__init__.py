"""Where each function runs: on the TPU, in the input pipeline that feeds it, or on the host.

Each file is boiled down to an outline (`outline.py`). From the calls that hand work to a TPU
(`entries.py`), values (`flow.py`) and calls (`reach.py`) are followed through the outlines.
"""

from tpumigrate.surveys import Survey
from tpumigrate.surveys.placement.entries import find_placement
from tpumigrate.surveys.placement.outline import outline

SURVEY = Survey("placement", outline, find_placement)
