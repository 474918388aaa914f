//! Matrix products, shared by scatter matrices, Hessians and whitening.

use std::array::from_fn;

use pulp::{Simd, WithSimd};

use crate::columns::split;
use crate::simd::{aligned, dispatch, prefetch_after, vectorised};

/// A block of a wide triangle has this many rows of two vectors: 12 of AVX2's 16 registers.
const MOST_HEIGHT: usize = 6;

/// Two of the widest vectors. Rows that the product reads are padded to a multiple of this.
pub const MAX_WIDTH: usize = 16;

/// The sum over k of the outer products of `H` numbers on the left and `N` vectors on the right.
/// Each is given as memory that starts at k = 0, and each side with its stride from one k to the next.
#[inline(always)]
pub fn block<S: Simd, const H: usize, const N: usize>(
    simd: S,
    depth: usize,
    (lefts, left_stride): ([&[f64]; H], usize),
    (rights, right_stride): ([&[f64]; N], usize),
) -> [[S::f64s; N]; H] {
    let mut sums = [[simd.splat_f64s(0.0); N]; H];
    let Some(last) = depth.checked_sub(1) else {
        return sums;
    };
    assert!(lefts.iter().all(|left| last * left_stride < left.len()));
    assert!((rights.iter()).all(|right| last * right_stride + S::F64_LANES <= right.len()));
    for k in 0..depth {
        let mut vectors = [simd.splat_f64s(0.0); N];
        for (vector, right) in vectors.iter_mut().zip(rights) {
            let address = right.as_ptr().wrapping_add(k * right_stride);
            // SAFETY: the assertions above cover the largest k, and vectors are plain floats.
            *vector = unsafe { address.cast::<S::f64s>().read_unaligned() };
        }
        for (sums, left) in sums.iter_mut().zip(lefts) {
            // SAFETY: as above.
            let factor = simd.splat_f64s(unsafe { *left.get_unchecked(k * left_stride) });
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
    (width + MOST_HEIGHT) * padded(width)
}

/// Appends the whole matrix, row by row, from its lower triangle.
pub fn write_symmetric(triangle: &[f64], width: usize, out: &mut Vec<f64>) {
    let start = out.len();
    out.resize(start + width * width, 0.0);
    // A few rows at a time, so that their mirror image fills whole cache lines.
    for rows in split(0..width, MAX_WIDTH) {
        for column in 0..rows.end {
            for row in rows.start.max(column)..rows.end {
                let cell = triangle[row * padded(width) + column];
                out[start + row * width + column] = cell;
                out[start + column * width + row] = cell;
            }
        }
    }
}

/// Adds each padded row's outer product to the lower triangle. `packed` is working memory.
pub fn add_outer_products(triangle: &mut [f64], width: usize, rows: &[f64], packed: &mut Vec<f64>) {
    dispatch(Products {
        triangle,
        width,
        rows,
        packed,
    });
}

struct Products<'a> {
    triangle: &'a mut [f64],
    width: usize,
    rows: &'a [f64],
    packed: &'a mut Vec<f64>,
}

impl WithSimd for Products<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        /// In wider rows, a block's reads would each fall on another page.
        const MOST_UNPACKED: usize = 64;
        /// Two panels of this many bytes leave room in the nearest cache.
        const PANEL_BYTES: usize = 9 << 10;
        let (width, stride, size) = (self.width, padded(self.width), S::F64_LANES);
        let depth = self.rows.len() / stride;
        if width <= MOST_UNPACKED {
            let (cells, steps) = (self.rows, (size, stride));
            // A lower block wastes less above the diagonal.
            return Panels {
                cells,
                depth,
                steps,
            }
            .add_to::<S, 4>(simd, self.triangle, width);
        }
        let depth = depth.div_ceil((8 * size * depth).div_ceil(PANEL_BYTES).max(1));
        for rows in self.rows.chunks(stride * depth.max(1)) {
            let depth = rows.len() / stride;
            let cells = aligned(
                self.packed,
                depth * width.next_multiple_of(MOST_HEIGHT).next_multiple_of(size),
            );
            for (at, panel) in cells.chunks_exact_mut(depth * size).enumerate() {
                for (part, row) in panel.chunks_exact_mut(size).zip(rows.chunks_exact(stride)) {
                    part.copy_from_slice(&row[at * size..][..size]);
                }
            }
            let steps = (depth * size, size);
            Panels {
                cells,
                depth,
                steps,
            }
            .add_to::<S, MOST_HEIGHT>(simd, self.triangle, width);
        }
    }
}

/// Rows, cut into panels that are one vector wide.
struct Panels<'a> {
    cells: &'a [f64],
    depth: usize,
    /// From one panel to the next, and from row to row.
    steps: (usize, usize),
}

impl Panels<'_> {
    #[inline(always)]
    fn add_to<S: Simd, const HEIGHT: usize>(&self, simd: S, triangle: &mut [f64], width: usize) {
        /// The columns that stay in the cache while all others pass by.
        const BAND: usize = 96;
        let stride = padded(width);
        for band in split(0..width, BAND) {
            for left in (0..band.end).step_by(2 * S::F64_LANES) {
                for top in (band.start.max(left / HEIGHT * HEIGHT)..band.end).step_by(HEIGHT) {
                    let corner = (&mut triangle[top * stride + left..], stride);
                    match (top + HEIGHT - left).div_ceil(S::F64_LANES) {
                        1 => self.add_block::<S, HEIGHT, 1>(simd, top, left, corner),
                        _ => self.add_block::<S, HEIGHT, 2>(simd, top, left, corner),
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn add_block<S: Simd, const HEIGHT: usize, const N: usize>(
        &self,
        simd: S,
        top: usize,
        left: usize,
        (corner, stride): (&mut [f64], usize),
    ) {
        let (size, (panel_step, row_step)) = (S::F64_LANES, self.steps);
        let from = |column: usize| &self.cells[column / size * panel_step + column % size..];
        let lefts: [_; HEIGHT] = from_fn(|row| from(top + row));
        let rights: [_; N] = from_fn(|vector| from(left + vector * size));
        for row in 0..HEIGHT {
            prefetch_after(&corner[row * stride..][..N * S::F64_LANES], 0);
        }
        let sums = block(simd, self.depth, (lefts, row_step), (rights, row_step));
        for (row, sums) in sums.into_iter().enumerate() {
            let cells = &mut corner[row * stride..][..N * S::F64_LANES];
            for (cell, sum) in S::as_mut_simd_f64s(cells).0.iter_mut().zip(sums) {
                *cell = simd.add_f64s(*cell, sum);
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
    packed: Vec<f64>,
}

impl OuterProducts {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            triangle: vec![0.0; triangle_cells(width)],
            waiting: Vec::new(),
            packed: Vec::new(),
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
            add_outer_products(
                &mut self.triangle,
                self.width,
                &self.waiting,
                &mut self.packed,
            );
            self.waiting.clear();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.triangle.iter_mut().zip(&other.triangle) {
            *ours += theirs;
        }
    }

    pub fn matrix(&self) -> Vec<f64> {
        let mut matrix = Vec::new();
        write_symmetric(&self.triangle, self.width, &mut matrix);
        matrix
    }
}
