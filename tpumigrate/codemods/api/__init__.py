"""Rules for names and behaviour that changed in TensorFlow, NumPy and Python."""
