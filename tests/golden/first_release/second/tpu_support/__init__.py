"""What this project needs from TensorFlow 1 that TensorFlow 2 lacks.

Written here by tpumigrate, and yours to keep: nothing in it depends on that tool.
"""

import pkgutil

# Each folder of scripts has its own copy with only the modules it needs; let them see each other.
__path__ = pkgutil.extend_path(__path__, __name__)
