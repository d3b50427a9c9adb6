"""Dissolves aliases such as `flags = tf.flags`, so that absl's module can have the name."""

from tpumigrate.codemods.native.names import drop_alias
from tpumigrate.codemods.native.native_file import NativeFile
from tpumigrate.codemods.native.rules import FLAGS, LOGGING
from tpumigrate.codemods.native.traits import is_absl_alias
from tpumigrate.codemods.native.uses import path_of


def dissolve_aliases(native: NativeFile) -> None:
    """What absl did not take is spelled out."""
    module, file = native.module, native.editor
    bindings = (each for name in sorted(module.import_roots) for each in module.all_bindings(name))
    aliases = [binding for binding in bindings if is_absl_alias(file, binding)]
    values = {binding.value for binding in aliases}
    for binding in aliases:
        path = path_of(module.target_of(binding) or "")
        rule = LOGGING if path == "logging" else FLAGS
        file.fix(rule, binding.node, f"The alias of `tf.{path}` is no longer needed.")
        for use in native.uses:
            if use.alias is binding and use.root not in native.done and use.node not in values:
                native.respell(use, use.root, f"{native.tf(use)}.compat.v1.{path}")
                native.done.add(use.root)
        drop_alias(native, binding)
