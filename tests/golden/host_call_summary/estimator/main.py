# A host_call writes contrib summaries every second step; read them back from disk.
import glob
import tempfile
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import summary_ops_v2

tf.disable_v2_behavior()


def host_fn(step, value):
    with summary_ops_v2.create_file_writer(out + "/host", max_queue=0).as_default():
        with summary_ops_v2.record_summaries_every_n_global_steps(2, step[0]):
            summary_ops_v2.scalar("triple", value[0], step=step[0])
            return tf.summary.all_v2_summary_ops()


def model_fn(features, mode, params):
    bump = tf.assign_add(tf.train.get_global_step(), 1)
    step = tf.reshape(bump, [1])
    return tf.estimator.tpu.TPUEstimatorSpec(mode, loss=tf.reduce_sum(features), train_op=bump,
                                           host_call=(host_fn, [step, 3.0 * tf.to_float(step)]))


with tempfile.TemporaryDirectory() as out:
    est = tf.estimator.tpu.TPUEstimator(model_fn, config=tf.estimator.tpu.RunConfig(model_dir=out),
                                      use_tpu=False, eval_on_tpu=False, train_batch_size=1)
    est.train(lambda params: tf.data.Dataset.from_tensors([1.0]).repeat(), max_steps=4)
    events = [e for f in glob.glob(out + "/host/*") for e in tf.train.summary_iterator(f)]
    print(sorted((e.step, v.tag) for e in events for v in e.summary.value))
