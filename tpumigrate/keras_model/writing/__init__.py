"""Choose names, and write the module."""
