//! How much of a continuous column its parents explain.

use super::tally::{Cases, Tally};
use crate::columns::Table;
use crate::error::Result;
use crate::parallel::Workers;
use crate::product::add_multiple;
use crate::stats::{Labels, Shape, moments};

/// A smaller share of a column's variance is rounding.
const RESOLUTION: f64 = 1e-12;

/// The moments of some continuous nodes, in each combination of some discrete ones that occurs.
pub struct Regressions {
    /// Ascending.
    nodes: Vec<usize>,
    combinations: Vec<Combination>,
}

struct Combination {
    weight: f64,
    scatter: Vec<f64>,
    /// By node, whether its spread is more than the rounding of its values.
    varies: Vec<bool>,
}

impl Regressions {
    pub fn new(
        cases: &Cases,
        switches: &[usize],
        nodes: Vec<usize>,
        workers: &Workers,
    ) -> Result<Self> {
        let mut combinations = Vec::new();
        if nodes.is_empty() {
            return Ok(Self {
                nodes,
                combinations,
            });
        }
        let (rows, columns) = (cases.continuous.rows(), cases.continuous.columns());
        let column = |node: &usize| columns[node - cases.first_continuous()].clone();
        let table = Table::new(rows, nodes.iter().map(column).collect())?;
        let tally = Tally::new(cases, switches);
        let weights = cases.weights.as_deref();
        let labels = Labels::new(rows, &tally.cell_of_row, tally.counts.len(), weights)?;
        let found = moments(&table, Some(labels), Shape::Full, None, workers)?;
        for class in found.classes.into_iter().flatten() {
            let mut scatter = Vec::new();
            class.write_scatter(&mut scatter);
            let varies = |(mean, square): (f64, &f64)| {
                (square / class.total).sqrt() > 2.0 * f64::EPSILON * mean.abs()
            };
            let squares = scatter.iter().step_by(nodes.len() + 1);
            combinations.push(Combination {
                weight: class.total,
                varies: class.means(0.0).zip(squares).map(varies).collect(),
                scatter,
            });
        }
        Ok(Self {
            nodes,
            combinations,
        })
    }

    /// Of all continuous nodes, with no discrete parent.
    pub fn overall(cases: &Cases, workers: &Workers) -> Result<Self> {
        Self::new(
            cases,
            &[],
            (cases.first_continuous()..cases.nodes()).collect(),
            workers,
        )
    }

    /// The mean square of a node about its mean in each combination; 0 for a constant.
    pub fn variance(&self, node: usize) -> f64 {
        let (squares, weight) = self.combinations.iter().fold((0.0, 0.0), |sums, one| {
            let squares = self.residual_squares(one, node, &[]);
            (sums.0 + squares, sums.1 + one.weight)
        });
        squares / weight
    }

    /// The log-likelihood of the regressions, less that of one Gaussian of this `variance`.
    ///
    /// A combination whose rows are too few to leave a residual gains nothing, not infinity.
    pub fn gain(&self, child: usize, inputs: &[usize], variance: f64) -> f64 {
        let gain = |one: &Combination| {
            let share = self.residual_squares(one, child, inputs) / one.weight / variance;
            -0.5 * one.weight * share.max(RESOLUTION).ln()
        };
        let counts = |one: &&Combination| variance > 0.0 && one.weight > (inputs.len() + 1) as f64;
        self.combinations.iter().filter(counts).map(gain).sum()
    }

    /// By Gaussian elimination, passing over an input that the earlier ones determine.
    fn residual_squares(&self, combination: &Combination, child: usize, inputs: &[usize]) -> f64 {
        let place = |node: &usize| self.nodes.partition_point(|other| other < node);
        if !combination.varies[place(&child)] {
            return 0.0;
        }
        let places = inputs.iter().chain([&child]).map(place);
        let places: Vec<usize> = places.filter(|&at| combination.varies[at]).collect();
        let entry = |i: usize, j: usize| combination.scatter[i * self.nodes.len() + j];
        let row = |&i: &usize| places.iter().map(|&j| entry(i, j)).collect();
        let mut matrix: Vec<Vec<f64>> = places.iter().map(row).collect();
        let last = places.len() - 1;
        for (pivot, &input) in places[..last].iter().enumerate() {
            let (done, rest) = matrix.split_at_mut(pivot + 1);
            let top = &done[pivot];
            if top[pivot] > RESOLUTION * entry(input, input) {
                for row in rest {
                    let ratio = row[pivot] / top[pivot];
                    add_multiple(row, -ratio, top);
                }
            }
        }
        matrix[last][last]
    }
}
