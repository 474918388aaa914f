//! One class's weight, mean and centred scatter.
//!
//! Each batch of rows gives the scatter about its own mean, and batches are joined by the formula
//! of Chan, Golub and LeVeque (1979). Means are kept relative to a value from the data, so a large offset
//! costs no accuracy and a constant column's scatter is exactly 0.

use super::spread::Spread;
use crate::columns::TILE;
use crate::product::{add_outer_products, padded, triangle_cells, write_symmetric};
use crate::simd::{aligned, prefetch_after, vectorised};

/// A row and its weight.
pub type Row<'a> = (&'a [f64], f64);

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Each column on its own; a missing cell is skipped.
    Diagonal,
    /// Every pair of columns; a row with a missing cell is left out.
    Full,
}

pub struct Scatter {
    shape: Shape,
    /// The weight of the rows that were not left out.
    pub total: f64,
    /// By column, the weight of the cells that were present.
    pub weights: Vec<f64>,
    origin: Vec<f64>,
    /// The mean, less the origin.
    offset: Vec<f64>,
    /// The diagonal, or the lower triangle in padded rows.
    scatter: Vec<f64>,
}

/// Working memory for one batch of a full scatter.
#[derive(Default)]
pub struct Batch {
    weights: Vec<f64>,
    offset: Vec<f64>,
    centred: Vec<f64>,
    packed: Vec<f64>,
}

impl Scatter {
    pub fn new(shape: Shape, width: usize) -> Self {
        Self {
            shape,
            total: 0.0,
            weights: vec![0.0; width],
            origin: vec![0.0; width],
            offset: vec![0.0; width],
            scatter: vec![0.0; Self::cells(shape, width)],
        }
    }

    pub fn cells(shape: Shape, width: usize) -> usize {
        match shape {
            Shape::Diagonal => width,
            Shape::Full => triangle_cells(width),
        }
    }

    /// `otherwise` for a column with no cells.
    pub fn means(&self, otherwise: f64) -> impl Iterator<Item = f64> {
        let columns = self
            .weights
            .iter()
            .zip(self.origin.iter().zip(&self.offset));
        columns.map(move |(&weight, (origin, offset))| match weight > 0.0 {
            true => origin + offset,
            false => otherwise,
        })
    }

    /// Appends the diagonal, or the whole symmetric matrix.
    pub fn write_scatter(&self, out: &mut Vec<f64>) {
        let width = self.weights.len();
        match self.shape {
            Shape::Diagonal => out.extend(&self.scatter),
            Shape::Full => write_symmetric(&self.scatter, width, out),
        }
    }

    /// Adds rows of positive weight to a full scatter. If their sums are not finite, adds none and
    /// returns false.
    pub fn add(&mut self, rows: &[Row], batch: &mut Batch) -> bool {
        let Some((first, _)) = rows.first() else {
            return true;
        };
        if self.total == 0.0 {
            self.origin.copy_from_slice(first);
        }
        let total: f64 = rows.iter().map(|(_, weight)| weight).sum();
        if !vectorised(
            #[inline(always)]
            || batch.find_means(rows, total, &self.origin),
        ) {
            return false;
        }
        self.add_products(rows, total, batch);
        self.total += total;
        self.move_means(&batch.weights, &batch.offset);
        true
    }

    /// Adds rows to a diagonal scatter, given each column's centre, weight, Σ d and Σ d² for the
    /// deviations d from that centre.
    pub fn add_deviations(
        &mut self,
        total: f64,
        [centres, weights, sums, squares]: [&mut [f64]; 4],
    ) {
        vectorised(
            #[inline(always)]
            || {
                let width = self.weights.len();
                let (origin, scatter) = (&mut self.origin[..width], &mut self.scatter[..width]);
                let [centres, weights, squares] =
                    [&centres[..width], &weights[..width], &squares[..width]];
                let sums = &mut sums[..width];
                for j in 0..width {
                    let has_cells = weights[j] > 0.0;
                    let is_first = has_cells & (self.weights[j] == 0.0);
                    origin[j] = if is_first { centres[j] } else { origin[j] };
                    let mean = sums[j] / weights[j];
                    let own = squares[j] - sums[j] * mean;
                    // Rounding may leave it below 0. An overflow must stay NaN.
                    scatter[j] += if !has_cells | (own < 0.0) { 0.0 } else { own };
                    sums[j] = if has_cells {
                        centres[j] - origin[j] + mean
                    } else {
                        0.0
                    };
                }
                self.join_diagonal(weights, sums);
            },
        );
        self.total += total;
        self.move_means(weights, sums);
    }

    /// Fills an empty column of a diagonal scatter.
    pub fn set_column(&mut self, column: usize, spread: Spread) {
        self.weights[column] = spread.weight;
        self.origin[column] = spread.origin;
        self.offset[column] = spread.offset;
        self.scatter[column] = spread.scatter;
    }

    pub fn merge(&mut self, mut other: Self) {
        for column in 0..self.weights.len() {
            if self.weights[column] == 0.0 {
                self.origin[column] = other.origin[column];
            } else if other.weights[column] > 0.0 {
                other.offset[column] += other.origin[column] - self.origin[column];
            }
        }
        for (ours, theirs) in self.scatter.iter_mut().zip(&other.scatter) {
            *ours += theirs;
        }
        match self.shape {
            Shape::Diagonal => self.join_diagonal(&other.weights, &other.offset),
            Shape::Full => {
                let mut gap = vec![0.0; padded(self.weights.len())];
                self.write_gap(other.total, &other.offset, &mut gap);
                add_outer_products(&mut self.scatter, self.weights.len(), &gap, &mut Vec::new());
            }
        }
        self.total += other.total;
        self.move_means(&other.weights, &other.offset);
    }

    /// Adds the scatter between our means and those of newcomers.
    #[inline(always)]
    fn join_diagonal(&mut self, weights: &[f64], offset: &[f64]) {
        let ours = self.weights.iter().zip(&self.offset);
        let theirs = weights.iter().zip(offset);
        for ((scatter, ours), theirs) in self.scatter.iter_mut().zip(ours).zip(theirs) {
            let gap = theirs.1 - ours.1;
            *scatter += ours.0 * share(*theirs.0, *ours.0) * gap * gap;
        }
    }

    /// Writes the row whose outer product is the scatter between our mean and that of newcomers.
    fn write_gap(&self, weight: f64, offset: &[f64], gap: &mut [f64]) {
        let root = (self.total * share(weight, self.total)).sqrt();
        for ((gap, theirs), ours) in gap.iter_mut().zip(offset).zip(&self.offset) {
            *gap = root * (theirs - ours);
        }
    }

    fn move_means(&mut self, weights: &[f64], offset: &[f64]) {
        let ours = self.weights.iter_mut().zip(&mut self.offset);
        vectorised(
            #[inline(always)]
            move || {
                for ((weight, mean), (&new_weight, new_mean)) in
                    ours.zip(weights.iter().zip(offset))
                {
                    *mean += share(new_weight, *weight) * (new_mean - *mean);
                    *weight += new_weight;
                }
            },
        );
    }

    fn add_products(&mut self, rows: &[Row], total: f64, batch: &mut Batch) {
        let stride = padded(self.weights.len());
        let all = aligned(&mut batch.centred, (rows.len() + 1) * stride);
        let (gap, centred) = all.split_at_mut(stride);
        self.write_gap(total, &batch.offset, gap);
        vectorised(
            #[inline(always)]
            || {
                for (&(row, weight), centred) in rows.iter().zip(centred.chunks_exact_mut(stride)) {
                    prefetch_after(row, TILE * row.len());
                    let root = if weight == 1.0 { 1.0 } else { weight.sqrt() };
                    let centre = self.origin.iter().zip(&batch.offset);
                    for ((centred, value), (origin, offset)) in
                        centred.iter_mut().zip(row).zip(centre)
                    {
                        *centred = root * (value - origin - offset);
                    }
                }
            },
        );
        add_outer_products(
            &mut self.scatter,
            self.weights.len(),
            all,
            &mut batch.packed,
        );
    }
}

impl Batch {
    /// Finds each column's weight and mean, and tells whether the means are finite.
    #[inline(always)]
    fn find_means(&mut self, rows: &[Row], total: f64, origin: &[f64]) -> bool {
        let width = origin.len();
        self.weights.clear();
        self.weights.resize(width, total);
        self.offset.clear();
        self.offset.resize(width, 0.0);
        let sums = &mut self.offset[..width];
        // Four rows at a time, so that the sums are loaded and stored a quarter as often.
        let (fours, rest) = rows.split_at(rows.len() / 4 * 4);
        for first in 0..fours.len() / 4 {
            let row = |quarter: usize| {
                let (row, weight) = fours[quarter * fours.len() / 4 + first];
                (&row[..width], weight)
            };
            let rows = [row(0), row(1), row(2), row(3)];
            for j in 0..width {
                let term = |at: usize| rows[at].1 * (rows[at].0[j] - origin[j]);
                sums[j] += (term(0) + term(1)) + (term(2) + term(3));
            }
        }
        for &(row, weight) in rest {
            for ((sum, value), origin) in sums.iter_mut().zip(row).zip(origin) {
                *sum += weight * (value - origin);
            }
        }
        sums.iter_mut().for_each(|sum| *sum /= total);
        sums.iter().fold(true, |all, sum| all & sum.is_finite())
    }
}

/// The newcomers' share of the joint weight; 0 if there is none.
#[inline(always)]
fn share(newcomers: f64, present: f64) -> f64 {
    if newcomers > 0.0 {
        newcomers / (present + newcomers)
    } else {
        0.0
    }
}
