//! Importance sampling. Each table is tilted towards the evidence below it, as loopy belief
//! propagation estimates that (Yuan and Druzdzel, 2003), and then adapted to what pilot runs find
//! (Cheng and Druzdzel, 2000). The weights undo both.

mod sampler;
mod tally;

use sampler::{BLOCK, Sampler};
use tally::{Estimates, Tally};

use super::answer::{check_near, check_targets};
use super::loopy::Loopy;
use super::relevance::{Goal, relevant_nodes};
use super::{Node, Query};
use crate::columns::split;
use crate::error::{Result, ensure};

/// The draws of one thread's job.
const JOB: usize = 4 * BLOCK;
const SWEEPS: usize = 8;
/// A pilot has this share of the draws, within these limits.
const PILOT_SHARE: usize = 50;
const PILOT_DRAWS: (usize, usize) = (2 * BLOCK, 64 * BLOCK);
/// Pilots go on until this share of their draws is effective, or for so many rounds.
const GOOD_SHARE: f64 = 0.5;
const ROUNDS: u64 = 4;
/// In adapting, a row of the last proposal counts as so many draws. A larger table is not adapted.
const INERTIA: f64 = 10.0;
const MOST_ADAPTED: usize = 1 << 12;

/// For each node, a table from which to draw it, or none if its own serves.
type Proposal = Vec<Vec<f64>>;

impl Query<'_> {
    /// The posterior of each set of `targets`, which is one node or several discrete ones.
    pub fn sampled(&self, targets: &[Vec<usize>], draws: usize, seed: u64) -> Result<Estimates> {
        targets
            .iter()
            .try_for_each(|nodes| check_targets(self.network, nodes))?;
        let goal = Goal::Posterior(targets.concat());
        let is_relevant = relevant_nodes(self.network, &self.evidence.roles(), &goal);
        let pilot = (draws / PILOT_SHARE).clamp(PILOT_DRAWS.0, PILOT_DRAWS.1);
        let proposal = self.proposal(&is_relevant, pilot, !seed)?;
        let found = self.estimates(&is_relevant, &proposal, targets, draws, seed)?;
        ensure!(
            found.effective > 0.0,
            "none of the {draws} draws agrees with the evidence, which may be impossible; take more draws"
        );
        Ok(found)
    }

    /// The one whose pilot had the most effective draws.
    fn proposal(&self, is_relevant: &[bool], draws: usize, seed: u64) -> Result<Proposal> {
        let nodes = &self.network.nodes;
        let tilts = Loopy::run(self, is_relevant, SWEEPS)?.likelihoods();
        // A barren node needs no weight, and so need not be drawn.
        let mut is_weighed =
            relevant_nodes(self.network, &self.evidence.roles(), &Goal::Probability);
        is_weighed
            .iter_mut()
            .zip(is_relevant)
            .for_each(|(own, is_relevant)| *own &= is_relevant);
        let is_hidden = |node: usize| {
            is_weighed[node]
                && !nodes[node].is_continuous()
                && self.evidence.columns[node].is_none()
        };
        let tilt = |node: usize| {
            if is_hidden(node) {
                tilted(&nodes[node], &tilts[node])
            } else {
                Vec::new()
            }
        };
        let adapted = (0..nodes.len())
            .filter(|&node| is_hidden(node) && nodes[node].table.len() <= MOST_ADAPTED);
        let families = Vec::from_iter(
            adapted
                .clone()
                .map(|node| [&nodes[node].parents[..], &[node]].concat()),
        );

        let (mut next, mut best) = (
            Vec::from_iter((0..nodes.len()).map(tilt)),
            (0.0, Vec::new()),
        );
        for round in 0..ROUNDS {
            let pilot = self.estimates(
                &is_weighed,
                &next,
                &families,
                draws,
                seed.wrapping_sub(round),
            )?;
            if pilot.effective >= best.0 {
                best = (pilot.effective, next.clone());
            }
            if pilot.effective >= GOOD_SHARE * draws as f64 || pilot.effective == 0.0 {
                break;
            }
            for (node, shares) in adapted.clone().zip(&pilot.values) {
                for (old, share) in next[node].iter_mut().zip(shares) {
                    *old = INERTIA * *old + pilot.effective * share;
                }
                next[node]
                    .chunks_mut(nodes[node].states)
                    .for_each(normalise);
            }
        }
        Ok(best.1)
    }

    fn estimates(
        &self,
        is_drawn: &[bool],
        proposal: &Proposal,
        targets: &[Vec<usize>],
        draws: usize,
        seed: u64,
    ) -> Result<Estimates> {
        let sampler = Sampler::new(self.network, self.evidence, is_drawn, proposal);
        let nothing = Tally::new(self.network, targets, &sampler.first(seed))?;
        let mut total = nothing.clone();
        let size = (draws / 32).next_multiple_of(BLOCK).clamp(JOB, 4 * JOB);
        let job = |draws| Ok(sampler.run(draws, seed, nothing.clone()));
        self.workers
            .fold(split(0..draws, size), job, |part| total.merge(&part))?;
        check_near(total.log_scale)?;
        Ok(total.estimates(self.evidence))
    }
}

fn tilted(node: &Node, tilt: &[f64]) -> Vec<f64> {
    let mut table = node.table.clone();
    for row in table.chunks_mut(node.states) {
        if row.iter().zip(tilt).any(|(p, tilt)| p * tilt > 0.0) {
            row.iter_mut().zip(tilt).for_each(|(p, tilt)| *p *= tilt);
            normalise(row);
        }
    }
    table
}

fn normalise(row: &mut [f64]) {
    let total: f64 = row.iter().sum();
    row.iter_mut().for_each(|share| *share /= total);
}
