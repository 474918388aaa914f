"""Draws maximum likelihood beside Bayesian estimation: `python estimation.py [picture.png]`."""

import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from sklearn.datasets import load_wine

import bayesift as bs

ML, BAYES, TRUTH = "tab:orange", "tab:blue", "0.45"
SAMPLES = bs.Gaussian(2, 1).sample(100, seed=4)


def sharpening(axes: Axes) -> None:
    prior, means = bs.GaussianMeanPrior(0, 4, noise_cov=1), np.linspace(-2, 4, 600)
    for n, shade in zip([0, 1, 5, 25, 100], np.linspace(0.3, 1, 5), strict=True):
        belief = prior.update(SAMPLES[:n])
        density = bs.Gaussian(belief.mean, belief.cov).pdf(means)
        axes.plot(means, density, color=plt.cm.Blues(shade), label=f"n = {n}")
    axes.axvline(2, color=TRUTH, linestyle=":", label="true mean")
    axes.set(title="The posterior sharpens (simulated)", xlabel="mean", ylabel="density")


def few_samples(axes: Axes) -> None:
    seen, x = SAMPLES[:3], np.linspace(-4, 8, 600)
    posterior = bs.NormalInverseWishart(mean=0, kappa=0.01, dof=3, scale=1).update(seen)
    axes.plot(x, bs.Gaussian(2, 1).pdf(x), color=TRUTH, linestyle=":", label="truth")
    axes.plot(x, bs.Gaussian.fit(seen).pdf(x), color=ML, label="maximum likelihood")
    axes.plot(x, posterior.predictive().pdf(x), color=BAYES, label="Bayesian predictive")
    axes.plot(seen, [2e-4] * 3, "k|", markersize=12, label="samples")
    axes.set(title="Three samples leave heavy tails (simulated)", xlabel="x", ylabel="density")
    axes.set(yscale="log", ylim=(1e-4, 30))


def uniform_tail(axes: Axes) -> None:
    def log_likelihood(x: np.ndarray, bound: np.ndarray) -> np.ndarray:
        return np.where(x <= bound, -np.log(bound), -np.inf)

    seen, x = [4, 7, 2, 8], np.linspace(0, 11, 551)
    bound = bs.maximize_likelihood(log_likelihood, seen, start=10)
    posterior = bs.GridPrior(np.linspace(0.01, 10, 1000), 0, log_likelihood).update(seen)
    axes.plot(x, np.exp(log_likelihood(x, bound)), color=ML, label="maximum likelihood")
    axes.plot(x, posterior.predictive().pdf(x), color=BAYES, label="Bayesian predictive")
    axes.plot(seen, [0.004] * 4, "k|", markersize=12, label="samples")
    axes.set(title="A uniform may exceed its largest sample", xlabel="x", ylabel="density")


def held_out_loss(axes: Axes) -> None:
    X, y = load_wine(return_X_y=True)
    sizes, random = [2, 4, 8, 12, 16, 20, 25, 30, 40], np.random.default_rng(0)

    def loss(estimation: str, size: int) -> float:
        drawn = [random.choice(np.flatnonzero(y == k), size, replace=False) for k in range(3)]
        is_drawn = np.isin(range(len(y)), drawn)
        # With 13 columns and fewer rows, maximum likelihood warns of a singular covariance.
        with warnings.catch_warnings(action="ignore", category=bs.BayesiftWarning):
            model = bs.GaussianBayes(estimation=estimation).fit(X[is_drawn], y[is_drawn])
        return -model.predict_log_proba(X)[range(len(y)), y][~is_drawn].mean()

    for estimation, colour, label in [
        ("ml", ML, "maximum likelihood"),
        ("bayes", BAYES, "Bayesian"),
    ]:
        losses = [np.mean([loss(estimation, size) for _ in range(20)]) for size in sizes]
        axes.plot(sizes, losses, "o-", color=colour, label=label)
    axes.axhline(np.log(3), color=TRUTH, linestyle=":", label="guessing")
    axes.set(title="Classifying wine, 13 columns", xlabel="training rows a class")
    axes.set(ylabel="held-out log-loss", yscale="log")


figure, panels = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
for draw, axes in zip(
    [sharpening, few_samples, uniform_tail, held_out_loss], panels.flat, strict=True
):
    draw(axes)
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "estimation.png", dpi=100)
