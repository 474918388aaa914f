"""Apart from the other aliases, since it makes NumPy import its generators, which is slow."""

from typing import TypeAlias

import numpy as np

Seed: TypeAlias = int | np.random.Generator | None
