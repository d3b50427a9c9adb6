"""The HParamDef protocol buffer, which reads and writes the same bytes as TensorFlow 1's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
# For each prefix of a field's name: its type, and the field numbers of a value and of a list.
_FIELDS = {
    "int64": (_Field.TYPE_INT64, 1, 4),
    "float": (_Field.TYPE_FLOAT, 2, 5),
    "bytes": (_Field.TYPE_BYTES, 3, 6),
    "bool": (_Field.TYPE_BOOL, 7, 8),
}
_PREFIXES = {bool: "bool", int: "int64", float: "float", str: "bytes", bytes: "bytes"}


def _message_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="hparam", package="tensorflow", syntax="proto3")
    root = file.message_type.add(name="HParamDef")
    value = root.nested_type.add(name="HParamType", oneof_decl=[{"name": "kind"}])
    for prefix, (wire_type, single, several) in _FIELDS.items():
        items = root.nested_type.add(name=f"{prefix.title()}List")
        items.field.add(name="value", number=1, type=wire_type, label=_Field.LABEL_REPEATED)
        value.field.add(name=f"{prefix}_value", number=single, type=wire_type, oneof_index=0)
        value.field.add(name=f"{prefix}_list", number=several, type_name=items.name, oneof_index=0)
    entry = root.nested_type.add(name="HparamEntry", options={"map_entry": True})
    entry.field.add(name="key", number=1, type=_Field.TYPE_STRING)
    entry.field.add(name="value", number=2, type_name=value.name)
    root.field.add(name="hparam", number=1, type_name=entry.name, label=_Field.LABEL_REPEATED)
    return message_factory.GetMessages([file])["tensorflow.HParamDef"]


HParamDef = _message_class()


def encode(values: Mapping[str, Any], kinds: Mapping[str, tuple[type, bool]]) -> Any:
    message = HParamDef()
    for name, (kind, is_list) in kinds.items():
        prefix = next((word for each, word in _PREFIXES.items() if issubclass(kind, each)), None)
        if prefix is None:
            raise ValueError(f"Unsupported parameter type: {name}")
        items = values[name] if is_list else [values[name]]
        items = [item.encode() if isinstance(item, str) else item for item in items]
        if is_list:
            getattr(message.hparam[name], f"{prefix}_list").value.extend(items)
        else:
            setattr(message.hparam[name], f"{prefix}_value", items[0])
    return message


def decode(message: Any) -> dict[str, Any]:
    values = {}
    for name, holder in message.hparam.items():
        field = holder.WhichOneof("kind")
        is_list = field.endswith("list")
        items = getattr(holder, field).value if is_list else [getattr(holder, field)]
        items = [item.decode() if isinstance(item, bytes) else item for item in items]
        values[name] = items if is_list else items[0]
    return values
