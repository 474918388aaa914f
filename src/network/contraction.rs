//! The kernel of inference: multiplying two factors and summing out variables, in one pass.
//!
//! The last axes of the product form a run, along which the work is vectorised. In a batch that is
//! the axis of rows. The other axes are walked by short tables of offsets.

use super::arithmetic::{Arithmetic, Logarithms, Maxima, Plain, Semiring};
use super::plan::Plan;
use crate::error::Result;
use crate::parallel::Workers;
use crate::simd::vectorised;

/// The cells that are worked on together. A buffer has this many to spare at its end.
pub const LANES: usize = 8;

/// A run takes in further axes until it is this long.
const GOOD_RUN: usize = 48;
const MOST_MIDDLE: usize = 256;
/// The terms that are added in registers before a run moves on, so that its reads stay in cache.
const TERMS: usize = 32;
/// The multiply-adds in one thread's job.
const JOB_WORK: usize = 1 << 18;

/// Into the left and the right factor.
type Offsets = [usize; 2];

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    strides: Offsets,
    is_kept: bool,
}

/// How a factor's cells lie along the run.
#[derive(Clone, Copy, Default)]
enum Layout {
    #[default]
    Constant,
    Contiguous,
    Scattered,
}

#[derive(Default)]
pub struct Contraction {
    axes: Vec<Axis>,
    /// The kept axes outside the run, in two levels.
    outer: Vec<Offsets>,
    middle: Vec<Offsets>,
    /// The summed axes outside the run.
    summed: Vec<Offsets>,
    run: usize,
    /// By place in the run, and padded: the offsets into each factor and into the result.
    along: [Vec<usize>; 3],
    layouts: [Layout; 2],
    /// The cells of the result that a run makes: fewer than its own if it has a summed axis.
    run_results: usize,
}

impl Contraction {
    /// Lays out the loops for the factor `product`, in blocks of `rows`.
    pub fn prepare(&mut self, plan: &Plan, product: usize, operands: [usize; 2], rows: usize) {
        let rows_of = |factor: usize| if plan.factors[factor].varies { rows } else { 1 };
        let kept = &plan.factors[product].scope;
        let mut scopes = operands.map(|operand| &plan.factors[operand].scope[..]);
        let mut next_strides = operands.map(rows_of);
        self.axes.clear();
        if rows_of(product) > 1 {
            let strides = next_strides.map(|stride| usize::from(stride > 1));
            self.axes.push(Axis {
                length: rows,
                strides,
                is_kept: true,
            });
        }
        while let Some(&variable) = scopes[0].last().max(scopes[1].last()) {
            let length = plan.variables[variable].states;
            let mut strides = [0; 2];
            for side in 0..2 {
                if let Some(rest) = scopes[side].strip_suffix(&[variable]) {
                    (scopes[side], strides[side]) = (rest, next_strides[side]);
                    next_strides[side] *= length;
                }
            }
            self.axes.push(Axis {
                length,
                strides,
                is_kept: kept.contains(&variable),
            });
        }
        let in_run = if rows_of(product) > 1 {
            1
        } else {
            self.axes_for_run()
        };
        self.lay_out_run(in_run);

        for offsets in [&mut self.outer, &mut self.middle, &mut self.summed] {
            offsets.clear();
            offsets.push([0, 0]);
        }
        for axis in &self.axes[in_run..] {
            let fits_middle =
                self.outer.len() == 1 && self.middle.len() * axis.length <= MOST_MIDDLE;
            let offsets = match axis.is_kept {
                true if fits_middle => &mut self.middle,
                true => &mut self.outer,
                false => &mut self.summed,
            };
            for earlier in 0..offsets.len() * (axis.length - 1) {
                let [left, right] = offsets[earlier];
                offsets.push([left + axis.strides[0], right + axis.strides[1]]);
            }
        }
    }

    /// Summing within a run is slow, so a summed axis joins it only to save a large product from a
    /// very short run.
    fn axes_for_run(&self) -> usize {
        let work: usize = self.axes.iter().map(|axis| axis.length).product();
        let (mut run, mut has_summed) = (1, false);
        let joins = |axis: &&Axis| {
            let joins =
                run < GOOD_RUN && (axis.is_kept || has_summed || (run < LANES && work > 128));
            (run, has_summed) = (run * axis.length, has_summed || !axis.is_kept);
            joins
        };
        self.axes.iter().take_while(joins).count()
    }

    fn lay_out_run(&mut self, axes: usize) {
        (self.run, self.run_results) = (1, 1);
        let (mut is_constant, mut is_contiguous) = ([true; 2], [true; 2]);
        for offsets in &mut self.along {
            offsets.clear();
            offsets.push(0);
        }
        for &Axis {
            length,
            strides,
            is_kept,
        } in &self.axes[..axes]
        {
            let all_strides = [
                strides[0],
                strides[1],
                if is_kept { self.run_results } else { 0 },
            ];
            for (offsets, stride) in self.along.iter_mut().zip(all_strides) {
                for earlier in 0..self.run * (length - 1) {
                    offsets.push(offsets[earlier] + stride);
                }
            }
            for side in 0..2 {
                is_constant[side] &= strides[side] == 0;
                is_contiguous[side] &= strides[side] == self.run;
            }
            self.run *= length;
            self.run_results *= if is_kept { length } else { 1 };
        }
        for side in 0..2 {
            self.along[side].resize(self.run.next_multiple_of(LANES), 0);
            self.layouts[side] = match (is_constant[side], is_contiguous[side]) {
                (true, _) => Layout::Constant,
                (_, true) => Layout::Contiguous,
                _ => Layout::Scattered,
            };
        }
    }

    pub fn run(
        &self,
        arithmetic: Arithmetic,
        operands: [&[f64]; 2],
        out: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        for (side, cells) in operands.iter().enumerate() {
            // Offsets only grow along an axis, so the last of each table is its largest.
            let outside =
                [&self.outer, &self.middle, &self.summed].map(|table| table[table.len() - 1][side]);
            assert!(
                outside.iter().sum::<usize>() + self.along[side][self.run - 1] + LANES
                    <= cells.len()
            );
        }
        let work = |(outer, out): (&[Offsets], &mut [f64])| {
            match arithmetic {
                Arithmetic::Plain => self.with_layouts::<Plain>(operands, outer, out),
                Arithmetic::Logarithms => self.with_layouts::<Logarithms>(operands, outer, out),
                Arithmetic::Maxima => self.with_layouts::<Maxima>(operands, outer, out),
            }
            Ok(())
        };
        let results = self.middle.len() * self.run_results;
        let out = &mut out[..self.outer.len() * results];
        let outer_work = self.middle.len() * self.summed.len() * self.run;
        if self.outer.len() * outer_work < 2 * JOB_WORK {
            return work((&self.outer, out));
        }
        let per_job = JOB_WORK.div_ceil(outer_work);
        workers.for_each(
            self.outer
                .chunks(per_job)
                .zip(out.chunks_mut(per_job * results)),
            work,
        )
    }

    fn with_layouts<S: Semiring>(&self, operands: [&[f64]; 2], outer: &[Offsets], out: &mut [f64]) {
        macro_rules! with_reader {
            ($side:literal, $reader:ident => $body:expr) => {
                match self.layouts[$side] {
                    Layout::Constant => {
                        let $reader = Constant(operands[$side]);
                        $body
                    }
                    Layout::Contiguous => {
                        let $reader = Contiguous(operands[$side]);
                        $body
                    }
                    Layout::Scattered => {
                        let $reader = Scattered(operands[$side], self.along[$side].as_chunks().0);
                        $body
                    }
                }
            };
        }
        with_reader!(0, left => with_reader!(1, right => vectorised(
            #[inline(always)]
            move || self.fill::<S>(left, right, outer, out)
        )));
    }

    #[inline(always)]
    fn fill<S: Semiring>(
        &self,
        left: impl Reader,
        right: impl Reader,
        outer: &[Offsets],
        out: &mut [f64],
    ) {
        let is_direct = self.run == self.run_results && self.summed.len() <= TERMS;
        let vectors = self.run.div_ceil(LANES);
        let mut partial = vec![[S::ZERO; LANES]; if is_direct { 0 } else { vectors }];
        let mut outs = out.chunks_exact_mut(self.run_results);
        for outer in outer {
            for (middle, out) in self.middle.iter().zip(&mut outs) {
                let start = [outer[0] + middle[0], outer[1] + middle[1]];
                if is_direct {
                    let (whole, tail) = out.as_chunks_mut::<LANES>();
                    for (vector, out) in whole.iter_mut().enumerate() {
                        *out = sum_of_products::<S>(left, right, start, &self.summed, vector);
                    }
                    if !tail.is_empty() {
                        let sums =
                            sum_of_products::<S>(left, right, start, &self.summed, vectors - 1);
                        tail.copy_from_slice(&sums[..tail.len()]);
                    }
                    continue;
                }
                partial.fill([S::ZERO; LANES]);
                for terms in self.summed.chunks(TERMS) {
                    for (vector, partial) in partial.iter_mut().enumerate() {
                        let sums = sum_of_products::<S>(left, right, start, terms, vector);
                        for (partial, sum) in partial.iter_mut().zip(sums) {
                            *partial = S::plus(*partial, sum);
                        }
                    }
                }
                if self.run == self.run_results {
                    out.copy_from_slice(&partial.as_flattened()[..self.run]);
                    continue;
                }
                out.fill(S::ZERO);
                for (&place, &sum) in self.along[2].iter().zip(partial.as_flattened()) {
                    out[place] = S::plus(out[place], sum);
                }
            }
        }
    }
}

/// One vector of a run, summed over `terms`, of which there is at least one.
#[inline(always)]
fn sum_of_products<S: Semiring>(
    left: impl Reader,
    right: impl Reader,
    start: Offsets,
    terms: &[Offsets],
    vector: usize,
) -> [f64; LANES] {
    let mut sums = product::<S>(left, right, start, terms[0], vector);
    for &term in &terms[1..] {
        for (sum, product) in sums
            .iter_mut()
            .zip(product::<S>(left, right, start, term, vector))
        {
            *sum = S::plus(*sum, product);
        }
    }
    sums
}

#[inline(always)]
fn product<S: Semiring>(
    left: impl Reader,
    right: impl Reader,
    start: Offsets,
    term: Offsets,
    vector: usize,
) -> [f64; LANES] {
    // SAFETY: `Contraction::run` checked that the largest offset leaves a vector to spare.
    let (mut products, right) = unsafe {
        (
            left.read(start[0] + term[0], vector),
            right.read(start[1] + term[1], vector),
        )
    };
    for (product, right) in products.iter_mut().zip(right) {
        *product = S::times(*product, right);
    }
    products
}

trait Reader: Copy {
    /// One vector of the run that begins at `start`.
    ///
    /// # Safety
    /// The cells must reach a vector past the run's last one.
    unsafe fn read(self, start: usize, vector: usize) -> [f64; LANES];
}

#[derive(Clone, Copy)]
struct Constant<'a>(&'a [f64]);
#[derive(Clone, Copy)]
struct Contiguous<'a>(&'a [f64]);
#[derive(Clone, Copy)]
struct Scattered<'a>(&'a [f64], &'a [[usize; LANES]]);

impl Reader for Constant<'_> {
    #[inline(always)]
    unsafe fn read(self, start: usize, _: usize) -> [f64; LANES] {
        // SAFETY: the caller vouches for the length.
        [unsafe { *self.0.get_unchecked(start) }; LANES]
    }
}

impl Reader for Contiguous<'_> {
    #[inline(always)]
    unsafe fn read(self, start: usize, vector: usize) -> [f64; LANES] {
        // SAFETY: the caller vouches for the length.
        unsafe {
            self.0
                .as_ptr()
                .add(start + vector * LANES)
                .cast::<[f64; LANES]>()
                .read()
        }
    }
}

impl Reader for Scattered<'_> {
    #[inline(always)]
    unsafe fn read(self, start: usize, vector: usize) -> [f64; LANES] {
        let mut cells = [0.0; LANES];
        for (cell, offset) in cells.iter_mut().zip(self.1[vector]) {
            // SAFETY: the caller vouches for the length, and no offset exceeds the run's last.
            *cell = unsafe { *self.0.get_unchecked(start + offset) };
        }
        cells
    }
}
