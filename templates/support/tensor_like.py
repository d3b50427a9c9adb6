"""TensorFlow 1's register_dense_tensor_like_type."""

from .internals import add_tensor_type


def register_dense_tensor_like_type(tensor_type: type) -> None:
    """Make tf.is_tensor accept instances of `tensor_type`."""
    for name in ("name", "dtype"):
        if not isinstance(getattr(tensor_type, name, None), property):
            raise TypeError(f"Type {tensor_type.__name__} does not define a `{name}` property")
    add_tensor_type(tensor_type)
