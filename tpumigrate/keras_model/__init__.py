"""Write a traced model_fn as a Keras 3 module. Start reading at `convert.py`."""
