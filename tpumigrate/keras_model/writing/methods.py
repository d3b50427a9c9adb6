"""Write the classes and functions of the module."""

from dataclasses import dataclass

from tpumigrate.keras_model.graph.interface import Interface
from tpumigrate.keras_model.graph.nodes import WEIGHT_OPS, Node
from tpumigrate.keras_model.structure.definitions import Definition
from tpumigrate.keras_model.structure.model import Model
from tpumigrate.keras_model.translation import spelling
from tpumigrate.keras_model.translation.spelling import RESERVED_VARIABLES, fresh, literal
from tpumigrate.keras_model.writing.assignments import Assignment, Expression, assignments
from tpumigrate.keras_model.writing.bodies import Body
from tpumigrate.keras_model.writing.constructors import Constructors
from tpumigrate.keras_model.writing.merging import merged


@dataclass
class Written:
    name: str
    parameters: list[str]  # Those that are not tensors. A class takes them in `__init__`.
    init: list[str] | None  # None for a function.
    arguments: list[str]
    body: list[str]


class Methods:
    def __init__(self, model: Model) -> None:
        self.names: dict[Definition, str] = {}
        for each in model.definitions:
            taken = {*self.names.values(), *RESERVED_VARIABLES}
            if each.is_layer:
                name = spelling.class_name(each.name)
                self.names[each] = fresh("Network" if name == "Model" else name, taken, "")
            else:
                name = spelling.snake_case(each.name)
                is_twin = spelling.class_name(name) in taken and not name.endswith("loss")
                self.names[each] = fresh(name + "_loss" * is_twin, taken)
        self.names[model.call] = "Model"
        self.constructors = Constructors(self.names, set(self.names.values()))
        self._reserved = {*RESERVED_VARIABLES, *self.names.values()}
        self._reserved.update(self.constructors.helpers.values())

    def definition(self, definition: Definition) -> Written:
        parameters = definition.parameters
        outputs = [_as_tensor(output) for output in definition.returned]
        returned = [part for output in outputs for part in (", ", *output)][1:]
        inputs = {node: _argument_name(node, definition) for node in definition.variant.inputs}
        body = self._body(definition, inputs, returned)
        declared = [
            f"{name}={literal(parameters.defaults[name])}" if name in parameters.defaults else name
            for name in parameters.names
        ]
        arguments = [*body.arguments, *([] if definition.is_layer else declared)]
        arguments += ["training=False"] * definition.follows_training
        init = self.constructors.body(definition) if definition.is_layer else None
        return Written(self.names[definition], declared, init, arguments, body.lines())

    def model_call(self, model: Model, interface: Interface) -> Written:
        returned: Expression = ["{"]
        for key, node in interface.outputs.items():
            returned += [f"{key!r}: ", *_as_tensor(node), ","]
        returned = returned[2:-1] if None in interface.outputs else [*returned, "}"]
        body = self._body(model.call, _method_arguments(model.call), returned)
        return Written(
            "Model", [], self.constructors.body(model.call), body.arguments, body.lines()
        )

    def compute_loss(self, method: Definition) -> list[str]:
        """The template sets `cores`. Each returns its share, as Keras's own losses do."""
        share: Expression = [*method.variant.outputs, " / cores"]
        return self._body(method, _method_arguments(method), share).lines()

    def _body(self, definition: Definition, inputs: dict[Node, str], returned: Expression) -> Body:
        lines = assignments(definition, self.names, self.constructors)
        hidden = () if definition.is_layer else definition.parameters.names
        return Body(
            inputs, merged(lines, Assignment([], returned, None)), {*self._reserved, *hidden}
        )


def _as_tensor(output: Node) -> Expression:
    return ["ops.convert_to_tensor(", output, ")"] if output.op in WEIGHT_OPS else [output]


def _method_arguments(method: Definition) -> dict[Node, str]:
    return {node: node.attrs["name"] for node in method.variant.inputs}


def _argument_name(node: Node, definition: Definition) -> str:
    """A function calls it by its parameter's name, and a scope or a loop by its latest."""
    pattern = definition.variant.pattern
    function = next(block for block in pattern.path[::-1] if block.kind == "function")
    if names := node.names.get(function):
        return names[0 if pattern.block is function else -1]
    return next((names[0] for names in node.names.values()), "inputs")
