import glob
import os
import tempfile

import numpy as np
import tensorflow.compat.v1 as tf
from helpers import digest, numbers, outcome, run, session, tensor


def case_image_transforms(contrib):
    image, results = contrib.image, []
    for shape in [(5, 7), (5, 7, 2), (2, 5, 7, 2)]:
        for interpolation in ("NEAREST", "BILINEAR"):
            pixels = tensor(*shape)
            results += [
                image.rotate(pixels, 0.4, interpolation),
                image.translate(pixels, [1.3, -2], interpolation),
                image.transform(pixels, [1, 0.3, 0, 0.1, 1, 0, 0.01, 0], interpolation),
            ]
    results.append(image.rotate(tensor(2, 5, 7, 1), [0.3, -1.0]))
    results.append(image.transform(tensor(5, 7, 1), [1, 0, 0, 0, 1, 0, 0, 0], output_shape=[3, 9]))
    results.append(image.translate(tf.cast(tensor(5, 7, 3) * 99 + 99, tf.uint8), [[1, 1]]))
    facts = [[each.dtype.name, each.shape.as_list()] for each in results]
    return [facts, run([digest(each) for each in results]), outcome(image.rotate, tensor(3), 1.0)]


def case_image_gradient(contrib):
    pixels = tensor(1, 4, 4, 1)
    return run(tf.gradients(tf.square(contrib.image.rotate(pixels, 0.3, "BILINEAR")), pixels))


def case_image_matrices(contrib):
    turn = contrib.image.angles_to_projective_transforms([0.1, 0.7], 5.0, 7.0)
    shift = contrib.image.translations_to_projective_transforms([[1, 2], [3, 4]])
    matrices = contrib.image.flat_transforms_to_matrices(turn)
    composed = contrib.image.compose_transforms(turn, shift)
    return run([composed, matrices, contrib.image.matrices_to_flat_transforms(matrices * 2)])


def elements(dataset):
    following, found = tf.data.make_one_shot_iterator(dataset).get_next(), []
    with tf.Session() as opened:
        while not isinstance(found and found[-1], str):
            found.append(outcome(opened.run, following))
    return [[each.shape.as_list() for each in tf.nest.flatten(following)], found]


def case_data(contrib):
    data, rows = contrib.data, tf.data.Dataset.range(7)
    ragged = rows.map(lambda n: tf.fill([n % 3 + 1], n))
    datasets = [
        rows.apply(data.batch_and_drop_remainder(3)),
        ragged.apply(data.padded_batch_and_drop_remainder(3, [3], tf.constant(-1, tf.int64))),
        rows.apply(data.map_and_batch(lambda n: n * 2, 3, 2, True)),
        rows.apply(data.parallel_interleave(tf.data.Dataset.range, cycle_length=2)).take(6),
        rows.apply(data.sloppy_interleave(tf.data.Dataset.range, 1)).take(4),
        rows.batch(4).apply(data.unbatch()).apply(data.enumerate_dataset(5)),
        rows.apply(data.group_by_window(lambda n: n % 2, lambda _, group: group.batch(2), 2)),
        ragged.apply(data.bucket_by_sequence_length(tf.size, [3], [2, 2])).take(2),
    ]
    return [elements(each) for each in datasets]


def case_sliding_windows(contrib):
    slide, rows = contrib.data.sliding_window_batch, tf.data.Dataset.range(7)
    datasets = [
        rows.apply(slide(3)),
        rows.map(lambda n: (n, {"a": -n})).apply(slide(2, stride=3)),
        rows.map(lambda n: {"a": n}).apply(slide(2, window_shift=2, window_stride=3)),
    ]
    return [elements(each)[1] for each in datasets]


def case_element_shapes(contrib):
    pairs = tf.data.Dataset.range(5).map(lambda n: (n, [n, n])).batch(2)
    shapes = (tf.TensorShape([2]), tf.TensorShape([2, None]))
    return elements(pairs.apply(contrib.data.assert_element_shape(shapes)))


def case_read_batch_features(contrib):
    with tempfile.NamedTemporaryFile() as file:
        with tf.io.TFRecordWriter(file.name) as writer:
            for number in range(3):
                example = tf.train.Example()
                example.features.feature["n"].int64_list.value.append(number)
                writer.write(example.SerializeToString())
        features = {"n": tf.FixedLenFeature([], tf.int64)}
        return run(contrib.data.read_batch_features(file.name, 4, features, randomize_input=False))


def case_squeezable_dimensions(contrib):
    remove = contrib.framework.remove_squeezable_dimensions
    return run([remove(tensor(2, 1), tensor(2, seed=1)), remove(tensor(2), tensor(2, 1, seed=1))])


def case_reduce_dataset(contrib):
    reducer = contrib.data.Reducer(
        lambda _: np.int64(0), lambda total, n: total + n, lambda total: total * 2
    )
    return run(contrib.data.reduce_dataset(tf.data.Dataset.range(5), reducer))


def case_lookup(contrib):
    lookup, words = contrib.lookup, tf.constant(["a", "b", "c"])
    asked, ids = tf.constant(["c", "z"]), tf.constant([1, 9], tf.int64)
    table = lookup.HashTable(lookup.KeyValueTensorInitializer(words, [1, 2, 3]), -1, "shared")
    mutable = lookup.MutableHashTable(tf.string, tf.int64, -1)
    with tf.control_dependencies([mutable.insert(words[1:], ids)]):
        inserted = mutable.lookup(asked)
    with tempfile.NamedTemporaryFile("w") as file:
        print("z\nc", file=file, flush=True)
        return run([
            table.init,
            table.lookup(asked),
            inserted,
            lookup.index_table_from_tensor(mapping=words, num_oov_buckets=3).lookup(asked),
            lookup.string_to_index_table_from_tensor(words, 0, 7).lookup(asked),
            lookup.index_to_string_table_from_tensor(mapping=words).lookup(ids),
            lookup.string_to_index(asked, words),
            lookup.index_to_string(ids, words, "?"),
            lookup.index_table_from_file(file.name).lookup(asked),
            lookup.string_to_index_table_from_file(file.name, 1).lookup(asked),
        ])  # fmt: skip


def case_nn(contrib):
    nn, values = contrib.nn, tensor(2, 3)
    dropped = nn.alpha_dropout(tf.ones([400]), 0.7)
    return run([
        nn.scaled_softplus(values, 0.5),
        nn.scaled_softplus(values, 0.5, clip=0.4),
        nn.nth_element(values, 1),
        nn.alpha_dropout(values, 1.0),
        [tf.reduce_min(dropped), tf.reduce_max(dropped), tf.reduce_mean(tf.sign(dropped)) > 0],
        nn.deprecated_flipped_sigmoid_cross_entropy_with_logits(values, values**2),
        nn.deprecated_flipped_softmax_cross_entropy_with_logits(values, values**2),
        nn.deprecated_flipped_sparse_softmax_cross_entropy_with_logits(values, [0, 2]),
    ])  # fmt: skip


def case_signal(contrib):
    signal = contrib.signal
    spectrum = signal.stft(tensor(64), 16, 8)
    mel = signal.linear_to_mel_weight_matrix(4, 9)
    results = [
        tf.abs(spectrum), mel, signal.inverse_stft(spectrum, 16, 8), signal.hann_window(5),
        signal.hamming_window(6), signal.overlap_and_add(signal.frame(tensor(9), 4, 2), 2),
        signal.mfccs_from_log_mel_spectrograms(tensor(2, 4)),
    ]  # fmt: skip
    return run([digest(each) for each in results])


def case_stateless(contrib):
    draws = ("stateless_random_uniform", "stateless_random_normal", "stateless_truncated_normal")
    values = [getattr(contrib.stateless, name)([3], [1, 2]) for name in draws]
    return run([values, contrib.stateless.stateless_multinomial(tensor(1, 5), 4, [1, 2])])


def case_util(contrib):
    util = contrib.util
    return [util.constant_value(tensor(2)), util.make_ndarray(util.make_tensor_proto([1, 2]))]


def case_framework(contrib):
    framework, values = contrib.framework, tensor(2, 3)
    unknown = tf.placeholder_with_default(values, None)
    fed = tf.placeholder(tf.float32, name="fed")
    with tf.name_scope("outer"), tf.name_scope("inner"):
        scope = framework.get_name_scope()
    nest = framework.nest
    return [
        scope,
        framework.get_placeholders(tf.get_default_graph())[0] is fed,
        [nest.is_sequence([1]), nest.is_sequence("a"), nest.flatten_up_to([0, 0], [[1], 2])],
        outcome(framework.with_shape, [3, 2], values),
        outcome(framework.assert_scalar_int, 1.0),
        outcome(lambda: session().run(framework.with_same_shape(unknown[0], unknown))),
        run([
            framework.with_shape([2, 3], unknown), framework.with_same_shape(unknown, values),
            framework.assert_scalar_int(3), framework.reduce_sum_n([values, tensor(4)]),
            framework.sort(values), framework.argsort(values, direction="DESCENDING"),
            framework.smart_cond(True, lambda: values, lambda: -values),
        ]),
    ]  # fmt: skip


def case_checkpoints(contrib):
    framework = contrib.framework
    with tempfile.TemporaryDirectory() as folder:
        with tf.Graph().as_default():
            tf.get_variable("old/w", [2])
            tf.train.Saver().save(session(), f"{folder}/model")
        restored = framework.variable("new/w", [2], trainable=False)
        framework.init_from_checkpoint(folder, {"old/": "new/"})
        shapes = framework.load_checkpoint(folder).get_variable_to_shape_map()
        return [shapes, framework.list_variables(folder), run(restored)]


def case_embeddings(contrib):
    layers, ids = contrib.layers, tf.constant([[1, 1], [0, 2]])
    first = layers.embed_sequence(ids, 3, 2, scope="words")
    again = layers.embed_sequence(ids, unique=True, scope="words", reuse=True)
    sparse = tf.SparseTensor([[0, 0], [0, 1]], tf.constant([1, 2], tf.int64), [2, 2])
    pooled = layers.safe_embedding_lookup_sparse([tensor(3, 2)], sparse)
    return [again.shape.as_list(), run([first, again, layers.embed_sequence(ids, 3, 1), pooled])]


def written(folder):
    events = [e for path in glob.glob(f"{folder}/*") for e in tf.train.summary_iterator(path)]
    return sorted([e.step, v.tag, v.simple_value] for e in events for v in e.summary.value)


def case_summaries(contrib):
    summary, step = contrib.summary, tf.train.get_or_create_global_step()
    with tempfile.TemporaryDirectory() as folder:
        with summary.create_file_writer(folder, max_queue=100).as_default():
            summary.scalar("outside_any_condition", 1.0)
            with summary.always_record_summaries(), tf.name_scope("scope"):
                summary.scalar("always", 2.0, family="kind")
                summary.histogram("spread", tensor(3), step=7)
                summary.image("picture", tensor(1, 2, 2, 3))
            with summary.record_summaries_every_n_global_steps(2):
                summary.scalar("even", tf.cast(step, tf.float32))
            with summary.never_record_summaries():
                summary.scalar("never", 3.0)
            writes, flush = summary.all_summary_ops(), summary.flush()
            opened = session()
            summary.initialize(session=opened)
        with opened:
            for _ in range(3):
                opened.run(writes)
                opened.run(step.assign_add(1))
            opened.run(flush)
            return written(folder)


def case_keras(contrib):
    keras = contrib.keras
    model = keras.models.Sequential([keras.layers.Dense(2, "relu", input_shape=[3], name="only")])
    return run(model(tensor(2, 3)))


def case_mirrored_strategy(contrib):
    make = contrib.distribute.MirroredStrategy
    return [
        make(num_gpus=0).extended.worker_devices,
        make().num_replicas_in_sync,
        outcome(make, ["/cpu:0"], 1),
    ]


def case_profiler(contrib):
    product = tf.matmul(tensor(2, 3), tf.get_variable("w", [3, 4]))
    analyzer, graph = contrib.tfprof.model_analyzer, tf.get_default_graph()
    counted = analyzer.print_model_analysis(graph).total_parameters
    costed = analyzer.print_model_analysis(graph, tfprof_options=analyzer.FLOAT_OPS_OPTIONS)
    with session() as opened, tempfile.TemporaryDirectory() as folder:
        with contrib.tfprof.ProfileContext(folder, trace_steps=[1], dump_steps=[2]) as context:
            context.add_auto_profiling("scope", analyzer.TRAINABLE_VARS_PARAMS_STAT_OPTIONS, [1])
            values = [opened.run(product) for _ in range(4)]
        profiles = {
            step: each.total_parameters for step, each in context.get_profiles("scope").items()
        }
        return [counted, costed.total_float_ops, os.listdir(folder), profiles, values[1]]


def case_confusion_matrix(contrib):
    return run(
        contrib.metrics.confusion_matrix([0, 1], [1, 1], 3, weights=numbers(2), dtype=tf.float32)
    )


def case_tensor_like(_):
    if tf.__version__.startswith("1."):
        from tensorflow.python.framework.ops import register_dense_tensor_like_type
    else:
        from tpumigrate.templates.support.tensor_like import register_dense_tensor_like_type

    class Replicated:
        name = property(lambda self: "replicated")
        dtype = property(lambda self: tf.float32)

    before = tf.is_tensor(Replicated())
    register_dense_tensor_like_type(Replicated)
    return [before, tf.is_tensor(Replicated()), outcome(register_dense_tensor_like_type, dict)]
