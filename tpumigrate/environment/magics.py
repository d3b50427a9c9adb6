"""Moves a notebook's `%tensorflow_version` and `pip install` lines to the target's TensorFlow."""

import re
from collections.abc import Sequence

from tpumigrate.environment.dependency import Dependency, parse_requirement
from tpumigrate.environment.lifting import lifted, needs_of
from tpumigrate.environment.manifests import read_manifest
from tpumigrate.environment.targets import Platform
from tpumigrate.environment.upgrade import Message, quoted

_COLAB_VERSION = re.compile(r"^%tensorflow_version\s+1[\w.]*")
_PIP_INSTALL = re.compile(r"\bpip[\d.]*\s(.*\s)?install\b")
_SHELL_WORD = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|()"'])+""")
_TENSORFLOW_CODE = re.compile(r"import tensorflow|tf\.contrib")


def upgrade_magic(
    magic: str, line: int, platform: Platform, packages: Sequence[str]
) -> tuple[str, list[Message]]:
    """Return the new text of an IPython magic or shell escape that starts at `line`."""
    installed: list[str] = []
    written = {word.strip("\"'") for word in _SHELL_WORD.findall(magic)}

    def arguments(replacement: object, *additions: object) -> str:
        added = [each for each in map(str, additions) if each not in written]
        written.update(added)
        installed.append(" ".join(f'"{each}"' for each in (replacement, *added)))
        return installed[-1]

    def upgrade_word(word: re.Match[str]) -> str:
        old = parse_requirement(re.sub("[\"']", "", word[0]), line)
        if old is None or old.is_url or ";" in word[0]:
            return word[0]
        if _is_tensorflow_1(old):
            return arguments(platform.replacement(old), *packages)
        needs = needs_of([old], platform)
        new = old if old.is_tensorflow else lifted(old, platform, needs)
        if new is old:
            return word[0]
        return arguments(new, *(lifted(n.dependency, platform, needs) for n in needs.values()))

    messages = []
    new = _COLAB_VERSION.sub(
        lambda _: f"%pip install {arguments(platform.tensorflow, *packages)}", magic
    )
    if _PIP_INSTALL.search(magic):
        new = _SHELL_WORD.sub(upgrade_word, new)
        if any(map(_is_tensorflow_1, read_manifest(new))):
            wanted = quoted([platform.tensorflow, *packages])
            messages.append(Message(line, "manual", f"Install {wanted} here."))
    if installed:
        messages.append(Message(line, "fixed", f"This now installs {' '.join(installed)}."))
    elif magic.lstrip().startswith("%%") and _TENSORFLOW_CODE.search(magic):
        advice = "This cell holds TensorFlow code as text. Save it as a file, and migrate that."
        messages.append(Message(line, "manual", advice))
    return new, messages


def _is_tensorflow_1(dependency: Dependency) -> bool:
    return dependency.is_tensorflow and dependency.written_for == "tf1"
