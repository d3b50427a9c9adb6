"""That the result loads is shown by the golden program `old_libraries`."""

from tests.helpers import check_noop, check_transformed, findings_for

ALONE = {"select": ["old-protoc"]}
IMPORTS = "import tensorflow\nimport other_pb2 as other__pb2\n"
SERIALIZED = r"b'\n\x07\x61.proto*\x10\n\x04Kind\x12\x08\n\x04\x46\x41ST\x10\x01'"
OLD = f"""{IMPORTS}from google.protobuf import descriptor as _descriptor
DESCRIPTOR = _descriptor.FileDescriptor(name='a.proto', serialized_pb={SERIALIZED})
_KIND = _descriptor.EnumDescriptor(name='Kind')
FAST = 1
DESCRIPTOR.enum_types_by_name['Kind'] = _KIND
_sym_db.RegisterEnumDescriptor(_KIND)
"""
NEW = f"""{IMPORTS}from google.protobuf import descriptor_pool as _descriptor_pool
from google.protobuf.internal import builder as _builder

DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile({SERIALIZED})

_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
"""


def test_dependencies_and_added_code_stay():
    added = "# @@protoc_insertion_point(module_scope)\nLIMIT = 3\ndef stub(): pass\n"
    check_transformed(OLD + added, NEW + added, **ALONE)


def test_a_file_that_was_edited_in_the_middle_is_reported():
    code = f"{OLD}print(FAST)\n_MORE = _descriptor.Descriptor(name='More')\n"
    check_noop(code, **ALONE)
    assert findings_for("old-protoc", code) == [(4, "manual")]
