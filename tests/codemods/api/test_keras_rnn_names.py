import pytest

from tests.helpers import findings_for, migrate, migrate_in_place, write_tree

RULE = "keras-rnn-names"
IMPORT = "from tpu_support import keras_rnn_names"
GRAPH = "import tensorflow as tf\n\nx = tf.placeholder('float')\n"


@pytest.mark.parametrize("target", ["estimator", "keras"])
@pytest.mark.parametrize(
    "code",
    [
        "tf.keras.layers.Bidirectional(tf.keras.layers.GRU(2))(x)",
        "from tensorflow.keras.layers import LSTM\nLSTM(2)(LSTM(2)(x))",
        "import functools\nfunctools.partial(tf.keras.layers.GRU, 2)()(x)",
        "{'gru': tf.keras.layers.GRU, 'lstm': tf.keras.layers.LSTM}[kind](2)(x)",
        "class Encoder(tf.keras.layers.LSTM):\n    pass",
        "tf.contrib.keras.layers.SimpleRNN(2)(x)",
        "tf.keras.layers.RNN(cells)(x)\nscaler.fit(data)\ntf.train.Saver()",
    ],
)
def test_graph_code_gets_the_old_names_once(code, target):
    result, _ = migrate(GRAPH + code + "\n", target=target)
    assert result.count(IMPORT) == 1
    assert migrate(result, target=target)[0] == result
    assert findings_for(RULE, result, target=target) == []


def test_code_that_already_runs_on_tensorflow_2_may_have_newer_checkpoints():
    code = """
        import tensorflow.compat.v1 as tf
        tf.disable_v2_behavior()
        tf.keras.layers.LSTM(2)(tf.placeholder("float"))
    """
    assert findings_for(RULE, code) == [(3, "manual")]
    assert IMPORT not in migrate(code)[0]
    assert IMPORT in migrate(code, unsafe_fixes=True)[0]


@pytest.mark.parametrize(
    "code",
    [
        GRAPH + "tf.keras.Sequential([tf.keras.layers.LSTM(2)]).fit(data)\n",
        GRAPH + "tf.keras.layers.ConvLSTM2D(1, 1, name='own')(x)\n",
        "import tensorflow as tf\n\ntf.random.set_seed(1)\ntf.keras.layers.LSTM(2)\n",
    ],
)
def test_names_that_do_not_matter_or_did_not_change(code):
    assert findings_for(RULE, code) == []


def test_the_convolutional_layer_has_another_default_name():
    assert findings_for(RULE, GRAPH + "tf.keras.layers.ConvLSTM2D(1, 1)(x)\n") == [(4, "manual")]


@pytest.mark.parametrize(
    ("code", "noted"),
    [
        ("class Own(tf.nn.rnn_cell.RNNCell):\n    inner = tf.keras.layers.GRU(2)", [5]),
        ("class Own(tf.keras.Model):\n    inner = tf.keras.layers.GRU(2)", []),
        ("tf.keras.layers.LSTM(2)\ntf.keras.layers.LSTMCell(2)", [5]),
        ("tf.keras.layers.LSTM(2)\ntf.keras.layers.LSTMCell(2, name='own')", []),
        ("tf.keras.layers.LSTM(2)\ntf.keras.layers.GRUCell(2)", []),
        ("tf.keras.layers.LSTM(2)\ntf.keras.layers.RNN([tf.keras.layers.LSTMCell(2)])", []),
    ],
)
def test_names_that_the_import_does_not_restore_get_a_note(code, noted):
    findings = findings_for(RULE, GRAPH + code + "\n")
    assert [line for line, status in findings if status == "note"] == noted


def test_a_layer_that_another_file_has_renamed_gets_the_old_names(tmp_path):
    alias = "from tensorflow.keras.layers import LSTM as Recurrent\n"
    use = f"import utils\n{GRAPH}utils.Recurrent(2)(x)\n"
    migrate_in_place(write_tree(tmp_path, {"utils.py": alias, "main.py": use}))
    assert IMPORT in (tmp_path / "main.py").read_text()
