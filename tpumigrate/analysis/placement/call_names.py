"""The calls that the placement analysis looks for, by the last part of their names.

The last part is the same in contrib, in TensorFlow 2, in `tpu_support` and in a vendored copy.
"""

ESTIMATORS = {"TPUEstimator", "TPUTrainer"}
SPECS = {"TPUEstimatorSpec", "TPUStepSpec"}
PLAIN_SPEC = "EstimatorSpec"
OUTFEED_POSITIONS = {"eval_metrics": 4, "host_call": 7}
"""The arguments of a spec that hold a host function and its tensors."""
LEAVE_THE_DEVICE = {"init_scope", "outside_all_rewrites"}
"""Context managers whose block is built for the host. The second is Mesh TensorFlow's."""
STRATEGIES = {"TPUStrategy", "TPUStrategyV2"}
STRATEGY_RUNS = {"run", "experimental_run", "experimental_run_v2"}
JIT_KEYWORDS = {"jit_compile", "experimental_compile"}
COMPILERS = {
    "rewrite",
    "replicate",
    "shard",
    "batch_parallel",
    "split_compile_and_shard",
    "compile",
}
DISTRIBUTES_INPUT = {
    *("experimental_distribute_dataset", "make_dataset_iterator"),
    *("distribute_datasets_from_function", "experimental_distribute_datasets_from_function"),
}
CONSUMERS = {"train", "fit", "evaluate", "predict"}
EXPORTS = {"export_saved_model", "export_savedmodel"}
TAKE_INPUT = {*DISTRIBUTES_INPUT, *CONSUMERS, "train_and_evaluate"}
ENTRY_POINTS = ESTIMATORS | SPECS | STRATEGY_RUNS | COMPILERS | TAKE_INPUT | EXPORTS

CALLS_ITS_ARGUMENTS = {
    *("cond", "smart_cond", "case", "switch_case", "while_loop", "repeat", "map_fn", "scan"),
    *("foldl", "foldr", "vectorized_map", "map_structure", "map", "Lambda", "RNN", "Sequential"),
    *("dynamic_rnn", "bidirectional_dynamic_rnn", "static_rnn", "MultiRNNCell", "TimeDistributed"),
}
FUNCTION_KEYWORDS = {"activation", "activation_fn", "normalizer_fn"}
WRAPS_A_FUNCTION = {"function", "make_template", "recompute_grad", "custom_gradient", "defun"}
SETS_SHAPE = {"set_shape", "ensure_shape", "reshape"}
INITIAL_VALUES = {"Variable": (0, "initial_value"), "get_variable": (3, "initializer")}
"""The calls that make a variable, with the position and keyword of its initial value."""
UPDATES = {"minimize", "apply_gradients", "create_train_op", "optimize_loss"}
OPTIMIZER_POSITIONS = {"create_train_op": 1, "optimize_loss": 3}
"""The updates that take the optimizer as an argument; the others are its methods."""
BATCH_POSITIONS = {
    "batch": (0, 1),
    "padded_batch": (0, 3),
    "map_and_batch": (1, 3),
    "map_and_batch_with_legacy_function": (1, 3),
    "batch_and_drop_remainder": (0, None),
    "padded_batch_and_drop_remainder": (0, None),
}
"""The positions of `batch_size` and of `drop_remainder`, which is None if it is always dropped."""
EDITS_COLLECTION = {"get_collection_ref", "clear_collection"}
SUMS_OVER_CORES = {"cross_replica_sum", "all_reduce"}

FOLLOWED = {
    *(ENTRY_POINTS | STRATEGIES | CALLS_ITS_ARGUMENTS | SETS_SHAPE | INITIAL_VALUES.keys()),
    *(UPDATES | EDITS_COLLECTION | SUMS_OVER_CORES | {"CrossShardOptimizer", "scalar"}),
    *(PLAIN_SPEC, "SessionRunArgs"),
}
FOLLOWED_KEYWORDS = JIT_KEYWORDS | FUNCTION_KEYWORDS
"""A call of TensorFlow's is followed only if its name or one of its keywords is listed here."""

SIGNS_OF_TPU_WORK = {
    "TPU": ("Est", "Tra", "St"),
    "tpu.": ("r", "s", "b"),
    **dict.fromkeys(("xla.", "_compile", "trategy"), ("",)),
}
"""Prefixes, each with its suffixes. A file whose text has no such pair hands no work to a TPU.

One search for a prefix rules out all of its words.
"""
