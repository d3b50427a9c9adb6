import tempfile

import tensorflow.compat.v1 as tf
from helpers import outcome, session, tensor, train, variable_names

ON_TF1 = tf.__version__.startswith("1.")


def loss_of(resource):
    """Dense and sparse gradients; the rows looked up repeat, and change from step to step."""
    step = tf.train.get_or_create_global_step()
    with tf.variable_scope("model", use_resource=resource, initializer=tf.zeros_initializer()):
        table = tf.get_variable("table", [4, 2])
        kernel = tf.get_variable("kernel", [2, 2])
        bias = tf.get_variable("bias", [2])
        unmoved = tf.get_variable("unmoved", [1])
    rows = tf.gather(table, tf.stack([0, 0, step % 2 + 1]))
    errors = tf.matmul(rows, kernel) + bias - tensor(3, 2)
    return tf.reduce_sum(tf.square(errors)) + 0.0 * tf.reduce_sum(unmoved)


def trained(make, **options):
    results = []
    for resource in (False, True):
        with tf.Graph().as_default():
            optimizer = make()
            pairs = optimizer.compute_gradients(loss_of(resource), gate_gradients=2)
            chosen = {name: [pairs[index][1]] for name, index in options.items()}
            # On 1.15 weight decay otherwise races with the forward pass.
            with tf.control_dependencies([grad for grad, _ in pairs] if ON_TF1 else []):
                update = optimizer.apply_gradients(pairs, tf.train.get_global_step(), **chosen)
            results.append(train(update))
    return results


def case_adamw(contrib):
    return trained(lambda: contrib.opt.AdamWOptimizer(0.1, 0.05, epsilon=1e-3))


def case_adamw_on_some_variables(contrib):
    return trained(lambda: contrib.opt.AdamWOptimizer(tf.constant(0.1), 0.05), decay_var_list=1)


def case_adamw_minimize(contrib):
    """The gradients do not depend on the weights, so the race cannot show."""
    weights = [tf.get_variable(name, [2]) for name in ("listed", "other")]
    optimizer = contrib.opt.AdamWOptimizer(weight_decay=0.1)
    return train(optimizer.minimize(tf.reduce_sum(weights), decay_var_list=weights[:1]))


def case_momentumw(contrib):
    return trained(lambda: contrib.opt.MomentumWOptimizer(0.1, 0.05, 0.9, use_nesterov=True))


def case_extended_with_weight_decay(contrib):
    extended = contrib.opt.extend_with_decoupled_weight_decay(tf.train.RMSPropOptimizer)
    return trained(lambda: extended(0.1, learning_rate=0.05))


def case_weight_decay_as_a_base_class(contrib):
    class Own(contrib.opt.DecoupledWeightDecayExtension, tf.train.AdagradOptimizer):
        pass

    return trained(lambda: Own(weight_decay=0.1, learning_rate=0.05))


def case_lars(contrib):
    return trained(lambda: contrib.opt.LARSOptimizer(0.1, 0.8, 0.1, 0.5, 0.01, skip_list=["bias"]))


def case_lars_nesterov(contrib):
    return trained(lambda: contrib.opt.LARSOptimizer(tf.constant(0.1), eeta=0.5, use_nesterov=True))


def case_lazy_adam(contrib):
    return trained(lambda: contrib.opt.LazyAdamOptimizer(0.05))


def case_nadam(contrib):
    return trained(lambda: contrib.opt.NadamOptimizer(0.05))


def case_moving_average(contrib):
    optimizer = contrib.opt.MovingAverageOptimizer(tf.train.MomentumOptimizer(0.05, 0.9), 0.5)
    return train(optimizer.minimize(loss_of(True), gate_gradients=2))


def case_swapping_saver(contrib):
    optimizer = contrib.opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.05), 0.5)
    too_early = outcome(optimizer.swapping_saver)
    update = optimizer.minimize(loss_of(True))
    too_few = outcome(optimizer.swapping_saver, tf.trainable_variables())
    saver = optimizer.swapping_saver()
    with session() as opened, tempfile.TemporaryDirectory() as folder:
        opened.run(update)
        path = saver.save(opened, f"{folder}/model")
        saved = {
            name: tf.train.load_variable(path, name) for name, _ in tf.train.list_variables(path)
        }
    return [too_early, too_few, saved, variable_names()]


def case_clip_gradients_by_norm(contrib):
    clip = contrib.estimator.clip_gradients_by_norm
    wrapped = clip(tf.train.AdamOptimizer(), 1.0)
    wrapped.minimize(loss_of(True))
    facts = [wrapped.get_name(), wrapped.get_slot_names(), len(wrapped.variables())]
    return [facts, trained(lambda: clip(tf.train.MomentumOptimizer(0.1, 0.9), clip_norm=0.5))]


def case_training_ops(contrib):
    training = contrib.training

    def transform(pairs):
        doubled = training.multiply_gradients(pairs, {"model/table": 2.0})
        return training.clip_gradient_norms(doubled, 0.5)

    optimizer = tf.train.GradientDescentOptimizer(0.1)
    return train(
        training.create_train_op(
            loss_of(True), optimizer, transform_grads_fn=transform, summarize_gradients=True
        ),
        1,
    )


def case_optimize_loss(contrib):
    loss, step = loss_of(True), tf.train.get_global_step()
    return train(
        contrib.layers.optimize_loss(loss, step, tf.constant(0.1), "Adagrad", clip_gradients=1.0), 1
    )


def case_device_placement(contrib):
    strategy = contrib.training.GreedyLoadBalancingStrategy(2, contrib.training.byte_size_load_fn)
    with tf.device(tf.train.replica_device_setter(2, ps_strategy=strategy)):
        return [
            tf.get_variable(f"v{size}", [size], use_resource=False).device
            for size in (9, 2, 3, 5, 1)
        ]
