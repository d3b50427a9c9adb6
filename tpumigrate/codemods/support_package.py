"""The rule under which the engine writes and renews `tpu_support`."""

from tpumigrate.codemods.rule import Rule

SUPPORT_PACKAGE = Rule(
    "support-package",
    "file",
    "Write and renew the `tpu_support` modules that the project imports.",
    "A project gets one copy, with only the modules in use. A folder that cannot import that copy "
    "gets a forwarder to it. A later run renews the files that you have not edited, and reports "
    "the others. None of them depends on tpumigrate.",
)
