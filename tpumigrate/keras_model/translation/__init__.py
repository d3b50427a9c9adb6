"""Turn each node of the graph into a stock layer, a weight or an expression."""
