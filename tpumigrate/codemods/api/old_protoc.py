"""`_pb2.py` files that build their descriptors one by one, which protobuf 4 refuses."""

import ast
from itertools import takewhile

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import called_name
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

_POOL = "from google.protobuf import descriptor_pool as _descriptor_pool"
_BUILDER = "from google.protobuf.internal import builder as _builder"
_BUILD = (
    "DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile({})\n\n"
    "_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())\n"
    "_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())"
)
_BUILD_SERVICES = "\n_builder.BuildServices(DESCRIPTOR, __name__, globals())"
_EXAMPLE = r"b'\n\x07a.proto'"

RULE = Rule(
    "old-protoc",
    "api",
    "Make `_pb2.py` files from protoc 3.18 or older load.",
    "Since release 4, protobuf refuses descriptors that are made by hand. pip chooses such a "
    "release on both targets, and TensorFlow 2.22 works with no older one. The file also holds its "
    "whole `.proto` in serialized form, so the messages are built from that, as a newer protoc "
    "would do. Imports and code that was added to the file stay. A file whose generated part is "
    "not recognized is reported.",
    before="import tensorflow as tf\nfrom google.protobuf import descriptor as _descriptor\n\n"
    f"DESCRIPTOR = _descriptor.FileDescriptor('a.proto', '', serialized_pb={_EXAMPLE})\n",
    after=f"import tensorflow as tf\n\n{_POOL}\n{_BUILDER}\n\n{_BUILD.format(_EXAMPLE)}\n",
    errors=("Descriptors cannot be created directly", "Descriptors cannot not be created directly"),
)

_DESCRIPTOR = "google.protobuf.descriptor."
_CLASS_MAKERS = ("google.protobuf.reflection.", "google.protobuf.service_reflection.")
_MAKERS = (_DESCRIPTOR, "google.protobuf.internal.enum_type_wrapper.", *_CLASS_MAKERS)


@RULE.on_call(f"{_DESCRIPTOR}FileDescriptor")
def build_from_serialized_file(file: Editor, call: ast.Call) -> None:
    module = file.module
    serialized, first = argument(call, None, "serialized_pb"), module.statement_of(call)
    if not serialized or module.path not in file.project.tensorflow_programs:
        return
    generated = _generated_statements(module, first, file.source(serialized))
    nodes = {node for statement in generated for node in ast.walk(statement)}
    problem = "protobuf 4 and later cannot load this output of an old protoc."
    if not generated or any(
        _makes(module, n) for n in module.nodes(ast.Attribute) if n not in nodes
    ):
        file.manual(RULE, call, f"{problem} Generate it again with protoc 3.20 or later.")
        return
    if not file.fix(RULE, call, f"{problem} Its messages are built from the serialized file."):
        return
    code = f"{_POOL}\n{_BUILDER}\n\n{_BUILD.format(file.source(serialized))}"
    if any(called_name(node) == "GeneratedServiceType" for node in nodes):
        code += _BUILD_SERVICES
    start, end = file.splice.span(first)[0], file.splice.span(generated[-1])[1]
    file.splice.put(start, end, code.replace("\r\n", "\n"))
    file.claimed |= nodes
    _drop_unused_imports(file, nodes)


def _makes(module: Module, function: ast.AST) -> bool:
    return (module.name_of(function) or "").startswith(_MAKERS)


def _generated_statements(module: Module, first: ast.stmt, serialized: str) -> list[ast.stmt]:
    """The statements that protoc wrote, from `DESCRIPTOR = ...` up to the first that it did not."""
    body = module.root.body
    if first not in body or not ast.unparse(first).startswith("DESCRIPTOR = "):
        return []
    descriptors = set()

    def is_generated(statement: ast.stmt) -> bool:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Call(function)) if _makes(module, function):
                if (module.name_of(function) or "").startswith(_DESCRIPTOR):
                    descriptors.add(name)
                return True
            case ast.Assign([ast.Name(name)], ast.Constant(int()) | ast.UnaryOp()):
                return _is_declared(name, serialized)
            case ast.Expr(ast.Call(ast.Attribute(attr=method))) if method.startswith("Register"):
                return True
            case ast.Assign([ast.Attribute() | ast.Subscript() as part]) | ast.Expr(ast.Call(part)):
                return ast.unparse(part).partition(".")[0] in descriptors
        return False

    return list(takewhile(is_generated, body[body.index(first) :]))


def _is_declared(constant: str, serialized: str) -> bool:
    """Whether this is an enum's value or an extension's number, which the builder defines too."""
    # protoc writes a letter from a to f as an escape when it follows another escape.
    text = serialized.encode("ascii", "replace").decode("unicode_escape", "replace")
    return constant in text or constant.removesuffix("_FIELD_NUMBER").lower() in text.lower()


def _drop_unused_imports(file: Editor, replaced: set[ast.AST]) -> None:
    for alias in file.module.nodes(ast.alias):
        binding = file.module.binding_of(alias)
        package, _, name = (binding.imported or "").rpartition(".")
        # Importing another `_pb2` module registers a file that this one depends on.
        if package.startswith("google.protobuf") and not name.endswith(("_pb2", "*")):
            if replaced.issuperset(file.module.uses(binding)):
                file.imports.drop(binding)
