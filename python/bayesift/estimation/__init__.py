"""Distributions and priors. Import them from `bayesift`."""
