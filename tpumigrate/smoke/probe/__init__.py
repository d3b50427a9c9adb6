"""Runs inside the user's interpreter: Python 3.7 or later, and nothing but the standard library.

NumPy and TensorFlow are imported only after the script has imported TensorFlow itself, so that
the environment variables that it sets first still count.
"""
