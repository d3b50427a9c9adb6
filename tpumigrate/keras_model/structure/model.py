"""The model's `call` and `compute_loss`, and the classes and functions that they use."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from tpumigrate.keras_model.graph.interface import Interface, Key
from tpumigrate.keras_model.graph.nodes import CannotConvert, Graph, Node, Path, common_prefix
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
    forget_biases: set[float]  # Of its LSTM cells.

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
        name: str, nodes: list[Node], outputs: list[Node], **given: dict[Key, Node]
    ) -> Definition:
        statements = translate(nodes, outputs)
        read = {*outputs, *(source for statement in statements for source in statement.inputs)}
        unpacking = [
            each
            for argument, values in given.items()
            for each in _unpacked(argument, {k: v for k, v in values.items() if v in read}, nodes)
        ]
        statements = [*unpacking, *statements]
        return folder.fold(call_tree(statements, outputs), statements, name)

    outputs = list(interface.outputs.values())
    call = method("call", interface.model, outputs, features=interface.features)
    compute_loss = None
    if interface.loss_value:
        given = {"x": interface.features, "y": interface.labels, "y_pred": interface.outputs}
        compute_loss = method("compute_loss", interface.loss, [interface.loss_value], **given)
    is_mixed = any(node.dtype == "bfloat16" for node in graph.nodes)
    layers = (node for node in graph.nodes if node.op == "Layer")
    lstms = {n.attrs["forget_bias"]: n for n in layers if n.attrs["layer"].callee == "layers.LSTM"}
    if len(lstms) > 1:
        raise CannotConvert("LSTM cells differ in forget_bias", [*lstms.values()][-1].frames)
    return Model(call, compute_loss, folder.definitions, is_mixed, set(lstms))


def _unpacked(argument: str, values: dict[Key, Node], readers: list[Node]) -> Iterator[Statement]:
    """The statements that take values out of one of the method's arguments."""
    whole = Node("Argument", attrs={"name": argument})
    for node, key in {node: key for key, node in values.items()}.items():
        o = Operands(node)
        code = o.tensor(whole) + ("" if key is None else f"[{o.whole(key, 'key')}]")
        # Python's operators do not mix integers of two widths, and NumPy's are mostly int64.
        is_operand = any(node in reader.inputs and reader.op in OPERATORS for reader in readers)
        if node.op == "Input" and (
            node.dtype == "bfloat16" or (is_operand and "int" in str(node.dtype))
        ):
            code = f"ops.cast({code}, {o.dtype(node.dtype)})"
        yield Statement(code, o.inputs, o.literals, [node], (), 0)
