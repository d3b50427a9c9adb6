"""Make one graph of the traces, which holds for any batch size and for every mode."""
