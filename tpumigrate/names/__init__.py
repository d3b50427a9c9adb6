"""What became of each TensorFlow name, looked up in the tables under `data/`."""
