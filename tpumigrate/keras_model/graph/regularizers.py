"""Turn the penalties on weights in a loss into Keras's regularizers, however they were written."""

from collections import Counter
from typing import Any

from tpumigrate.keras_model.graph.nodes import Graph, Node, Variable, constant, number_in, rounded

Penalty = dict[tuple[Variable, str], float]  # The factor of each variable's l1 or l2.
_SUMS = ("AddV2", "AddN")


def move_to_variables(graph: Graph) -> None:
    """The loss then adds the layers' `losses` where it added the penalties."""
    penalties: dict[Node, Penalty] = {}
    for node in graph.nodes:
        if penalty := _penalty(node, penalties):
            penalties[node] = penalty
    users = graph.users()
    whole = [n for n in penalties if any(user not in penalties for user in users[n])]
    if not whole or "loss" not in graph.outputs:
        return
    terms = Counter(_terms(graph.outputs["loss"], penalties))
    is_added_once = all(terms[node] == len(users[node]) == 1 for node in whole)
    if len(whole) > 1 and not is_added_once:
        return
    for node in whole:
        for (variable, norm), factor in penalties[node].items():
            total = variable.penalties.get(norm, 0) + factor
            variable.penalties[norm] = rounded(total)
    *others, last = whole
    last.become("LayerLosses", [])
    for node in graph.nodes:
        if node.op in _SUMS and node not in penalties and {*others}.intersection(node.inputs):
            kept = [term for term in node.inputs if term not in others]
            node.become("AddN", kept or [constant(0.0, "float32")])
    graph.replace({n: n.inputs[0] for n in graph.nodes if n.op == "AddN" and len(n.inputs) == 1})


def _terms(node: Node, penalties: dict[Node, Penalty]) -> list[Node]:
    found, todo = [], [node]
    while todo:
        term = todo.pop()
        if term.op in _SUMS and term not in penalties:
            todo += term.inputs
        else:
            found.append(term)
    return found


def _variable(node: Node) -> Variable | None:
    node = node.inputs[0] if node.op == "Cast" else node
    return node.weights[""] if node.op == "Weight" and node.weights[""].trainable else None


def _penalty(node: Node, known: dict[Node, Penalty]) -> Penalty | None:
    if node.shape != () or not node.inputs:
        return None
    first, last = node.inputs[0], node.inputs[-1]
    if node.op == "L2Loss" and (variable := _variable(first)):
        return {(variable, "l2"): 0.5}
    if (
        node.op == "Sum"
        and first.op in ("Square", "Abs")
        and (variable := _variable(first.inputs[0]))
    ):
        return {(variable, "l2" if first.op == "Square" else "l1"): 1.0}
    if node.op in (*_SUMS, "Cast") or (node.op == "Sum" and first.op == "Pack"):
        terms = first.inputs if node.op == "Sum" else node.inputs
        if all(term in known for term in terms):
            total: Counter[Any] = Counter()
            for term in terms:
                total.update(known[term])
            return dict(total)
    for term, other in ((first, last), (last, first))[: {"Mul": 2, "RealDiv": 1}.get(node.op, 0)]:
        if term in known and (number := number_in(other)) and number > 0:
            scale = number if node.op == "Mul" else 1 / number
            return {key: factor * scale for key, factor in known[term].items()}
    return None
