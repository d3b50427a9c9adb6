"""The code that a smoke run injects into the user's process to guard, limit and observe it.

It runs on Python 3.7 or later, and does not import tpumigrate. NumPy and TensorFlow are imported
only after the script has imported TensorFlow, so that the environment variables that it sets count.
"""
