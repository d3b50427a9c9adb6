"""Records the conversion of a Python 2 file, and decides whether it is kept."""

from tpumigrate.analysis.project import Project
from tpumigrate.codemods.file_rules import PYTHON_2
from tpumigrate.config.settings import Settings
from tpumigrate.editing.suppression import Suppressions
from tpumigrate.engine.draft import Draft
from tpumigrate.engine.migration import Outcome
from tpumigrate.files.change import Edit
from tpumigrate.files.document import Unreadable
from tpumigrate.files.lines import changed_blocks

_CAVEAT = (
    "Check each `/` between integers, and each `str` that holds bytes: division and text differ "
    "in Python 3."
)


def record_conversion(draft: Draft, converted: str, line: int) -> None:
    fixed = PYTHON_2.finding("fixed", "Python 2 syntax was converted to Python 3.", line)
    edits = [Edit(i + 1, j + 1, fixed) for i, j in changed_blocks(draft.text, converted)]
    draft.advance(converted, [fixed, PYTHON_2.finding("note", _CAVEAT, line)], edits)


def refuse_conversion(draft: Draft, project: Project, settings: Settings) -> Outcome | None:
    """What to report in place of a migration, if this is Python 2 and must stay so."""
    source = draft.source
    if not source.python2_line:
        return None
    if not Suppressions(draft.text).allow(PYTHON_2, settings):
        raise Unreadable("it is Python 2, and python2-syntax is off", source.python2_line)
    if source.path in project.tensorflow_programs:
        return None
    message = "This is Python 2, but in no TensorFlow program, so it is left as it is."
    return Outcome(
        findings=[source.place(PYTHON_2.finding("manual", message, source.python2_line))]
    )
