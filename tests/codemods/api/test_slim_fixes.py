from tests.helpers import check_noop, check_transformed

IMPORT = "from tpu_support import slim_fixes  # noqa: F401 (imported for its effect)\n"


def test_an_import_that_falls_back_to_tf_slim_gets_the_repairs():
    guarded = (
        "try:\n    from tensorflow.contrib import slim\n"
        "except ImportError:\n    import tf_slim as slim\n"
    )
    use = "slim.batch_norm(x)\n"
    check_transformed(guarded + use, IMPORT + guarded + use)


def test_a_function_that_works_needs_none():
    check_noop("import tf_slim\ntf_slim.layer_norm(x)\n")
