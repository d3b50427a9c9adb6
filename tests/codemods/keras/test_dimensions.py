import pytest

from tests.helpers import check_noop, check_transformed, findings_for

ALONE = {"target": "keras", "select": ["dimension-value"], "source": "tf1"}
HEAD = "import tensorflow.compat.v1 as tf\n"


@pytest.mark.parametrize(
    "template",
    [
        "n = <x.shape[-1]>",
        "n = <x.get_shape()[i + 1]>",
        "n = <x.get_shape().with_rank(3)[1:][0]>",
        "n = <input_shape[0]>",
        "n = <data.output_shapes['x'][0]>",
        "s = x.shape\nn = <s[0]>",
        "d = x.shape[0]\nn = <d>",
        "b, w = x.get_shape()\nn = <w>",
        "b, w = 1, x.shape[1]\nn = <w>",
        "n = [<d> for d in x.shape[1:]]",
        "n = [<d> for i, d in enumerate(reversed(x.shape))]",
        "for a, b in zip(x.shape, names):\n    print(<a>, b.value)",
        "n = map(lambda d: <d>, x.shape)",
        "n = f'{<x.shape[0]>}'",
    ],
)
def test_dimensions(template):
    before = template.replace("<", "").replace(">", ".value")
    after = template.replace("<", "tf.compat.dimension_value(").replace(">", ")")
    check_transformed(f"{HEAD}{before}\n", f"{HEAD}{after}\n", **ALONE)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(x.shape[1] * x.shape[2]).value", "tf.compat.dimension_value(x.shape[1] * x.shape[2])"),
        ("x.shape[0].is_compatible_with(3)", "tf.Dimension(x.shape[0]).is_compatible_with(3)"),
        ("lambda dim: dim.value", 'lambda dim: getattr(dim, "value", dim)'),
        ("self.in_depth.value", 'getattr(self.in_depth, "value", self.in_depth)'),
    ],
)
def test_kin(before, after):
    check_transformed(f"{HEAD}n = {before}\n", f"{HEAD}n = {after}\n", **ALONE)


@pytest.mark.parametrize(
    "code",
    [
        "n = x.shape.dims[0].value",
        "n = [d.value for d in x.shape.dims]",
        "n = x.shape.is_compatible_with([3])",
        "n = feature.int64_list.value",
        "n = FLAGS['size'].value",
        "n = Color.RED.value",
        "size = flags.DEFINE_integer('size', 1, '')\nn = size.value",
        "d = x.shape[0]\nn = d.value if isinstance(d, tf.Dimension) else d",
        "a = b\nb = a\nn = a.value",
    ],
)
def test_other_values(code):
    check_noop(f"{HEAD}{code}\n", **ALONE)


def test_comparisons_that_an_unknown_size_would_flip():
    code = """
        import tensorflow as tf
        tf.contrib.tpu.TPUEstimator(f)
        a = x.get_shape()[0] != 3
        b = x.get_shape()[0] == 3
        """
    assert findings_for("dimension-value", code, target="keras") == [(3, "note")]
