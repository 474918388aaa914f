//! The log-odds of two Gaussian classes over a C-order array, in one sweep along its rows.
//!
//! Terms are added in column order and by the same operations as in [`Curve`], so that the result
//! does not depend on how the table is stored.

use pulp::{Simd, WithSimd};

use super::Curve;
use crate::columns::TILE;
use crate::simd::{added, dispatch, prefetch, transposed};

/// The columns that are worked on at once.
const STRIP: usize = 8;
/// Wider rows would not stay in the cache once converted to float64.
const MAX_COLUMNS: usize = 512;

pub struct Parabolas {
    columns: usize,
    strips: Vec<Strip>,
}

struct Strip {
    first: usize,
    /// As in [`Curve::parabola`], then by column.
    coefficients: [[f64; STRIP]; 5],
}

impl Parabolas {
    /// `None` unless each of the `columns`, in order, has one curve, and that is a parabola.
    pub fn new(curves: &[(usize, Vec<Curve>)], columns: usize) -> Option<Self> {
        if curves.len() != columns || !(STRIP..=MAX_COLUMNS).contains(&columns) {
            return None;
        }
        // The last strip overlaps the one before, and adds 0 for the columns that they share.
        let empty = |strip: usize| Strip {
            first: (strip * STRIP).min(columns - STRIP),
            coefficients: [[0.0; STRIP]; 5],
        };
        let mut strips: Vec<Strip> = (0..columns.div_ceil(STRIP)).map(empty).collect();
        for (position, (column, curves)) in curves.iter().enumerate() {
            let parabola = match curves[..] {
                [curve] if *column == position => curve.parabola()?,
                _ => return None,
            };
            let strip = &mut strips[column / STRIP];
            for (lanes, coefficient) in strip.coefficients.iter_mut().zip(parabola) {
                lanes[column - strip.first] = coefficient;
            }
        }
        Some(Self { columns, strips })
    }

    /// Writes each row's sum.
    pub fn sum(&self, matrix: &[f64], sums: &mut [f64]) {
        dispatch(Sweep(self, matrix, sums));
    }
}

struct Sweep<'a>(&'a Parabolas, &'a [f64], &'a mut [f64]);

impl WithSimd for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(Parabolas { columns, strips }, matrix, sums) = self;
        let count = matrix.len() / columns;
        let quarter = count.div_ceil(4);
        for first in 0..quarter {
            // Memory comes faster from four places at once. A short quarter repeats the last row.
            let places = [0, 1, 2, 3].map(|at| (first + at * quarter).min(count - 1));
            let rows = places.map(|row| &matrix[row * columns..]);
            let mut totals = [0.0; 4];
            for strip in strips {
                let mut terms = [[0.0; STRIP]; 4];
                for (row, terms) in rows.iter().zip(&mut terms) {
                    let numbers = &row[strip.first..][..STRIP];
                    prefetch(numbers.as_ptr().wrapping_add(TILE * columns).cast());
                    strip.write_terms(simd, numbers, terms);
                }
                for half in 0..STRIP / 4 {
                    let [a, b, c, d] = &terms;
                    let block = [a, b, c, d].map(|row| row.as_chunks().0[half]);
                    for column in transposed(simd, block) {
                        totals = added(simd, totals, column);
                    }
                }
            }
            for (row, total) in places.into_iter().zip(totals) {
                sums[row] = total;
            }
        }
    }
}

impl Strip {
    #[inline(always)]
    fn write_terms<S: Simd>(&self, simd: S, numbers: &[f64], terms: &mut [f64; STRIP]) {
        for (at, term) in S::as_mut_simd_f64s(terms).0.iter_mut().enumerate() {
            let lanes = |values: &[f64]| S::as_simd_f64s(values).0[at];
            let [centre, quadratic, linear, constant, missing] = &self.coefficients;
            let number = lanes(numbers);
            let distance = simd.sub_f64s(number, lanes(centre));
            let slope = simd.add_f64s(simd.mul_f64s(lanes(quadratic), distance), lanes(linear));
            let present = simd.add_f64s(lanes(constant), simd.mul_f64s(slope, distance));
            *term = simd.select_f64s(simd.equal_f64s(number, number), present, lanes(missing));
        }
    }
}
