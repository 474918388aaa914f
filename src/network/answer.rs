//! Reading a target's posterior from a block.

use super::Network;
use super::gaussian::Group;
use super::plan::Plan;
use super::program::Block;
use crate::error::{Result, ensure};

pub fn check_targets(network: &Network, targets: &[usize]) -> Result<()> {
    let is_usable = |(place, target): (usize, &usize)| {
        network
            .nodes
            .get(*target)
            .is_some_and(|node| targets.len() == 1 || !node.is_continuous())
            && !targets[..place].contains(target)
    };
    ensure!(
        !targets.is_empty() && targets.iter().enumerate().all(is_usable),
        "the targets must be one node, or distinct discrete nodes"
    );
    Ok(())
}

/// An estimate adds up log densities, and far in a tail rounding takes their differences.
pub fn check_near(greatest_log: f64) -> Result<()> {
    ensure!(
        !(f64::MIN < greatest_log && greatest_log < -1e12),
        "a continuous value is so far in a tail that rounding would hide an estimate; correct it, \
         leave it missing, or use the exact method"
    );
    Ok(())
}

/// A mixture's variance takes in squared gaps between such means.
#[inline(always)]
pub fn are_moments_usable(mean: f64, variance: f64) -> bool {
    (8.0 * mean * mean + 2.0 * variance).is_finite()
}

pub fn check_moments(network: &Network, node: usize, mean: f64, variance: f64) -> Result<()> {
    ensure!(
        are_moments_usable(mean, variance),
        "the posterior of node {} is too large to work with; use larger units",
        network.nodes[node].name
    );
    Ok(())
}

/// Reads a posterior from a plan's first root.
pub struct Answer {
    target: usize,
    cells: usize,
    /// For a continuous target, its group and its place there.
    member: Option<(usize, usize)>,
}

impl Answer {
    pub fn new(plan: &Plan, target: usize) -> Self {
        Self {
            target,
            cells: plan.factors[plan.roots[0]].cells as usize,
            member: Group::holding(&plan.groups, target),
        }
    }

    pub fn width(&self) -> usize {
        if self.member.is_some() {
            3 * self.cells
        } else {
            self.cells
        }
    }

    /// Writes the posteriors in `lanes` to `out`, which has `width` numbers for each row from `first`.
    /// A mixture with room to spare is filled with parts of weight 0.
    pub fn write(
        &self,
        block: &mut Block,
        lanes: &[usize],
        (first, width): (usize, usize),
        out: &mut [f64],
    ) -> Result<()> {
        let (root, arithmetic) = (block.plan().roots[0], block.arithmetic);
        let (view, step) = (block.cells(root), self.width() / self.cells);
        for &lane in lanes {
            let out = &mut out[(block.rows[lane] - first) * width..][..width];
            if self.member.is_some() {
                out.as_chunks_mut().0.fill([0.0, 0.0, 1.0]);
            }
            arithmetic.normalise(view.of(lane), out.iter_mut().step_by(step));
        }
        let Some((group, place)) = self.member else {
            return Ok(());
        };
        let (network, evidence) = (block.program.network, block.program.evidence);
        block.for_alike(group, lanes.iter().copied(), |block, alike| {
            for cell in 0..self.cells {
                let start = |row: usize| (row - first) * width + 3 * cell;
                if alike.rows.iter().all(|&row| out[start(row)] == 0.0) {
                    continue;
                }
                let given = block.condition(group, root, cell, alike.rows).solved();
                let (means, variance) = (given.means(place), given.covariance(place, place));
                for (at, &row) in alike.rows.iter().enumerate() {
                    let part = &mut out[start(row)..][..3];
                    if part[0] > 0.0 {
                        let observed = || evidence.number(self.target, row);
                        part[1] = means.map_or_else(observed, |means| means[at]);
                        part[2] = variance;
                        check_moments(network, self.target, part[1], variance)?;
                    }
                }
            }
            Ok(())
        })
    }
}
