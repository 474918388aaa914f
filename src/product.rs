//! Matrix products, shared by scatter matrices, Hessians and whitening.

use pulp::{Simd, WithSimd};

use crate::columns::split;
use crate::simd::{aligned, dispatch, vectorised};

/// A block of the product is `HEIGHT` rows of two vectors, all of which stay in registers.
pub const HEIGHT: usize = 4;

/// Two of the widest vectors. Rows that the product reads are padded to a multiple of this.
pub const MAX_WIDTH: usize = 16;

/// The sum over k of the outer products of `left[k]` and `right[k]`, where each side is given as
/// memory that starts at k = 0, and the stride from one k to the next.
#[inline(always)]
pub fn block<S: Simd>(
    simd: S,
    depth: usize,
    (left, left_stride): (&[f64], usize),
    (right, right_stride): (&[f64], usize),
) -> [[S::f64s; 2]; HEIGHT] {
    let mut sums = [[simd.splat_f64s(0.0); 2]; HEIGHT];
    let Some(last) = depth.checked_sub(1) else {
        return sums;
    };
    assert!(last * left_stride + HEIGHT <= left.len());
    assert!(last * right_stride + 2 * S::F64_LANES <= right.len());
    for k in 0..depth {
        // SAFETY: the assertions above cover the largest k, and vectors are plain floats.
        let (factors, vectors) = unsafe {
            (
                left.as_ptr()
                    .add(k * left_stride)
                    .cast::<[f64; HEIGHT]>()
                    .read(),
                right
                    .as_ptr()
                    .add(k * right_stride)
                    .cast::<[S::f64s; 2]>()
                    .read_unaligned(),
            )
        };
        for (sums, factor) in sums.iter_mut().zip(factors) {
            let factor = simd.splat_f64s(factor);
            for (sum, vector) in sums.iter_mut().zip(vectors) {
                *sum = simd.mul_add_e_f64s(factor, vector, *sum);
            }
        }
    }
    sums
}

pub fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    vectorised(
        #[inline(always)]
        || {
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += factor * value;
            }
        },
    );
}

/// The stride of a matrix's rows. The extra cache line keeps a column out of a single cache set.
pub fn padded(width: usize) -> usize {
    width.next_multiple_of(MAX_WIDTH) + 8
}

/// The size of a lower triangle that is kept in padded rows.
pub fn triangle_cells(width: usize) -> usize {
    width.next_multiple_of(HEIGHT) * padded(width)
}

/// The whole matrix, row by row, from its lower triangle.
pub fn symmetric(triangle: &[f64], width: usize) -> impl Iterator<Item = f64> {
    (0..width * width).map(move |cell| {
        let (row, column) = (cell / width, cell % width);
        triangle[row.max(column) * padded(width) + row.min(column)]
    })
}

/// Adds each padded row's outer product to the lower triangle.
pub fn add_outer_products(triangle: &mut [f64], width: usize, rows: &[f64]) {
    /// In wider rows, a block's reads would each fall on another page.
    const MOST_UNPACKED: usize = 64;
    /// A panel of this many rows leaves room in the nearest cache.
    const MOST_DEPTH: usize = 144;
    let (stride, depth) = (padded(width), rows.len() / padded(width));
    if width <= MOST_UNPACKED {
        let steps = (MAX_WIDTH, stride);
        return dispatch(Products {
            triangle,
            width,
            depth,
            rows,
            steps,
        });
    }
    let (mut buffer, depth) = (
        Vec::new(),
        depth.div_ceil(depth.div_ceil(MOST_DEPTH).max(1)),
    );
    for rows in rows.chunks(stride * depth.max(1)) {
        let (depth, packed) = (rows.len() / stride, aligned(&mut buffer, rows.len()));
        let panels = packed
            .as_chunks_mut::<MAX_WIDTH>()
            .0
            .chunks_exact_mut(depth);
        for (panel, first) in panels.zip((0..width).step_by(MAX_WIDTH)) {
            for (part, row) in panel.iter_mut().zip(rows.chunks_exact(stride)) {
                part.copy_from_slice(&row[first..][..MAX_WIDTH]);
            }
        }
        let (rows, steps) = (&*packed, (depth * MAX_WIDTH, MAX_WIDTH));
        dispatch(Products {
            triangle,
            width,
            depth,
            rows,
            steps,
        });
    }
}

struct Products<'a> {
    triangle: &'a mut [f64],
    width: usize,
    depth: usize,
    rows: &'a [f64],
    /// In `rows`: from one panel of [`MAX_WIDTH`] columns to the next, and from row to row.
    steps: (usize, usize),
}

impl WithSimd for Products<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        /// The columns that stay in the cache while all others pass by.
        const BAND: usize = 128;
        let Self {
            triangle,
            width,
            depth,
            rows,
            steps,
        } = self;
        let (stride, block_width) = (padded(width), 2 * S::F64_LANES);
        let from = |column: usize| {
            let start = column / MAX_WIDTH * steps.0 + column % MAX_WIDTH;
            (&rows[start..], steps.1)
        };
        for band in split(0..width, BAND) {
            for left in (0..band.end).step_by(block_width) {
                for top in (band.start.max(left / HEIGHT * HEIGHT)..band.end).step_by(HEIGHT) {
                    for (row, sums) in (top..).zip(block(simd, depth, from(top), from(left))) {
                        let cells = &mut triangle[row * stride + left..][..block_width];
                        for (cell, sum) in S::as_mut_simd_f64s(cells).0.iter_mut().zip(sums) {
                            *cell = simd.add_f64s(*cell, sum);
                        }
                    }
                }
            }
        }
    }
}

/// A weighted sum of outer products, for rows that come one at a time.
pub struct OuterProducts {
    width: usize,
    triangle: Vec<f64>,
    /// Padded rows that are not yet in the triangle.
    waiting: Vec<f64>,
}

impl OuterProducts {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            triangle: vec![0.0; triangle_cells(width)],
            waiting: Vec::new(),
        }
    }

    pub fn add(&mut self, row: &[f64], weight: f64) {
        const DEPTH: usize = 96;
        let (start, root) = (self.waiting.len(), weight.sqrt());
        vectorised(
            #[inline(always)]
            || self.waiting.extend(row.iter().map(|value| root * value)),
        );
        self.waiting.resize(start + padded(self.width), 0.0);
        if self.waiting.len() == DEPTH * padded(self.width) {
            self.flush();
        }
    }

    /// Must follow the last `add`.
    pub fn flush(&mut self) {
        if !self.waiting.is_empty() {
            add_outer_products(&mut self.triangle, self.width, &self.waiting);
            self.waiting.clear();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.triangle.iter_mut().zip(&other.triangle) {
            *ours += theirs;
        }
    }

    pub fn matrix(&self) -> Vec<f64> {
        symmetric(&self.triangle, self.width).collect()
    }
}
