"""Simulated inputs, seeded."""

import numpy as np

ROWS, COLUMNS = 1_000_000, 32


def gaussian_classes(
    rows: int = ROWS, columns: int = COLUMNS, classes: int = 2
) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping Gaussian classes, in row-major float64."""
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    X = random.standard_normal((rows, columns))
    X += random.normal(scale=0.3, size=(classes, columns))[y]
    return X, y


def categorical_classes(
    rows: int = ROWS, classes: int = 2, categories: int = 16
) -> tuple[np.ndarray, np.ndarray]:
    """Codes whose frequencies depend on the class, in row-major int64."""
    X, y = gaussian_classes(rows, classes=classes)
    return (X * categories / 5 + categories / 2).clip(0, categories - 1).astype(np.int64), y
