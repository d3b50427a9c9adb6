"""Finds the old TensorFlow and TPU runtime in Dockerfiles, scripts, job files and READMEs."""

import re
from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet

from tpumigrate.environment.dependency import required
from tpumigrate.environment.file_names import LOCK_FILES, PROSE
from tpumigrate.environment.manifests import read_manifest
from tpumigrate.environment.releases import TESTED_RELEASE, TPU_IMAGE
from tpumigrate.environment.targets import Platform
from tpumigrate.environment.upgrade import Message
from tpumigrate.environment.versions import overlap

_MENTION = re.compile(r"tensorflow|tpu|tf[-_]|runtime.?version")
_VERSION = r"[\"']?[rv]?(?P<version>[12][.-]\d+)"
_IMAGE = re.compile(
    rf"(tensorflow/(tensorflow|tpu-models|tpu-util):|/tf2?-[cg]pu\.|(?i:family)\W+tf2?-){_VERSION}"
)
_NVIDIA_IMAGE = re.compile(r"nvidia/tensorflow:(1[789]\.\d\d-|\d\d\.\d\d-tf1)")
_RUNTIME = re.compile(
    r"(--tf[-_]version[= ]+|--runtime-version[= ]+|runtimeVersion: *|tpuTfVersion: *|tpu-vm-tf-"
    rf"|tf-version\.cloud-tpus\.google\.com: *){_VERSION}"
)
_TPU_NODE = re.compile(
    r"\bctpu +up\b|compute +tpus +(create|execution-groups +create)\b|COLAB_TPU_ADDR"
)
_RETIRED_PACKAGE = re.compile(r"\bpip[\d.]* +install\b.*[ \"']tensorflow[-_]gpu(?![\w.-])")
_IN_PROSE = re.compile(r"(?i)\btensorflow[ `*]+(version |v)?1\.\d")
_LOCKED = re.compile(
    r'(?:name = )?"(?P<name>tensorflow(?:-[cg]pu)?)"(?:: \{[^{}]*?"version": "==|\s+version = ")'
    r"(?P<version>\d+\.\d+)"
)
_LINE_END = re.compile(r"\r\n|\r|\n")


def check_setup_script(
    path: Path, text: str, platform: Platform, is_above_the_code: bool
) -> Iterator[Message]:
    """Elsewhere in the project, TensorFlow 2 of any release may be for other code."""

    def is_old(version: str) -> bool:
        pin = required(f"{platform.tensorflow.name}=={version.replace('-', '.')}.*")
        return version.startswith("1") or (is_above_the_code and not platform.suits(pin))

    def installs_old(line: str) -> bool:
        pins = (pin for pin in read_manifest(line.replace("`", " ")) if pin.is_tensorflow)
        return bool(_RETIRED_PACKAGE.search(line)) or any(
            not overlap(pin.versions, SpecifierSet(">=2"))
            or (is_above_the_code and not platform.suits(pin))
            for pin in pins
        )

    if path.name in LOCK_FILES:
        for match in _LOCKED.finditer(text):
            if is_old(match["version"]):
                number = len(_LINE_END.findall(text, 0, match.start())) + 1
                yield Message(number, "manual", "This locks the old TensorFlow. Lock it again.")
        return
    is_prose, said = bool(PROSE.fullmatch(path.name)), set()
    for number, line in enumerate(_LINE_END.split(text), 1):
        if not _MENTION.search(line.lower()) or (not is_prose and line.lstrip().startswith("#")):
            continue
        image, runtime = _IMAGE.search(line), _RUNTIME.search(line)
        if _TPU_NODE.search(line) or (runtime and is_old(runtime["version"])):
            advice = f"This is for a retired TPU runtime. {_tpu_advice(platform)}"
        elif _NVIDIA_IMAGE.search(line) or (image and is_old(image["version"])):
            image_name = f"tensorflow/tensorflow:{TESTED_RELEASE[platform.target]}"
            advice = f"This image has the old TensorFlow. Use one such as {image_name}."
        elif (is_prose and _IN_PROSE.search(line)) or installs_old(line):
            advice = f"This names the old TensorFlow. The code now needs `{platform.tensorflow}`."
        else:
            continue
        if not (is_prose and advice in said):
            said.add(advice)
            yield Message(number, "note" if is_prose else "manual", advice)


def _tpu_advice(platform: Platform) -> str:
    create = "Create a TPU VM with `gcloud compute tpus tpu-vm create`"
    if platform.target == "estimator":
        return f"{create} and `--version={TPU_IMAGE}`, and run the program on it."
    return f"{create}, and install there what `--hardware tpu` prints."
