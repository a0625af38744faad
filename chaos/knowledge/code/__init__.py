"""The product's source: a safe snapshot of it, an index, and the search that locates a report in it."""
