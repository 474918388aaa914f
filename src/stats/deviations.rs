//! Each class's diagonal scatter in one sweep along the rows of a tile.
//!
//! Deviations d are taken from the class's mean so far, and the tile's scatter is then
//! Σ d² - (Σ d)² / n. The subtraction costs few bits, unless the tile far outweighs the rows before
//! it. Then the sweep is made again, from the means that the first one found.

use pulp::{Simd, WithSimd};

use super::scatter::{Scatter, Shape};
use crate::columns::TILE;
use crate::simd::{dispatch, interleaved, prefetch_after};

/// A tile with this many times the earlier weight loses up to four bits.
const MOST_GROWTH: f64 = 15.0;
const NO_SLOT: usize = usize::MAX;

/// Working memory for the tiles of one block.
pub struct Deviations {
    width: usize,
    /// The classes of the tile's rows, each in a slot.
    present: Vec<usize>,
    slot_of: Vec<usize>,
    totals: Vec<f64>,
    /// By slot, a run each of centres, weights, Σ d and Σ d². A centre is NaN until there is a cell.
    cells: Vec<f64>,
    /// Whether the last tile missed a cell, as the next then likely does.
    has_gaps: bool,
}

#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub matrix: &'a [f64],
    pub classes: &'a [u32],
    pub weights: &'a [f64],
}

impl Deviations {
    pub fn new(width: usize, classes: usize) -> Self {
        Self {
            width,
            present: Vec::new(),
            slot_of: vec![NO_SLOT; classes],
            totals: Vec::new(),
            cells: Vec::new(),
            has_gaps: false,
        }
    }

    /// Adds the rows that have weight. If their sums are not finite, adds none and returns false.
    pub fn add(&mut self, rows: Rows, scatters: &mut [Option<Scatter>]) -> bool {
        self.start(rows, scatters);
        let mut is_finite = self.sweep(rows);
        if !is_finite && !self.has_gaps {
            self.has_gaps = true;
            is_finite = self.sweep(rows);
        }
        if !is_finite {
            return false;
        }
        let mut scatters: Vec<&mut Scatter> = self.in_slots(scatters);
        let is_heavy = |(scatter, [_, weights, ..]): (&&mut Scatter, [&mut [f64]; 4])| {
            let pairs = weights.iter().zip(&scatter.weights);
            pairs.fold(false, |any, (new, old)| any | (*new > MOST_GROWTH * old))
        };
        if scatters.iter().zip(self.slots()).any(is_heavy) {
            for [centres, weights, sums, _] in self.slots() {
                for ((centre, weight), sum) in centres.iter_mut().zip(weights).zip(sums) {
                    *centre += *sum / *weight;
                }
            }
            self.sweep(rows);
        }
        let (totals, mut has_gaps) = (self.totals.clone(), false);
        for ((scatter, total), slot) in scatters.iter_mut().zip(totals).zip(self.slots()) {
            has_gaps |= slot[1].iter().fold(false, |any, &one| any | (one < total));
            scatter.add_deviations(total, slot);
        }
        self.has_gaps = has_gaps;
        true
    }

    /// Gives each class of the rows a slot, which is centred on its mean.
    fn start(&mut self, rows: Rows, scatters: &mut [Option<Scatter>]) {
        for class in self.present.drain(..) {
            self.slot_of[class] = NO_SLOT;
        }
        for (&class, &weight) in rows.classes.iter().zip(rows.weights) {
            if self.slot_of[class as usize] == NO_SLOT && weight > 0.0 {
                self.slot_of[class as usize] = 0;
                self.present.push(class as usize);
            }
        }
        self.present.sort_unstable();
        self.totals.resize(self.present.len(), 0.0);
        let size = 4 * self.run();
        self.cells.resize(self.present.len() * size, 0.0);
        let slots = self.cells.chunks_exact_mut(size);
        for ((slot, &class), centres) in self.present.iter().enumerate().zip(slots) {
            self.slot_of[class] = slot;
            let new = || Scatter::new(Shape::Diagonal, self.width);
            let means = scatters[class].get_or_insert_with(new).means(f64::NAN);
            (centres.iter_mut().zip(means)).for_each(|(centre, mean)| *centre = mean);
        }
    }

    fn in_slots<'s>(&self, scatters: &'s mut [Option<Scatter>]) -> Vec<&'s mut Scatter> {
        let pairs = scatters.iter_mut().zip(&self.slot_of);
        let present = pairs.filter(|(_, slot)| **slot != NO_SLOT);
        present.filter_map(|(one, _)| one.as_mut()).collect()
    }

    /// The width, in whole vectors.
    fn run(&self) -> usize {
        self.width.next_multiple_of(8)
    }

    fn slots(&mut self) -> impl Iterator<Item = [&mut [f64]; 4]> {
        let (width, run) = (self.width, self.run());
        let slots = self.cells.chunks_exact_mut(4 * run);
        slots.map(move |slot| quarters(slot).map(|part| &mut part[..width]))
    }

    /// Whether the sums are finite.
    fn sweep(&mut self, rows: Rows) -> bool {
        let run = self.run();
        self.totals.fill(0.0);
        (self.cells.chunks_exact_mut(4 * run)).for_each(|slot| slot[run..].fill(0.0));
        if self.has_gaps {
            dispatch(Sweep::<true>(self, rows));
        } else {
            dispatch(Sweep::<false>(self, rows));
            for (slot, &total) in self.cells.chunks_exact_mut(4 * run).zip(&self.totals) {
                slot[run..2 * run].fill(total);
            }
        }
        self.slots()
            .all(|[_, _, sums, _]| sums.iter().fold(true, |all, sum| all & sum.is_finite()))
    }
}

#[inline(always)]
fn quarters<T>(slot: &mut [T]) -> [&mut [T]; 4] {
    let run = slot.len() / 4;
    let (first, rest) = slot.split_at_mut(run);
    let (second, rest) = rest.split_at_mut(run);
    let (third, fourth) = rest.split_at_mut(run);
    [first, second, third, &mut fourth[..run]]
}

/// Without `GAPS`, a missing cell makes its column's sums NaN, and the weights are not written.
struct Sweep<'a, const GAPS: bool>(&'a mut Deviations, Rows<'a>);

impl<const GAPS: bool> WithSimd for Sweep<'_, GAPS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(found, rows) = self;
        let (width, size) = (found.width, 4 * found.run() / S::F64_LANES);
        let cells = S::as_mut_simd_f64s(&mut found.cells).0;
        for row in interleaved(rows.weights.len()).filter(|&row| rows.weights[row] > 0.0) {
            let slot = found.slot_of[rows.classes[row] as usize];
            found.totals[slot] += rows.weights[row];
            let weight = simd.splat_f64s(rows.weights[row]);
            let [centres, weights, sums, squares] = quarters(&mut cells[slot * size..][..size]);
            let numbers = &rows.matrix[row * width..][..width];
            prefetch_after(numbers, TILE * width);
            let (whole, rest) = S::as_simd_f64s(numbers);
            let count = whole.len();
            let runs = centres[..count].iter_mut().zip(&mut weights[..count]);
            let runs = runs.zip(sums[..count].iter_mut().zip(&mut squares[..count]));
            for (&number, ((a, b), (c, d))) in whole.iter().zip(runs) {
                add_cells::<S, GAPS>(simd, number, weight, [a, b, c, d]);
            }
            if !rest.is_empty() {
                let last = [centres, weights, sums, squares].map(|run| &mut run[count]);
                add_cells::<S, GAPS>(simd, simd.partial_load_f64s(rest), weight, last);
            }
        }
    }
}

#[inline(always)]
fn add_cells<S: Simd, const GAPS: bool>(
    simd: S,
    number: S::f64s,
    weight: S::f64s,
    [centre, present, sum, square]: [&mut S::f64s; 4],
) {
    let mut deviation = simd.sub_f64s(number, *centre);
    if GAPS {
        let (zero, is_present) = (simd.splat_f64s(0.0), simd.equal_f64s(number, number));
        *centre = simd.select_f64s(simd.equal_f64s(*centre, *centre), *centre, number);
        deviation = simd.select_f64s(is_present, simd.sub_f64s(number, *centre), zero);
        *present = simd.add_f64s(*present, simd.select_f64s(is_present, weight, zero));
    }
    let weighted = simd.mul_f64s(weight, deviation);
    *sum = simd.add_f64s(*sum, weighted);
    *square = simd.mul_add_e_f64s(weighted, deviation, *square);
}
