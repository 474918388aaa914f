"""WeightedBayes: the views of each column, their weights, and the model."""
