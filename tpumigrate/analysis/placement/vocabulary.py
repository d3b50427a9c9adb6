"""The calls that the survey looks for, by the last part of their names.

The last part is the same in contrib, in TensorFlow 2, in `tpu_support` and in a vendored copy.
"""

ESTIMATORS = {"TPUEstimator", "TPUTrainer"}
SPECS = {"TPUEstimatorSpec", "TPUStepSpec"}
STRATEGIES = {"TPUStrategy", "TPUStrategyV2"}
STRATEGY_RUNS = {"run", "experimental_run", "experimental_run_v2"}
JIT_KEYWORDS = {"jit_compile", "experimental_compile"}
COMPILERS = {"rewrite", "replicate", "shard", "batch_parallel", "split_compile_and_shard"}
DISTRIBUTES_DATASET = {"experimental_distribute_dataset", "make_dataset_iterator"}
DISTRIBUTES_FUNCTION = {
    "distribute_datasets_from_function",
    "experimental_distribute_datasets_from_function",
}
CONSUMERS = {"train", "fit", "evaluate", "predict"}
ENTRIES = {
    *(ESTIMATORS | SPECS | STRATEGY_RUNS | COMPILERS | CONSUMERS),
    *(DISTRIBUTES_DATASET | DISTRIBUTES_FUNCTION),
    *("compile", "train_and_evaluate"),
}

CALLS_ITS_ARGUMENTS = {
    *("cond", "smart_cond", "case", "switch_case", "while_loop", "repeat", "map_fn", "scan"),
    *("foldl", "foldr", "vectorized_map", "map_structure", "map", "Lambda", "RNN", "Sequential"),
    *("dynamic_rnn", "bidirectional_dynamic_rnn", "static_rnn", "MultiRNNCell", "TimeDistributed"),
}
FUNCTION_KEYWORDS = {"activation", "activation_fn", "normalizer_fn"}
WRAPS_A_FUNCTION = {"function", "make_template", "recompute_grad", "custom_gradient", "defun"}
SETS_SHAPE = {"set_shape", "ensure_shape", "reshape"}
MAKES_VARIABLE = {"Variable", "get_variable"}
UPDATES = {"minimize", "apply_gradients", "create_train_op", "optimize_loss"}
EDITS_COLLECTION = {"get_collection_ref", "clear_collection"}
SUMS_OVER_CORES = {"cross_replica_sum", "all_reduce"}

FOLLOWED = {
    *(ENTRIES | STRATEGIES | CALLS_ITS_ARGUMENTS | SETS_SHAPE | MAKES_VARIABLE),
    *(UPDATES | EDITS_COLLECTION | SUMS_OVER_CORES | {"CrossShardOptimizer", "scalar"}),
}
"""Any other call of TensorFlow's runs none of the project's code, unless it is given some."""
