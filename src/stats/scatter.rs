//! One class's weight, mean and centred scatter.
//!
//! Each batch of rows is centred on its own mean, and batches are joined by the formula of Chan,
//! Golub and LeVeque (1979). Means are kept relative to a value from the data, so a large offset
//! costs no accuracy and a constant column's scatter is exactly 0.

use super::spread::Spread;
use crate::columns::TILE;
use crate::product::{add_outer_products, padded, symmetric, triangle_cells};
use crate::simd::{aligned, prefetch, vectorised};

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

/// Working memory for one batch.
#[derive(Default)]
pub struct Batch {
    weights: Vec<f64>,
    offset: Vec<f64>,
    centred: Vec<f64>,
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

    /// 0 for a column with no cells.
    pub fn means(&self) -> impl Iterator<Item = f64> {
        let has_cells = |column: usize| self.weights[column] > 0.0;
        let mean = move |column| {
            if has_cells(column) {
                self.origin[column] + self.offset[column]
            } else {
                0.0
            }
        };
        (0..self.weights.len()).map(mean)
    }

    /// Appends the diagonal, or the whole symmetric matrix.
    pub fn write_scatter(&self, out: &mut Vec<f64>) {
        let width = self.weights.len();
        match self.shape {
            Shape::Diagonal => out.extend(&self.scatter),
            Shape::Full => out.extend(symmetric(&self.scatter, width)),
        }
    }

    /// Adds rows of positive weight. If their sums are not finite, adds none and returns false.
    /// Only a diagonal scatter may be told that there are `MISSING` cells.
    pub fn add<const MISSING: bool>(&mut self, rows: &[Row], batch: &mut Batch) -> bool {
        if rows.is_empty() {
            return true;
        }
        for column in (0..self.weights.len()).filter(|&column| self.weights[column] == 0.0) {
            let first = rows
                .iter()
                .map(|(row, _)| row[column])
                .find(|value| !value.is_nan());
            self.origin[column] = first.unwrap_or(0.0);
        }
        let total: f64 = rows.iter().map(|(_, weight)| weight).sum();
        if !vectorised(
            #[inline(always)]
            || batch.find_means::<MISSING>(rows, total, &self.origin),
        ) {
            return false;
        }
        match self.shape {
            Shape::Diagonal => vectorised(
                #[inline(always)]
                || {
                    add_squares::<MISSING>(rows, &self.origin, &batch.offset, &mut self.scatter);
                    self.join_diagonal(&batch.weights, &batch.offset);
                },
            ),
            Shape::Full => self.add_products(rows, total, batch),
        }
        self.total += total;
        self.move_means(&batch.weights, &batch.offset);
        true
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
                add_outer_products(&mut self.scatter, self.weights.len(), &gap);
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
        add_outer_products(&mut self.scatter, self.weights.len(), all);
    }
}

impl Batch {
    /// Finds each column's weight and mean, and tells whether the means are finite.
    #[inline(always)]
    fn find_means<const MISSING: bool>(
        &mut self,
        rows: &[Row],
        total: f64,
        origin: &[f64],
    ) -> bool {
        self.offset.clear();
        self.offset.resize(origin.len(), 0.0);
        self.weights.clear();
        self.weights
            .resize(origin.len(), if MISSING { 0.0 } else { total });
        add_up::<0>(
            rows,
            origin,
            origin,
            &mut self.offset,
            |value, origin, _| {
                if MISSING && value.is_nan() {
                    0.0
                } else {
                    value - origin
                }
            },
        );
        if MISSING {
            add_up::<0>(rows, origin, origin, &mut self.weights, |value, _, _| {
                f64::from(!value.is_nan())
            });
        }
        let mut are_finite = true;
        for (offset, &weight) in self.offset.iter_mut().zip(&self.weights) {
            *offset = if weight > 0.0 { *offset / weight } else { 0.0 };
            are_finite &= offset.is_finite();
        }
        are_finite
    }
}

#[inline(always)]
fn add_squares<const MISSING: bool>(
    rows: &[Row],
    origin: &[f64],
    offset: &[f64],
    sums: &mut [f64],
) {
    add_up::<1>(rows, origin, offset, sums, |value, origin, offset| {
        let centred = value - origin - offset;
        if MISSING && value.is_nan() {
            0.0
        } else {
            centred * centred
        }
    });
}

/// Adds to each column's sum the weighted `term(value, origin, offset)` of every row.
///
/// The two passes over a tile each ask for half of the next tile, so that memory is never idle.
#[inline(always)]
fn add_up<const PASS: usize>(
    rows: &[Row],
    origin: &[f64],
    offset: &[f64],
    sums: &mut [f64],
    term: impl Fn(f64, f64, f64) -> f64,
) {
    let width = sums.len();
    let (origin, offset) = (&origin[..width], &offset[..width]);
    // Four rows at a time, so that the sums are loaded and stored a quarter as often.
    let (quads, rest) = rows.as_chunks::<4>();
    for &[(a, wa), (b, wb), (c, wc), (d, wd)] in quads {
        let (a, b, c, d) = (&a[..width], &b[..width], &c[..width], &d[..width]);
        for row in [[a, b], [c, d]][PASS] {
            for j in (0..width).step_by(8) {
                prefetch(row.as_ptr().wrapping_add(TILE * width + j).cast());
            }
        }
        for j in 0..width {
            let term = |row: &[f64]| term(row[j], origin[j], offset[j]);
            sums[j] += (wa * term(a) + wb * term(b)) + (wc * term(c) + wd * term(d));
        }
    }
    for &(row, weight) in rest {
        let row = &row[..width];
        for j in 0..width {
            sums[j] += weight * term(row[j], origin[j], offset[j]);
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(shape: Shape, batches: &[&[[f64; 2]]]) -> (Vec<f64>, Vec<f64>) {
        let mut whole = Scatter::new(shape, 2);
        for batch in batches {
            let rows: Vec<Row> = batch.iter().map(|row| (&row[..], 1.0)).collect();
            let mut part = Scatter::new(shape, 2);
            assert!(part.add::<false>(&rows, &mut Batch::default()));
            whole.merge(part);
        }
        let mut scatter = Vec::new();
        whole.write_scatter(&mut scatter);
        (whole.means().collect(), scatter)
    }

    #[test]
    fn a_large_offset_costs_nothing_and_a_constant_has_no_scatter() {
        let rows = [0.0, 1.0, 3.0, 4.0].map(|value| [1e15 + value, 0.1]);
        let batches = [&rows[..2], &[], &rows[2..]];
        let means = vec![1e15 + 2.0, 0.1];
        assert_eq!(
            summary(Shape::Diagonal, &batches),
            (means.clone(), vec![10.0, 0.0])
        );
        assert_eq!(
            summary(Shape::Full, &batches),
            (means, vec![10.0, 0.0, 0.0, 0.0])
        );
    }
}
