"""Trace a model_fn for --keras-model, and check the module that is written from the traces.

The traces go to `tpumigrate.keras_model` as JSON, which `keras_model/graph/traces.py` describes.
"""
