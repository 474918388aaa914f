"""Learns a belief network from simulated accounts, and questions it.

The two rates are modelled by their logarithms, which are nearer to Gaussian. No figure here is
about real accounts.
"""

import numpy as np
import polars as pl

import bayesift as bs


def simulate(rows: int, seed: int) -> pl.DataFrame:
    """Fakes post little and often lack an avatar. An account that posts more makes more friends."""
    random = np.random.default_rng(seed)
    is_fake = random.random(rows) < 0.11
    has_avatar = random.random(rows) < np.where(is_fake, 0.1, 0.8)
    posts = random.normal(np.where(is_fake, -4.0, -2.4), np.where(is_fake, 1.4, 1.0))
    friends = random.normal(np.where(is_fake, -1.2, 0.0) + 0.4 * has_avatar + 0.5 * posts, 0.7)
    return pl.DataFrame(
        {
            "authenticity": np.where(is_fake, "fake", "real"),
            "avatar": np.where(has_avatar, "yes", "no"),
            "posts_per_day": posts,
            "friends_per_day": friends,
        }
    )


accounts = simulate(20_000, seed=0)

# Rows alone cannot tell cause from effect here, so say that nothing causes authenticity.
edges = bs.learn_structure(accounts, forbidden=[("avatar", "authenticity")])
print("Learned from simulated accounts:", *(f"  {a} -> {b}" for a, b in edges), sep="\n")

# Suppose that only one account in ten has been checked. EM learns from the others too.
is_checked = pl.int_range(pl.len()) % 10 == 0
net = bs.BayesianNetwork.fit(accounts.with_columns(pl.when(is_checked).then("authenticity")), edges)
print(f"\nWith a tenth of the labels, EM took {net.fit_report.iterations} iterations.\n")

for story, evidence in {
    "nothing": {},
    "no avatar": {"avatar": "no"},
    "no avatar, 0.1 posts and 0.2 friends a day": {
        "avatar": "no",
        "posts_per_day": np.log(0.1),
        "friends_per_day": np.log(0.2),
    },
    "0.01 friends a day": {"friends_per_day": np.log(0.01)},
}.items():
    print(f"P(fake | {story}) = {net.query('authenticity', evidence)['fake']:.3f}")

for kind in ("real", "fake"):
    typical = np.exp(net.query("friends_per_day", {"authenticity": kind}).mean)
    print(f"A typical {kind} account makes {typical:.2f} friends a day.")

unseen = simulate(5000, seed=1)
fake = net.nodes["authenticity"].states.index("fake")
is_flagged = net.predict_proba(unseen, "authenticity")[:, fake] > 0.5
accuracy = np.mean(is_flagged == (unseen["authenticity"].to_numpy() == "fake"))
print(f"It is right about {accuracy:.1%} of further simulated accounts.")
