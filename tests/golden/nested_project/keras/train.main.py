# A script in a subfolder, run as `python train/main.py`; contrib arrives through a re-export.
import compat
from compat import tf, tpu

settings = compat.HParams(loop=2).parse("loop=7")
config = tpu.TPUConfig(steps_per_execution=settings.loop)
optimizer = tpu.CrossShardOptimizer(tf.train.GradientDescentOptimizer(0.1))
print(config.iterations_per_loop, type(optimizer).__name__)
