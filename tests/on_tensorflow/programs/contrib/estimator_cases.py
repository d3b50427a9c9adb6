"""Cases for the estimator target alone."""

import tempfile

import tensorflow.compat.v1 as tf
from helpers import run, tensor


def observed(head, labels):
    logits = tensor(2, head.logits_dimension)
    spec = head.create_estimator_spec(
        {"weight": [[1.0], [3.0]]}, "eval", logits, tf.constant(labels)
    )
    return [sorted(spec.eval_metric_ops), run([spec.loss, spec.predictions])]


def case_binary(contrib):
    return observed(contrib.estimator.binary_classification_head("weight", [0.5]), [[1], [0]])


def case_multi_class(contrib):
    return observed(contrib.estimator.multi_class_head(3, name="kind"), [[2], [0]])


def case_regression(contrib):
    return observed(contrib.estimator.regression_head("weight", 2), [[1.0, 2.0], [0.0, 1.0]])


def case_poisson(contrib):
    return observed(contrib.estimator.poisson_regression_head(), [[3.0], [0.0]])


def case_logistic(contrib):
    return observed(contrib.estimator.logistic_regression_head(), [[0.3], [1.0]])


def case_learn_run_config(contrib):
    read = """master evaluation_master model_dir save_checkpoints_secs save_checkpoints_steps
        is_chief save_summary_steps keep_checkpoint_max tf_random_seed num_ps_replicas task_id"""
    settings = [
        {},
        {"master": "here", "evaluation_master": "there", "num_cores": 2, "tf_random_seed": 1},
        {"save_checkpoints_steps": 5, "save_checkpoints_secs": None, "model_dir": "out"},
        {"save_checkpoints_steps": 5},
        {"save_checkpoints_secs": None},
    ]
    configs = [contrib.learn.RunConfig(**each) for each in settings]
    return [[getattr(config, name) for name in read.split()] for config in configs]


def case_learn_hooks(contrib):
    hooks = [tf.train.StopAtStepHook(1)]
    replace = contrib.learn.monitors.replace_monitors_with_hooks
    estimator = tf.estimator.Estimator(lambda features: None, "unused")
    return [
        replace(hooks, estimator) == hooks,
        replace(None, estimator),
        contrib.learn.ModeKeys.INFER,
    ]


def case_slim_learning(contrib):
    """Its threads need graph mode to be the default, which it is not on the keras target."""
    weights = tf.get_variable("weights", initializer=[1.0, 2.0])
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    loss = tf.reduce_sum(weights**2)
    update = contrib.slim.learning.create_train_op(loss, optimizer, clip_gradient_norm=1.0)
    with tempfile.TemporaryDirectory() as folder:
        contrib.slim.learning.train(update, folder, number_of_steps=2)
        path = next(contrib.training.checkpoints_iterator(folder, timeout=0))
        return [
            contrib.framework.list_variables(folder),
            contrib.framework.load_variable(path, "weights"),
        ]
