"""The model's `call` and `compute_loss`, and the classes and functions that they use."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from tpumigrate.keras_model.graph.interface import Interface, Key
from tpumigrate.keras_model.graph.nodes import (
    WEIGHT_OPS,
    CannotConvert,
    Graph,
    Node,
    Path,
    common_prefix,
)
from tpumigrate.keras_model.structure.calls import call_tree, code_of
from tpumigrate.keras_model.structure.definitions import Definition
from tpumigrate.keras_model.structure.folding import Folder
from tpumigrate.keras_model.translation.arithmetic import OPERATORS
from tpumigrate.keras_model.translation.code import Member, Statement
from tpumigrate.keras_model.translation.operands import Operands
from tpumigrate.keras_model.translation.statements import translate


@dataclass
class Model:
    call: Definition
    compute_loss: Definition | None
    definitions: list[Definition]
    is_mixed: bool  # Whether any of it computes in bfloat16.
    forget_bias: float  # Of all its LSTM cells.

    @property
    def parts(self) -> dict[str, Member]:
        return self.call.parts_of(self.call.variant.fits[0])


def fold_model(graph: Graph, interface: Interface) -> Model:
    """A variable must end up with one owner, so the blocks between two owners are flattened."""
    flattened: set[Hashable] = set()
    while True:
        model = _fold(graph, interface, flattened)
        owned = [variable for member in model.parts.values() for variable in member.variables]
        shared = next((v for at, v in enumerate(owned) if v in owned[:at]), None)
        if shared is None:
            return model
        users = [node for node in interface.model if shared in node.weights.values()]
        if not (outermost := set(_outermost_apart([node.path for node in users], flattened))):
            raise CannotConvert(f"{shared.name} is shared by unlike layers", users[-1].frames)
        flattened |= outermost


def _outermost_apart(paths: list[Path], flattened: set[Hashable]) -> Iterator[Hashable]:
    for path in paths:
        apart = (code_of(block) for block in path[len(common_prefix(paths)) :])
        yield from [code for code in apart if code not in flattened][:1]


def _fold(graph: Graph, interface: Interface, flattened: set[Hashable]) -> Model:
    folder = Folder(flattened)

    def method(
        name: str, given: list[Statement], nodes: list[Node], outputs: list[Node]
    ) -> Definition:
        statements = translate(nodes, outputs)
        read = {*outputs, *(source for statement in statements for source in statement.inputs)}
        # A feature that the model also returns could be taken from either argument.
        once = {each.results[0]: each for each in given[::-1] if each.results[0] in read}
        statements = [*(each for each in given if each in once.values()), *statements]
        return folder.fold(call_tree(statements, outputs), statements, name)

    features = [*_unpacked("features", interface.features, interface.model)]
    outputs = [*interface.outputs.values(), *interface.loss_weights]
    call, compute_loss = method("call", features, interface.model, outputs), None
    if interface.loss_value:
        given = [
            *_unpacked("x", interface.features, interface.loss),
            *_unpacked("y", interface.labels, interface.loss),
            *_unpacked("y_pred", interface.outputs, interface.loss),
            *_weights_of(call),
        ]
        compute_loss = method("compute_loss", given, interface.loss, [interface.loss_value])
    is_mixed = any(node.dtype == "bfloat16" for node in graph.nodes)
    layers = (node for node in graph.nodes if node.op == "Layer")
    lstms = {n.attrs["forget_bias"]: n for n in layers if n.attrs["layer"].callee == "layers.LSTM"}
    if len(lstms) > 1:
        raise CannotConvert("LSTM cells differ in forget_bias", [*lstms.values()][-1].frames)
    return Model(call, compute_loss, folder.definitions, is_mixed, next(iter(lstms), 0))


def _unpacked(argument: str, values: dict[Key, Node], readers: list[Node]) -> Iterator[Statement]:
    """The statements that take values out of one of the method's arguments."""
    whole = Node("Argument", attrs={"name": argument})
    for node, key in {node: key for key, node in values.items()}.items():
        o = Operands(node)
        code = o.tensor(whole) + ("" if key is None else f"[{o.whole(key, 'key')}]")
        if node.op == "Input" and (node.dtype == "bfloat16" or _needs_own_width(node, readers)):
            code = f"ops.cast({code}, {o.dtype(node.dtype)})"
        yield Statement(code, o.inputs, o.literals, [node], (), 0)


def _needs_own_width(given: Node, nodes: list[Node]) -> bool:
    """Python's operators do not mix integers of two widths, and NumPy's are mostly int64."""
    same_type = {given}
    for node in nodes if "int" in str(given.dtype) else ():
        if same_type.intersection(node.inputs):
            if node.op in OPERATORS:
                return True
            if node.dtype == given.dtype and node.op != "Cast":
                same_type.add(node)
    return False


def _weights_of(call: Definition) -> Iterator[Statement]:
    """The statements that read the model's weights from another of its methods."""
    for line in call.lines:
        if line.statement.results[0].op in WEIGHT_OPS:
            code = line.statement.code.replace("@", f"self.{line.attribute}")
            yield Statement(code, [], [], line.statement.results, (), 0)
