//! Where no discrete node bears on a continuous one, its posterior in every complete row has one
//! variance, and a mean that is linear in the row. Such rows need no plan, and only one read.

use super::{Group, System};
use crate::columns::split;
use crate::error::Result;
use crate::network::answer::are_moments_usable;
use crate::network::relevance::{Goal, relevant_nodes};
use crate::network::{Evidence, LARGEST_NUMBER, Network, Observed};
use crate::parallel::Workers;
use crate::simd::vectorised;

const JOB_ROWS: usize = 1 << 15;
/// The sums of this many rows stay in the cache while the columns pass by.
const STRETCH: usize = 1 << 12;

pub struct Regression<'a> {
    intercept: f64,
    /// The columns that bear on the target, with their slopes. The others are never read.
    terms: Vec<(&'a [f64], f64)>,
    pub variance: f64,
}

impl<'a> Regression<'a> {
    /// `None` if there is none, or if finding it would pass the budget.
    pub fn of(
        network: &Network,
        evidence: &Evidence<'a>,
        target: usize,
        budget: f64,
    ) -> Option<Self> {
        if evidence.columns.get(target)?.is_some() {
            return None;
        }
        let roles = evidence.roles();
        let is_relevant = relevant_nodes(network, &roles, &Goal::Posterior(vec![target]));
        let groups = Group::find_all(network, &roles, &is_relevant);
        let (group, place) = Group::holding(&groups, target)?;
        let group = &groups[group];
        if !(group.switches.is_empty() && group.has_one_key()) || group.bytes() > budget {
            return None;
        }
        let is_hidden = |&node: &usize| evidence.columns[node].is_none();
        let hidden = Vec::from_iter(group.members.iter().map(is_hidden));
        let system = System::new(network, group, &vec![0; hidden.len()], &hidden);

        let (mut intercept, mut slopes) = (0.0, vec![0.0; roles.len()]);
        for (&member, weight) in group.members.iter().zip(system.mean_weights(place)) {
            let node = &network.nodes[member];
            let weight = weight / node.variance(0).sqrt();
            intercept += weight * node.row(0)[0];
            slopes[member] -= weight;
            for (&input, slope) in node.inputs.iter().zip(&node.row(0)[1..]) {
                slopes[input] += weight * slope;
            }
        }
        let observed = evidence.columns.iter().zip(slopes);
        let terms = observed.filter_map(|(column, slope)| match (*column)? {
            Observed::Numbers(numbers) => Some(Some((numbers, slope))),
            // Discrete evidence may be impossible.
            Observed::States(_) => Some(None),
        });
        let mut terms: Vec<_> = terms.collect::<Option<_>>()?;
        terms.retain(|&(_, slope)| slope != 0.0);
        Some(Self {
            intercept,
            terms,
            variance: system.covariance(place, place),
        })
    }

    /// Writes NaN for a row with a gap or a huge number, which needs a plan after all.
    /// Tells whether there was none.
    pub fn write_means(&self, means: &mut [f64], workers: &Workers) -> Result<bool> {
        let jobs = split(0..means.len(), JOB_ROWS).zip(means.chunks_mut(JOB_ROWS));
        let write = |(rows, means): (std::ops::Range<usize>, &mut [f64])| {
            let mut squares = vec![0.0; STRETCH.min(means.len())];
            let stretches = rows.step_by(STRETCH).zip(means.chunks_mut(STRETCH));
            Ok(stretches.fold(true, |all, (first, means)| {
                all & vectorised(
                    #[inline(always)]
                    || self.write_stretch(first, &mut squares[..means.len()], means),
                )
            }))
        };
        let mut are_all_written = true;
        workers.fold(jobs, write, |job| are_all_written &= job)?;
        Ok(are_all_written)
    }

    #[inline(always)]
    fn write_stretch(&self, first: usize, squares: &mut [f64], means: &mut [f64]) -> bool {
        means.fill(self.intercept);
        squares.fill(0.0);
        let (fours, rest) = self.terms.as_chunks::<4>();
        for four in fours {
            add_terms(four, first, squares, means);
        }
        for term in rest {
            add_terms(&[*term], first, squares, means);
        }
        let mut are_all_usable = true;
        for (mean, &square) in means.iter_mut().zip(&*squares) {
            let is_usable = (square < LARGEST_NUMBER * LARGEST_NUMBER)
                & are_moments_usable(*mean, self.variance);
            *mean = if is_usable { *mean } else { f64::NAN };
            are_all_usable &= is_usable;
        }
        are_all_usable
    }
}

#[inline(always)]
fn add_terms<const N: usize>(
    terms: &[(&[f64], f64); N],
    first: usize,
    squares: &mut [f64],
    means: &mut [f64],
) {
    let mut terms = *terms;
    for (column, _) in &mut terms {
        *column = &column[first..][..means.len()];
    }
    for (row, (mean, square)) in means.iter_mut().zip(squares).enumerate() {
        let mut sums = (*mean, *square);
        for (column, slope) in terms {
            let number = column[row];
            sums = (sums.0 + slope * number, sums.1 + number * number);
        }
        (*mean, *square) = sums;
    }
}
