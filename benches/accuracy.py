"""ROC AUC and log-loss on the public tables of real accounts, as means over five folds."""

import os
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold

import bayesift as bs

TABLES = ("instagram_kaggle", "instafake", "cresci2015", "github_bothawk")
MODELS = {"`naive`": {"model": "naive"}, "`naive`, uncalibrated": {"calibrate": False}}
# The day on which cresci2015, the only table with dates, was collected.
AS_OF = "2015-02-14"


def held_out_figures(folder: Path, name: str, spec: dict[str, object]) -> np.ndarray:
    table = pl.read_csv(folder / "accounts" / f"{name}.csv", infer_schema_length=None)
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(table, table["fake"])
    results = [
        bs.Screener.train(table[kept], spec=spec, as_of=AS_OF).evaluate(table[held])
        for kept, held in folds
    ]
    return np.mean([(fold.roc_auc, fold.log_loss) for fold in results], axis=0)


if __name__ == "__main__":
    folder = Path(os.environ.get("BAYESIFT_DATA", "../shared/data"))
    print(f"| Model | {' | '.join(TABLES)} | Mean |\n|---|{'--:|' * (len(TABLES) + 1)}")
    for title, spec in MODELS.items():
        figures = [held_out_figures(folder, name, spec) for name in TABLES]
        cells = [f"{auc:.3f} / {loss:.3f}" for auc, loss in [*figures, np.mean(figures, axis=0)]]
        print(f"| {title} | {' | '.join(cells)} |")
