"""Random networks, and their exact answers by brute force."""

from itertools import product

import numpy as np
import polars as pl
from hypothesis import strategies as st

import bayesift as bs
from bayesift import reference
from benches.data import tables_of

NY = ["n", "y"]


def binary(name, parents, yes):
    yes = np.reshape(yes, (2,) * len(parents))
    return bs.DiscreteNode(name, NY, parents, table=np.stack([1 - yes, yes], axis=-1))


def random_network(random, discrete, continuous=0, *, zeros=0.0, most_states=4, density=0.5):
    """Names are positions, which are not the order of the edges. States are numbers."""
    names = [*random.permutation(discrete).tolist(), *range(discrete, discrete + continuous)]
    sizes = dict(zip(names, random.integers(1, most_states + 1, discrete), strict=False))
    nodes = {}
    for place, name in enumerate(names):
        earlier = random.permutation(names[:place]).tolist()
        parents = [parent for parent in earlier if random.random() < density][:4]
        shape = [sizes[parent] for parent in parents if parent in sizes]
        if name in sizes:
            table = random.dirichlet(np.ones(sizes[name]), shape)
            table *= (random.random(table.shape) >= zeros) | (table == table.max(-1, keepdims=True))
            table /= table.sum(axis=-1, keepdims=True)
            nodes[name] = bs.DiscreteNode(name, range(sizes[name]), parents, table=table)
        else:
            nodes[name] = bs.GaussianNode(
                name,
                parents,
                intercept=random.normal(size=shape),
                coefficients=random.normal(size=[*shape, len(parents) - len(shape)]),
                variance=random.uniform(0.3, 2, size=shape),
            )
    return bs.BayesianNetwork(nodes[name] for name in sorted(nodes))


@st.composite
def small_networks(draw, most_discrete=8, continuous=(0, 0), zeros=(0.0, 0.3)):
    """A network, and a generator for further draws."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    counts = draw(st.integers(1, most_discrete)), draw(st.integers(*continuous))
    options = {
        "zeros": draw(st.sampled_from(zeros)),
        "density": draw(st.sampled_from([0.2, 0.5, 0.9])),
    }
    return random_network(random, *counts, **options), random


def random_evidence(net, random):
    share = random.random()
    return {
        name: random.choice(node.states) if isinstance(node, bs.DiscreteNode) else random.normal()
        for name, node in net.nodes.items()
        if random.random() < share
    }


def enumerated(net, evidence):
    """For every combination of discrete states: its joint probability with the evidence, and the
    mean and covariance of the continuous nodes given both."""
    joint = reference.joint_table(tables_of(net)).copy()
    first, count = joint.ndim, len(net.nodes) - joint.ndim
    for name in evidence.keys() & range(first):
        np.moveaxis(joint, name, 0)[np.arange(joint.shape[name]) != evidence[name]] = 0
    means, covs = np.zeros((*joint.shape, count)), np.zeros((*joint.shape, count, count))
    values = np.array([evidence.get(first + place, np.nan) for place in range(count)])
    for states in product(*map(range, joint.shape)) if count else ():
        intercepts, slopes, variances = np.zeros(count), np.zeros((count, count)), np.zeros(count)
        for place in range(count):
            node = net.nodes[first + place]
            row = tuple(states[parent] for parent in node.parents if parent < first)
            inputs = [parent - first for parent in node.parents if parent >= first]
            intercepts[place], variances[place] = node.intercept[row], node.variance[row]
            slopes[place, inputs] = node.coefficients[row]
        gaussian = reference.joint_gaussian(intercepts, slopes, variances)
        log, means[states], covs[states] = reference.condition(*gaussian, values)
        joint[states] *= np.exp(log)
    return joint, means, covs


def posterior(joint, *targets):
    return np.einsum(joint, range(joint.ndim), targets) / joint.sum()


def values(distribution):
    return list(distribution.values())


def blanked(frame, random, shares):
    """Each column with one of these shares of its cells unobserved."""
    return frame.with_columns(
        pl.when(pl.Series(random.random(len(frame)) >= random.choice(shares))).then(name)
        for name in frame.columns
    )


def skeleton(edges):
    return set(map(frozenset, edges))
