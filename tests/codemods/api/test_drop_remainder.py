import pytest

from tests.helpers import check_noop, check_transformed, migrate, migrate_in_place, write_tree

HEAD = "import tensorflow.compat.v1 as tf\n"
ONLY = {"select": ("contrib",)}
OLD = "tf.contrib.data.batch_and_drop_remainder"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"d.apply({OLD}(n))", "d.batch(n, drop_remainder=True)"),
        (f"d.apply({OLD}(batch_size=n))", "d.batch(batch_size=n, drop_remainder=True)"),
        (f"d.apply(transformation_func={OLD}(2)).x", "d.batch(2, drop_remainder=True).x"),
        (
            f"d.apply({OLD}(2)).apply({OLD}(3))",
            "d.batch(2, drop_remainder=True).batch(3, drop_remainder=True)",
        ),
        (
            "d.apply(tf.contrib.data.padded_batch_and_drop_remainder(4, [3], 0))",
            "d.padded_batch(4, [3], 0, drop_remainder=True)",
        ),
        (
            f"d.apply(\n    {OLD}(2)  # why\n)",
            "d.batch(\n    2, drop_remainder=True  # why\n)",
        ),
        (
            f"(d.map(tf.contrib.data.unbatch)\n  .apply({OLD}(2)))",
            "(d.map(tf.data.experimental.unbatch)\n  .batch(2, drop_remainder=True))",
        ),
        (f"later = {OLD}(2)", "later = lambda dataset: dataset.batch(2, drop_remainder=True)"),
        (
            "from tensorflow.contrib.data import batch_and_drop_remainder as cut\nd.apply(cut(2))",
            "d.batch(2, drop_remainder=True)",
        ),
    ],
)
def test_forms(before, after):
    check_transformed(f"{HEAD}{before}\n", f"{HEAD}{after}\n", **ONLY)


def test_comments_in_both_calls_survive():
    result, _ = migrate(f"{HEAD}d.apply(  # a\n  {OLD}(  # b\n    2  # c\n  )  # d\n)\n", **ONLY)
    assert all(f"# {letter}" in result for letter in "abcd")
    assert "drop_remainder=True" in result


def test_a_stored_variable_size_is_read_when_it_was():
    result, _ = migrate(f"{HEAD}later = {OLD}(n)\nn = 0\n", **ONLY)
    assert "later = contrib_data.batch_and_drop_remainder(n)" in result


def test_a_function_of_the_same_name_stays():
    check_noop(f"{HEAD}from mine import batch_and_drop_remainder as cut\nd.apply(cut(2))\n")


def test_another_files_alias_is_followed(tmp_path):
    use = f"{HEAD}import utils\nd.apply(utils.cut(2))\n"
    write_tree(tmp_path, {"utils.py": f"{HEAD}cut = {OLD}\n", "main.py": use})
    migrate_in_place(tmp_path, **ONLY)
    assert (tmp_path / "main.py").read_text().endswith("d.batch(2, drop_remainder=True)\n")
