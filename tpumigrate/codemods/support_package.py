"""The rule under which the engine writes and renews `tpu_support`."""

from tpumigrate.codemods.rule import Rule

SUPPORT_PACKAGE = Rule(
    "support-package",
    "file",
    "Write the `tpu_support` modules that the result imports.",
    "Only the modules in use are written, where the importing file finds them. They are yours "
    "from then on: one that exists is not overwritten, and none depends on tpumigrate.",
)
