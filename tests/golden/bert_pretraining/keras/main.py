# Pretrains a tiny model with the released BERT package, which is installed beside this file.
# No warm-up and a long schedule, so BERT's race on global_step cannot move the result.
import tempfile
import numpy as np
import tensorflow.compat.v1 as tf
from bert import modeling, run_pretraining
from tpu_support import training


def fixed(shape, dtype=None, partition_info=None):
    shape = [int(size) for size in shape]
    return np.random.RandomState(sum(shape)).normal(0, 0.1, shape).astype(np.float32)


def rows(params):
    draw = np.random.RandomState(1).randint
    data = {
        "input_ids": draw(0, 50, (16, 8)), "input_mask": np.ones((16, 8)),
        "segment_ids": draw(0, 2, (16, 8)), "masked_lm_positions": draw(0, 8, (16, 2)),
        "masked_lm_ids": draw(0, 50, (16, 2)), "next_sentence_labels": draw(0, 2, (16, 1)),
    }
    data = {name: values.astype(np.int32) for name, values in data.items()}
    data["masked_lm_weights"] = np.ones((16, 2), np.float32)
    return tf.data.Dataset.from_tensor_slices(data).repeat().batch(params["batch_size"], True)


modeling.create_initializer = lambda initializer_range=0.02: fixed
config = modeling.BertConfig(
    50, hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=32,
    hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0, max_position_embeddings=8,
)
model_fn = run_pretraining.model_fn_builder(config, None, 0.003, 10 ** 8, 0, False, False)
with tempfile.TemporaryDirectory() as out:
    model = training.TPUTrainer(
        model_fn, config=training.TPURunConfig(model_dir=out), strategy=training.default_strategy,
        train_batch_size=8, eval_batch_size=8,
    )
    model.train(rows, max_steps=10)
    result = model.evaluate(rows, steps=2)
    print(len(model.get_variable_names()), int(result["global_step"]))
    print("%.4f %.4f %.4f" % tuple(result[k] for k in ("loss", "masked_lm_loss", "masked_lm_accuracy")))
