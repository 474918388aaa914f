//! A Gaussian or Student-t log density over several columns, through its Cholesky factor.

use pulp::{Simd, WithSimd};

use crate::columns::TILE;
use crate::error::{Result, ensure};
use crate::parallel::Workers;
use crate::product::{self, MAX_WIDTH, add_multiple};
use crate::simd::{aligned, dispatch, ln_1p_nonnegative, vectorised};

/// The rows of the whitening matrix that are applied at once.
const HEIGHT: usize = 4;

pub struct Density {
    mean: Vec<f64>,
    /// The inverse of the Cholesky factor, a column after another.
    whitening: Vec<f64>,
    /// Its lower triangle once more: for each [`HEIGHT`] rows, their part of column after column.
    bands: Vec<Vec<f64>>,
    /// Half the logarithm of the determinant.
    log_volume: f64,
    /// Infinite for a Gaussian.
    dof: f64,
    /// The constant of a standard density in 0, 1, 2 and so on dimensions.
    normalisers: Vec<f64>,
}

impl Density {
    /// `factor` is the lower Cholesky factor, row after row.
    pub fn new(
        mean: &[f64],
        factor: &[f64],
        dof: f64,
        normalisers: &[f64],
        workers: &Workers,
    ) -> Result<Self> {
        let size = mean.len();
        ensure!(
            factor.len() == size * size && normalisers.len() == size + 1 && dof > 0.0,
            "a density's parts differ in their dimensions"
        );
        let mut whitening = vec![0.0; size * size];
        let columns = whitening.chunks_mut(size.max(1)).enumerate();
        workers
            .for_cells(size * size / 8)
            .for_each(columns, |(column, solution)| {
                for row in column..size {
                    let known = dot(&factor[row * size..][column..row], &solution[column..row]);
                    solution[row] = (f64::from(row == column) - known) / factor[row * size + row];
                }
                Ok(())
            })?;
        let band = |top: usize| {
            let columns = whitening.chunks(size).take(top + HEIGHT);
            let part = |column: &[f64]| {
                std::array::from_fn::<_, HEIGHT, _>(|row| {
                    column.get(top + row).map_or(0.0, |&entry| entry)
                })
            };
            columns.flat_map(part).collect()
        };
        let bands = (0..size).step_by(HEIGHT).map(band).collect();
        let log_volume: f64 = factor
            .iter()
            .step_by(size + 1)
            .map(|pivot| pivot.ln())
            .sum();
        ensure!(
            [mean, &whitening, normalisers, &[log_volume]]
                .into_iter()
                .flatten()
                .all(|x| x.is_finite()),
            "a density is not finite; rescale values that are very large or very small"
        );
        Ok(Self {
            mean: mean.to_vec(),
            whitening,
            bands,
            log_volume,
            dof,
            normalisers: normalisers.to_vec(),
        })
    }

    pub fn dimensions(&self) -> usize {
        self.mean.len()
    }

    /// Adds the log density of each row of `columns`. A missing cell makes its row's sum NaN.
    pub fn add(&self, columns: &[[f64; TILE]], sums: &mut [f64], panel: &mut Vec<f64>) {
        let panel = aligned(panel, self.dimensions() * MAX_WIDTH);
        let mut distances = [0.0; TILE];
        let rows = sums.len().next_multiple_of(MAX_WIDTH);
        dispatch(Distances {
            density: self,
            columns,
            panel,
            distances: &mut distances[..rows],
        });
        let (dimensions, log_volume) = (self.dimensions(), self.log_volume);
        vectorised(
            #[inline(always)]
            || {
                let (normaliser, dof) = (self.normalisers[dimensions] - log_volume, self.dof);
                for (sum, &distance) in sums.iter_mut().zip(&distances) {
                    *sum += normaliser + log_kernel(distance, dimensions, dof);
                }
            },
        );
    }

    /// The log density of one row, with its missing cells integrated out.
    ///
    /// With W the whitening matrix, a missing cell can move W(x - mean) freely along its column
    /// of W. The marginal's distance is what remains across those columns, and its determinant is
    /// the whole one times that of their Gram matrix. Gram-Schmidt gives both.
    pub fn at(&self, row: &[f64]) -> f64 {
        let size = self.dimensions();
        let mut whitened = vec![0.0; size];
        let mut free: Vec<Vec<f64>> = Vec::new();
        let mut log_volume = self.log_volume;
        for (column, (value, mean)) in row.iter().zip(&self.mean).enumerate() {
            let direction = &self.whitening[column * size..][..size];
            if !value.is_nan() {
                add_multiple(&mut whitened[column..], value - mean, &direction[column..]);
                continue;
            }
            let mut direction = direction.to_vec();
            remove_components(&mut direction, &free);
            let length = dot(&direction, &direction).sqrt();
            direction.iter_mut().for_each(|entry| *entry /= length);
            log_volume += length.ln();
            free.push(direction);
        }
        let observed = size - free.len();
        if observed == 0 {
            return 0.0;
        }
        remove_components(&mut whitened, &free);
        let distance = dot(&whitened, &whitened);
        self.normalisers[observed] - log_volume + log_kernel(distance, observed, self.dof)
    }
}

/// The part of a log density that depends on the squared Mahalanobis distance.
#[inline(always)]
fn log_kernel(distance: f64, dimensions: usize, dof: f64) -> f64 {
    if dof == f64::INFINITY {
        -0.5 * distance
    } else {
        -0.5 * (dof + dimensions as f64) * ln_1p_nonnegative(distance / dof)
    }
}

fn remove_components(vector: &mut [f64], directions: &[Vec<f64>]) {
    for direction in directions {
        add_multiple(vector, -dot(vector, direction), direction);
    }
}

/// Several running sums, so that each addition need not wait for the last.
fn dot(left: &[f64], right: &[f64]) -> f64 {
    let (left, right, mut sums) = (left.as_chunks::<8>(), right.as_chunks::<8>(), [0.0; 8]);
    for (left, right) in left.0.iter().zip(right.0) {
        (0..8).for_each(|lane| sums[lane] += left[lane] * right[lane]);
    }
    let rest = left.1.iter().zip(right.1).map(|(left, right)| left * right);
    sums.into_iter().chain(rest).sum()
}

/// Squared Mahalanobis distances, with rows as the SIMD axis.
struct Distances<'a> {
    density: &'a Density,
    columns: &'a [[f64; TILE]],
    /// Two vectors of centred rows for each column.
    panel: &'a mut [f64],
    distances: &'a mut [f64],
}

impl WithSimd for Distances<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Density { mean, bands, .. } = self.density;
        let width = 2 * S::F64_LANES;
        for (index, distances) in self.distances.chunks_exact_mut(width).enumerate() {
            let centred = S::as_mut_simd_f64s(self.panel).0.as_chunks_mut::<2>().0;
            for ((centred, column), &mean) in centred.iter_mut().zip(self.columns).zip(mean) {
                let values = S::as_simd_f64s(column).0.as_chunks::<2>().0[index];
                let mean = simd.splat_f64s(mean);
                *centred = [
                    simd.sub_f64s(values[0], mean),
                    simd.sub_f64s(values[1], mean),
                ];
            }
            let mut squares = [simd.splat_f64s(0.0); 2];
            for band in bands {
                let block = product::block(
                    simd,
                    band.len() / HEIGHT,
                    ([band, &band[1..], &band[2..], &band[3..]], HEIGHT),
                    ([self.panel, &self.panel[S::F64_LANES..]], width),
                );
                for whitened in block {
                    for (square, whitened) in squares.iter_mut().zip(whitened) {
                        *square = simd.mul_add_e_f64s(whitened, whitened, *square);
                    }
                }
            }
            S::as_mut_simd_f64s(distances).0.copy_from_slice(&squares);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_cell_leaves_the_marginal() {
        // The covariance is [[4, 2], [2, 10]].
        let density = Density::new(
            &[1.0, 2.0],
            &[2.0, 0.0, 1.0, 3.0],
            f64::INFINITY,
            &[0.0; 3],
            &Workers::new(1),
        )
        .unwrap();
        let marginal =
            |distance: f64, variance: f64| -0.5 * (distance * distance / variance + variance.ln());
        assert!((density.at(&[4.0, f64::NAN]) - marginal(3.0, 4.0)).abs() < 1e-14);
        assert!((density.at(&[f64::NAN, 7.0]) - marginal(5.0, 10.0)).abs() < 1e-14);
        assert_eq!(density.at(&[f64::NAN, f64::NAN]), 0.0);
    }
}
