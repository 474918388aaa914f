"""scikit-learn estimators. Import them from `bayesift`."""
