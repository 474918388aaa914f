"""Speed of bayesift beside its NumPy reference and its peers. Run `make bench`."""
