"""The five estimators that stand in for scikit-learn's naive Bayes family."""
