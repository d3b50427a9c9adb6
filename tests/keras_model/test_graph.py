import ast
import statistics
from types import SimpleNamespace

import pytest

from tests.keras_model.tracing import converted, source_of
from tpumigrate.keras_model.graph.nodes import CannotConvert

TWO_CORES = SimpleNamespace(num_replicas_in_sync=2)


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (lambda batch: float(batch), "* ops.cast(ops.shape(x)[0], 'float32')"),
        (lambda batch: 1 / batch, "* (1.0 / ops.cast(ops.shape(x)[0], 'float32'))"),
        (lambda batch: batch // 2 + 1, "* (ops.shape(x)[0] // 2 + 1)"),
        (lambda batch: 22.0, "* 22.0"),
    ],
)
def test_a_number_that_follows_the_batch_size_is_read_from_a_tensor(number, expected):
    def model_fn(t):
        x = t.call(t.dense(t.feature("a", 3), 2), "x")
        return t.op("Mul", x, t.constant(number(t.batch)))

    assert expected in source_of(model_fn)


def test_any_other_dependence_on_the_batch_size_is_refused_at_its_line():
    def model_fn(t):
        x = t.dense(t.feature("a", 3), 2)
        with t.block("scale", line=40):
            return t.op("Mul", x, t.op("Const", shape=(), value=t.batch**0.5, line=7))

    with pytest.raises(CannotConvert, match="depends on the batch size") as refusal:
        converted(model_fn)
    assert refusal.value.frames == [("model.py", 7), ("model.py", 40)]


def test_an_op_without_a_translation_is_named():
    with pytest.raises(CannotConvert, match=r"^While \(tf.while_loop\) has no translation"):
        converted(lambda t: t.op("While", t.op("TensorListReserve", t.dense(t.feature("a", 3), 2))))


def test_all_ops_without_a_translation_are_named_at_once():
    with pytest.raises(CannotConvert, match=r"^Zeta has no translation to Keras, like Digamma$"):
        converted(lambda t: t.op("Digamma", t.op("Zeta", t.dense(t.feature("a", 3), 2))))


def test_a_large_table_of_numbers_is_refused_and_a_causal_mask_is_not():
    def adding(cell):
        table = [[cell(row, column) for column in range(30)] for row in range(30)]
        return lambda t: t.op("Mul", t.dense(t.feature("a", 3), 30), t.constant(table, (30, 30)))

    assert "ops.tril(ops.ones((30, 30), 'float32'))" in source_of(
        adding(lambda r, c: float(c <= r))
    )
    with pytest.raises(CannotConvert, match="a constant of 900 numbers"):
        converted(adding(lambda row, column: row + column / 7))


def test_a_constant_that_differs_between_the_modes_follows_training():
    def model_fn(t):
        return t.op("Mul", t.dense(t.feature("a", 3), 2), t.constant(0.5 if t.training else 2.0))

    assert "* (0.5 if training else 2.0)" in source_of(model_fn)


@pytest.mark.parametrize(("when_inferring", "flag"), [(False, "training"), (True, "True")])
def test_dropout_follows_training_unless_the_original_always_applied_it(when_inferring, flag):
    def model_fn(t):
        x = t.dense(t.feature("a", 3), 2)
        if t.training or when_inferring:
            x = t.op("Dropout", x, rate=0.25, shared_axes=[], training=True)
        return t.op("Tanh", x, line=9)

    source = source_of(model_fn)
    assert "layers.Dropout(0.25)" in source and f", training={flag})" in source
    assert " if training else " not in source


def test_a_batch_norm_that_is_fused_only_when_inferring_is_still_called_once():
    def model_fn(t):
        x = t.dense(t.feature("a", 3), 2)
        roles = ("gamma", "beta", "moving_mean", "moving_variance")
        for role in roles:
            t.weight(f"norm/{role}", 2)
        settings = {"axis": -1, "momentum": 0.9, "epsilon": 0.001, "fused": not t.training}
        x = t.op("BatchNormalization", x, training=t.training, **settings)
        t.steps[x]["weights"] = {role: f"norm/{role}" for role in roles}
        return x

    assert source_of(model_fn).count("self.batch_norm(") == 1


def test_weight_decay_by_hand_becomes_each_weights_regularizer():
    def model_fn(t):
        x = t.dense(t.feature("a", 3), 2)
        squares = t.op("L2Loss", t.steps[x]["inputs"][1], shape=())
        error = t.op("Sum", x, t.constant([0, 1], [2], "int32"), shape=())
        return x, t.op("AddV2", error, t.op("Mul", t.constant(0.02), squares))

    source = source_of(model_fn)
    assert "kernel_regularizer=regularizers.L2(0.01)" in source
    assert "return (ops.sum(y_pred) + sum(self.losses)) / cores" in source


@pytest.mark.parametrize(("model", "share"), [({}, 6), ({"distribute_strategy": TWO_CORES}, 3)])
def test_each_core_of_a_strategy_returns_its_share_of_the_loss(model, share):
    tree = ast.parse(source_of(lambda t: t.dense(t.feature("a", 3), 2)))
    (method,) = (node for node in ast.walk(tree) if getattr(node, "name", "") == "compute_loss")
    names = {"ops": statistics}
    exec(ast.unparse(method), names)
    assert names["compute_loss"](SimpleNamespace(**model), None, None, [4, 8]) == share


def test_a_learning_rate_and_a_loss_among_the_metrics_inputs_are_no_outputs_of_the_model():
    def model_fn(t):
        x = t.dense(t.feature("a", 3), 2)
        t.outputs["metrics/logits"] = x
        t.outputs["metrics/rate"] = t.op("Exp", t.weight("global_step"))
        rows, loss = t.constant([t.batch], [1], "int32"), t.op("L2Loss", x, shape=())
        t.outputs["metrics/loss"] = t.op("Fill", rows, loss, shape=[t.batch])
        return x

    result = converted(model_fn, refused={"infer": "no labels"})
    assert result.interface["outputs"] == {"metrics/logits": "logits"}
    assert "global_step" not in result.source


def test_an_empty_part_is_not_concatenated():
    def model_fn(t):
        empty = t.op("Fill", t.constant([3, 0], [2], "int32"), t.constant(0.0), shape=(3, 0))
        x = t.dense(t.feature("a", 3), 2)
        return t.op("ConcatV2", empty, x, t.constant(1, (), "int32"), shape=(t.batch, 2))

    assert "return self.dense(features['a'])" in source_of(model_fn)


def test_a_feature_that_is_also_predicted_is_read_once_in_the_loss():
    def model_fn(t):
        x, target = t.dense(t.feature("a", 3), 2), t.feature("b", 2)
        t.outputs["predictions/target"] = target
        return x, t.op("L2Loss", t.op("Sub", x, target), shape=())

    source = source_of(model_fn)
    assert source.count("x['b']") == 1 and "y_pred['target']" not in source


def test_noise_is_drawn_once_though_each_trace_seeds_it_anew():
    def model_fn(t):
        x, shape = t.dense(t.feature("a", 3), 2), t.constant([t.batch, 2], [2], "int32")
        seed = t.batch + t.training
        return t.op("Mul", x, t.op("RandomUniform", shape, shape=(t.batch, 2), seed2=seed))

    assert source_of(model_fn).count("keras.random.uniform(") == 1


def test_a_prediction_that_is_a_string_is_listed_and_not_returned():
    def model_fn(t):
        t.outputs["predictions/id"] = t.op(
            "Input", shape=[t.batch], dtype="string", name="features/id"
        )
        return t.dense(t.feature("a", 3), 2)

    result = converted(model_fn)
    assert result.interface["x"] == {"a": "features/a"}
    assert result.differences[0].endswith("only TensorFlow has them: predictions/id.")


def test_an_update_is_listed_if_any_mode_reads_its_variable():
    def model_fn(t):
        x = t.dense(t.feature("a", 3), 2)
        if t.training:
            site = {"kind": "update", "block": 0, "line": 8}
            t.side_effects += [{**site, "subject": name} for name in ("mean", "global_step")]
            return x
        return t.op("Sub", x, t.weight("mean", 2))

    expected = "The updates at model.py:8 are not made, so training does not assign to mean."
    assert converted(model_fn).differences[0] == expected


def test_a_frozen_batch_norm_that_uses_a_batchs_statistics_is_refused():
    def model_fn(t):
        x = t.dense(t.feature("a", 3), 2)
        t.weight("beta", 2)
        t.variables["beta"]["trainable"] = False
        x = t.op("BatchNormalization", x, axis=-1, training=t.training)
        t.steps[x]["weights"] = {"beta": "beta"}
        return x

    with pytest.raises(CannotConvert, match="is not trainable and yet uses a batch's statistics"):
        converted(model_fn)


def test_a_partitioned_variable_is_refused_since_a_checkpoint_has_it_whole():
    def model_fn(t):
        x = t.dense(t.feature("a", 3), 2)
        t.variables["dense/kernel"]["partitioned"] = True
        return x

    with pytest.raises(CannotConvert, match="dense/kernel is part of a partitioned variable"):
        converted(model_fn)


def test_a_mode_that_could_not_be_traced_is_listed_with_its_error_as_text():
    error = 'no """ mode \\N here\x00'
    result = converted(lambda t: t.dense(t.feature("a", 3), 2), refused={"infer": error})
    assert result.differences == (f"model_fn does not predict: {error}",)
    assert "no ''' mode \\N here" in compile(result.source, "model.py", "exec").co_consts[0]


def test_a_mode_that_fails_by_accident_is_listed_with_its_line():
    def model_fn(t):
        return t.dense(t.feature("a", 3), 2)

    (text,) = converted(model_fn, {"infer": "None"}, {"infer": ("model.py", 9)}).differences
    assert text == "model_fn does not predict, and fails at model.py:9: None"


@pytest.mark.parametrize(("channels", "is_sliced"), [(3, True), (64, False)])
def test_a_strided_1x1_convolution_over_few_channels_slices_first(channels, is_sliced):
    def model_fn(t):
        x, kernel = t.feature("a", 8, 8, channels), t.weight("conv/kernel", 1, 1, channels, 4)
        settings = {"strides": [1, 2, 2, 1], "padding": "SAME", "data_format": "NHWC"}
        return t.op("Conv2D", x, kernel, shape=(t.batch, 4, 4, 4), **settings)

    source = source_of(model_fn)
    assert ("[:, ::2, ::2]" in source, "strides=2" in source) == (is_sliced, not is_sliced)
