"""NetworkClassifier: its graph, its tables, and rows with gaps."""
