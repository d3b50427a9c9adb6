"""Moves a notebook's `%tensorflow_version` and `pip install` lines to the target's TensorFlow."""

import re
from collections.abc import Sequence

from tpumigrate.config.settings import Target
from tpumigrate.environment.dependency import Dependency, parse_requirement
from tpumigrate.environment.manifests import read_manifest
from tpumigrate.environment.targets import tensorflow_for
from tpumigrate.environment.upgrade import Message, new_requirement, quoted

_COLAB_VERSION = re.compile(r"^%tensorflow_version\s+1[\w.]*")
_PIP_INSTALL = re.compile(r"\bpip[\d.]*\s(.*\s)?install\b")
_SHELL_WORD = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|()"'])+""")
_TENSORFLOW_CODE = re.compile(r"import tensorflow|tf\.contrib")


def upgrade_magic(
    magic: str, line: int, target: Target, packages: Sequence[str]
) -> tuple[str, list[Message]]:
    """Return the new text of an IPython magic or shell escape that starts at `line`."""
    installed: list[str] = []

    def arguments(tensorflow: str) -> str:
        installed.append(" ".join(f'"{package}"' for package in [tensorflow, *packages]))
        return installed[-1]

    def upgrade_word(word: re.Match[str]) -> str:
        old = parse_requirement(re.sub("[\"']", "", word[0]), line)
        if old and _is_tensorflow_1(old) and not old.is_url and ";" not in word[0]:
            return arguments(new_requirement(old, target))
        return word[0]

    messages = []
    new = _COLAB_VERSION.sub(lambda _: f"%pip install {arguments(tensorflow_for(target))}", magic)
    if _PIP_INSTALL.search(magic):
        new = _SHELL_WORD.sub(upgrade_word, new)
        if any(map(_is_tensorflow_1, read_manifest(new))):
            wanted = quoted([tensorflow_for(target), *packages])
            messages.append(Message(line, "manual", f"Install {wanted} here."))
    if installed:
        messages.append(Message(line, "fixed", f"This now installs {installed[0]}."))
    elif magic.lstrip().startswith("%%") and _TENSORFLOW_CODE.search(magic):
        advice = "This cell holds TensorFlow code as text. Save it as a file, and migrate that."
        messages.append(Message(line, "manual", advice))
    return new, messages


def _is_tensorflow_1(dependency: Dependency) -> bool:
    return dependency.is_tensorflow and dependency.written_for == "tf1"
