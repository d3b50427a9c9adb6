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
_SHELL_COMMAND = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|\\\r?\n|[^\n;&|])+""")
_TENSORFLOW_CODE = re.compile(r"import tensorflow|tf\.contrib")


def upgrade_magic(
    magic: str, line: int, platform: Platform, packages: Sequence[str]
) -> tuple[str, list[Message]]:
    """Return the new text of an IPython magic or shell escape that starts at `line`."""
    installed: list[str] = []

    def arguments(written: set[str], replacement: object, *additions: object) -> str:
        added = [each for each in map(str, additions) if each not in written]
        written.update(added)
        installed.append(" ".join(f'"{each}"' for each in (replacement, *added)))
        return installed[-1]

    def upgrade_command(command: re.Match[str]) -> str:
        """What another command names does not count: it may uninstall it, or never run."""
        words = _SHELL_WORD.findall(command[0].partition(" #")[0])
        written = {word.strip("\"'") for word in words}
        return _SHELL_WORD.sub(lambda word: upgrade_word(word, written), command[0])

    def upgrade_word(word: re.Match[str], written: set[str]) -> str:
        old = parse_requirement(re.sub("[\"']", "", word[0]), line)
        if old is None or old.is_url or ";" in word[0]:
            return word[0]
        if _is_tensorflow_1(old):
            return arguments(written, platform.replacement(old), *packages)
        needs = needs_of([old], platform)
        new = old if old.is_tensorflow else lifted(old, platform, needs)
        if new is old:
            return word[0]
        needed = (lifted(need.dependency, platform, needs) for need in needs.values())
        return arguments(written, new, *needed)

    messages = []
    new = _COLAB_VERSION.sub(
        lambda _: f"%pip install {arguments(set(), platform.tensorflow, *packages)}", magic
    )
    if _PIP_INSTALL.search(magic):
        new = _SHELL_COMMAND.sub(upgrade_command, new)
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
