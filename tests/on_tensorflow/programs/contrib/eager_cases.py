import tempfile

import tensorflow.compat.v1 as tf
from helpers import outcome
from op_cases import written

EAGER = True


def case_iterator(contrib):
    iterator = contrib.eager.Iterator(tf.data.Dataset.range(4))
    return [iterator.next().numpy(), iterator.get_next().numpy(), [n.numpy() for n in iterator]]


def case_gradients(contrib):
    tfe = contrib.eager
    weight = tfe.Variable(3.0, name="weight")
    value, [(slope, variable)] = tfe.implicit_value_and_gradients(lambda x: x * weight**2)(2.0)
    cube = tfe.gradients_function(lambda x: x**3)(2.0)[0]
    return [
        value.numpy(),
        slope.numpy(),
        variable.name,
        cube.numpy(),
        tfe.defun(tf.square)(3).numpy(),
    ]


def case_metrics(contrib):
    mean, accuracy = contrib.eager.metrics.Mean("loss"), contrib.eager.metrics.Accuracy()
    echoes = [
        mean([1.0, 2.0]),
        mean([4.0, 8.0], weights=[0.5, 0.25]),
        accuracy([1, 2, 3], [1, 2, 0]),
    ]
    results = [mean.result().numpy(), accuracy.result().numpy(), mean.name, accuracy.name]
    mean.init_variables()
    mean(5)
    echoed = tf.nest.map_structure(lambda each: tf.convert_to_tensor(each).numpy(), echoes)
    return [results, echoed, mean.result().numpy(), outcome(accuracy, [1], [1, 2])]


def case_saver(contrib):
    weight = contrib.eager.Variable(3.0, name="weight")
    saver = contrib.eager.Saver([weight])
    with tempfile.TemporaryDirectory() as folder:
        path = saver.save(f"{folder}/model", global_step=2)
        weight.assign(0.0)
        saver.restore(path)
        return [path[len(folder) :], tf.train.list_variables(path), weight.numpy()]


def case_summaries(contrib):
    summary = contrib.summary
    tf.train.get_or_create_global_step().assign(4)
    with tempfile.TemporaryDirectory() as folder:
        with summary.create_file_writer(folder).as_default():
            summary.scalar("outside_any_condition", 1.0)
            with summary.always_record_summaries():
                summary.scalar("always", 2.0)
                mean = contrib.eager.metrics.Mean("mean")
                mean(3.0)
                mean.result()
            summary.flush()
        return written(folder)


def case_devices(contrib):
    return [contrib.eager.list_devices()[0], contrib.eager.num_gpus()]
