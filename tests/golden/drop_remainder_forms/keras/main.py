# batch_and_drop_remainder applied directly, stored in a name, and in its padded form.
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

rows = tf.data.Dataset.range(7)
direct = rows.batch(3, drop_remainder=True)
later = lambda dataset: dataset.batch(batch_size=2, drop_remainder=True)
ragged = rows.map(lambda n: tf.fill([n % 3 + 1], n))
padded = ragged.padded_batch(
    4, [3], drop_remainder=True  # this comment must survive
)
with tf.Session() as sess:
    for batches in (direct, rows.apply(later), padded):
        count = batches.reduce(0, lambda n, _: n + 1)
        print(batches.output_shapes.as_list(), sess.run(count))
