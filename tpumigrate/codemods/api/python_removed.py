"""Modules and functions that the standard library has removed."""

import ast
from functools import cache

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import integer
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.api.library_uses import (
    Use,
    Wanted,
    call_of,
    exposed_uses,
    is_exposed,
    redirect,
    rename_attribute,
    root_of,
)
from tpumigrate.codemods.api.removed_aliases import ALIASES
from tpumigrate.codemods.rule import Rule
from tpumigrate.config.settings import Target
from tpumigrate.editing.editor import Editor
from tpumigrate.names.removals import removed

RULE = Rule(
    "python-removed",
    "api",
    "Replace or report what the standard library has removed since Python 3.7.",
    "The estimator target runs on Python 3.11 at most, and the keras target on up to 3.14. A name "
    "with one sure successor gets it; any other is reported, with the release that removed it. "
    "`time.clock` becomes `process_time`, which is what it measured on Linux. "
    "`inspect.getargspec` becomes `getfullargspec` where every use of its result can be seen. "
    "`open` loses the `U` of its mode. Code that checks for the name, or for a version, is left "
    "alone.",
    before="import time\nimport tensorflow as tf\n\nbegan = time.clock()\n",
    after="import time\nimport tensorflow as tf\n\nbegan = time.process_time()\n",
    errors=(
        "module 'time' has no attribute 'clock'",
        "module 'inspect' has no attribute 'getargspec'",
        "No module named 'imp'",
        "No module named 'distutils'",
        "invalid mode: 'rU'",
    ),
    only_respells=True,
)

SUCCESSORS = {
    "base64.decodestring": "base64:decodebytes",
    "base64.encodestring": "base64:encodebytes",
    "cgi.parse_qs": "urllib.parse:parse_qs",
    "cgi.parse_qsl": "urllib.parse:parse_qsl",
    "configparser.SafeConfigParser": "configparser:ConfigParser",
    "imp.new_module": "types:ModuleType",
    "imp.reload": "importlib:reload",
    "pipes.quote": "shlex:quote",
    "time.clock": "time:process_time",
    "wave.openfp": "wave:open",
}
ADVICE = {
    "asyncio.coroutine": "Use `async def`.",
    "audioop": "It is in the audioop-lts package.",
    "cgi": "It is in the legacy-cgi package.",
    "cgi.escape": "Use `html.escape`, with `quote=False` unless quotes were escaped.",
    "distutils": "Install setuptools, which has a copy, or use `packaging.version` and `shutil`.",
    "dummy_threading": "Use `threading`.",
    "fractions.gcd": "Use `math.gcd`, whose result is never negative.",
    "imghdr": "Ask Pillow for the format: `Image.open(path).format`.",
    "imp": "Use `importlib`; `importlib.util.spec_from_file_location` loads a file.",
    "inspect.formatargspec": "Use `str(inspect.signature(function))`.",
    "inspect.getargspec": "Use `getfullargspec`, which has seven fields, `varkw` for `keywords`.",
    "pipes": "Use `subprocess`, and `shlex.quote`.",
    "platform.dist": "Use the distro package.",
    "platform.linux_distribution": "Use the distro package.",
    "ssl.wrap_socket": "Use `ssl.SSLContext.wrap_socket`.",
}
_KEPT_FIELDS = ("args", "varargs", "defaults")


@cache
def _wanted(target: Target) -> Wanted:
    """What is gone, and the members of removed modules that have a successor."""
    gone = removed("python", target)
    members = (name for name in SUCCESSORS if name.partition(".")[0] in gone)
    return Wanted({*gone, *members} - ALIASES)


@RULE.on(ast.Module)
def replace_removed_names(file: Editor, _root: ast.Module) -> None:
    wanted = _wanted(file.target)
    uses = [use for use in exposed_uses(file, wanted) if not _is_optional(file, use)]
    replaced = {root_of(use.node) for use in uses if use.name in SUCCESSORS}
    for use in uses:
        releases = removed("python", file.target)
        gone = use.name if use.name in releases else wanted.first_within(use.name) or use.name
        problem = f"`{gone}` is not in {releases[gone]}."
        if to := SUCCESSORS.get(use.name):
            if file.fix(RULE, use.node, f"{problem} `{to.replace(':', '.')}` takes its place."):
                redirect(file, use, to)
        elif use.name == "inspect.getargspec" and _use_full_argspec(file, use, problem):
            continue
        elif not _import_goes(file.module, use, replaced):
            advice = ADVICE.get(gone, "That release's notes say what took its place.")
            file.manual(RULE, use.node, f"{problem} {advice}")


def _is_optional(file: Editor, use: Use) -> bool:
    """Whether this is a member of a removed module that the file only tries to import."""
    module, root = file.module, root_of(use.node)
    if (
        not isinstance(root, ast.Name)
        or use.name.partition(".")[0] not in _wanted(file.target).names
    ):
        return False
    statements = (module.statement_of(binding.node) for binding in module.bindings(root))
    return any(isinstance(module.parents[statement], ast.Try) for statement in statements)


def _import_goes(module: Module, use: Use, replaced: set[ast.AST]) -> bool:
    """Whether this imports a module only for members that are replaced."""
    names = module.uses(module.binding_of(use.node)) if isinstance(use.node, ast.alias) else []
    return bool(names) and replaced.issuperset(names)


def _use_full_argspec(file: Editor, use: Use, problem: str) -> bool:
    """Whether the wider result of `getfullargspec` can be made to fit all that reads it."""
    module = file.module
    functions: list[ast.AST] = [use.node]
    if isinstance(use.node, ast.alias):
        functions = [*module.uses(module.binding_of(use.node))]
    calls = [call_of(file, function) for function in functions]
    results = [result for call in calls for result in _holders(module, call)]
    readers = [result and module.parents[result] for result in results]
    if not readers or not all(map(_fits, readers)):
        return False
    if file.fix(RULE, use.node, f"{problem} `getfullargspec` starts with the same four fields."):
        redirect(file, use, "inspect:getfullargspec")
        for reader in dict.fromkeys(readers):
            if isinstance(reader, ast.Attribute) and reader.attr == "keywords":
                rename_attribute(file, reader, "varkw")
            elif isinstance(reader, ast.Assign):
                end = file.splice.span(reader.value)[1]
                file.splice.put(end, end, "[:4]")
    return True


def _holders(module: Module, call: ast.Call | None) -> list[ast.expr | None]:
    """The call, or the uses of the local variable that takes its result. None for the unknown."""
    match call and module.parents[call]:
        case ast.Assign(targets=[ast.Name() as variable]):
            binding = module.binding_of(variable)
            uses = module.uses(binding)
            is_local = isinstance(binding.scope, ast.FunctionDef)
            is_alone = all(module.bindings(name) == [binding] for name in uses)
            return [*uses] if is_local and is_alone else [None]
    return [call]


def _fits(reader: ast.AST | None) -> bool:
    match reader:
        case ast.Attribute(attr=field):
            return field in (*_KEPT_FIELDS, "keywords")
        case ast.Subscript(slice=index):
            return integer(index) in range(4)
        case ast.Assign(targets=[ast.Tuple(elts=names) | ast.List(elts=names)]):
            return len(names) == 4 and not any(isinstance(name, ast.Starred) for name in names)
    return False


@RULE.on_call("io.open", "codecs.open")
def drop_universal_newlines(file: Editor, call: ast.Call) -> None:
    mode = argument(call, 1, "mode")
    if isinstance(mode, ast.Constant) and isinstance(old := mode.value, str) and "U" in old:
        if set(old) <= set("Urbt") and is_exposed(file, call):
            if file.fix(RULE, mode, "Python 3.11 has no mode `U`, which did nothing in Python 3."):
                file.replace(mode, file.source(mode).replace("U", "" if "r" in old else "r"))


@RULE.on(ast.Module)
def check_builtin_open(file: Editor, _root: ast.Module) -> None:
    for name in file.module.loads.get("open", ()):
        if (call := call_of(file, name)) and not file.module.bindings(name):
            drop_universal_newlines(file, call)
