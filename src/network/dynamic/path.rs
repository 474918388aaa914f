//! The products through which a message passes in one step, run for one row at a time.

use super::transitions::Transitions;
use crate::error::Result;
use crate::network::arithmetic::{Arithmetic, Logarithms, Maxima, Plain, Semiring};
use crate::network::contraction::{Contraction, LANES};
use crate::network::plan::{Plan, Source};
use crate::network::program::Block;
use crate::parallel::Workers;

/// A product with no more terms is quicker from a list of them than in vectors.
const FEW_TERMS: f64 = 40.0;

enum Product {
    /// Each term's cell in the message and in the side, and how many terms make a cell of the result.
    Listed(Vec<[usize; 2]>, usize),
    Vectorised(Contraction),
}

struct Link {
    product: Product,
    /// The other operand, and for each of its cells here, that in the step's plan.
    side: usize,
    places: Vec<usize>,
}

pub struct Path {
    links: Vec<Link>,
    /// For each cell of a message, its place in the first factor and in the last.
    ends: [Vec<usize>; 2],
    largest: usize,
    transitions: Option<Transitions>,
}

impl Path {
    /// Each of `factors` is the product of the one before and a side. `ends` are the nodes of the
    /// messages. The variables that stay should vary fastest, so a path backwards `is_mirrored`.
    pub fn new(
        plan: &Plan,
        factors: &[usize],
        sides: &[usize],
        ends: [&[usize]; 2],
        is_mirrored: bool,
    ) -> Self {
        let (mut own, last) = (Plan::default(), plan.variables.len().saturating_sub(1));
        let turned = |variable: usize| {
            if is_mirrored {
                last - variable
            } else {
                variable
            }
        };
        own.variables
            .extend((0..plan.variables.len()).map(|at| plan.variables[turned(at)]));
        for &factor in factors.iter().chain(sides) {
            let mut scope = Vec::from_iter(plan.factors[factor].scope.iter().map(|&x| turned(x)));
            scope.sort_unstable();
            own.push(Source::One, scope, false);
        }
        let link = |(at, &side): (usize, &usize)| {
            let (operands, kept) = ([at, factors.len() + at], &own.factors[at + 1].scope);
            let summed = || {
                own.union(operands[0], operands[1])
                    .filter(|x| !kept.contains(x))
            };
            let axes = Vec::from_iter(kept.iter().copied().chain(summed()));
            let product = if own.cells(axes.iter().copied()) <= FEW_TERMS {
                let [left, right] = operands.map(|factor| own.places(factor, &axes));
                let terms = left.into_iter().zip(right).map(<[usize; 2]>::from);
                Product::Listed(terms.collect(), own.cells(summed()) as usize)
            } else {
                let mut contraction = Contraction::default();
                contraction.prepare(&own, at + 1, operands, 1);
                Product::Vectorised(contraction)
            };
            let axes = Vec::from_iter(own.factors[operands[1]].scope.iter().map(|&x| turned(x)));
            Link {
                product,
                side,
                places: plan.places(side, &axes),
            }
        };
        let end = |factor: usize, nodes| own.places(factor, &own.variables_of(nodes));
        Self {
            links: sides.iter().enumerate().map(link).collect(),
            ends: [end(0, ends[0]), end(sides.len(), ends[1])],
            largest: factors
                .iter()
                .map(|&one| plan.factors[one].cells as usize)
                .fold(0, usize::max),
            transitions: Transitions::new(plan, sides, ends),
        }
    }
}

/// A path with the factors of one row.
pub struct Carrier<'a> {
    path: &'a Path,
    arithmetic: Option<Arithmetic>,
    sides: Vec<Vec<f64>>,
    buffers: [Vec<f64>; 2],
    /// If there are any, they stand in for the sides of a block in plain probabilities.
    transitions: Option<Transitions>,
    lane: usize,
    /// Of the row's factors that do not join the path, if the row's probability is wanted.
    pub log_scale: Option<f64>,
    worker: &'a Workers<'a>,
}

impl<'a> Carrier<'a> {
    pub fn new(path: &'a Path, worker: &'a Workers<'a>) -> Self {
        Self {
            path,
            arithmetic: None,
            sides: path
                .links
                .iter()
                .map(|link| vec![0.0; link.places.len() + LANES])
                .collect(),
            buffers: [(); 2].map(|()| vec![0.0; path.largest + LANES]),
            transitions: path.transitions.clone(),
            lane: 0,
            log_scale: None,
            worker,
        }
    }

    pub fn take_block(&mut self, block: &Block) {
        let is_new = self.arithmetic.replace(block.arithmetic) != Some(block.arithmetic);
        match &mut self.transitions {
            Some(transitions) if block.arithmetic == Arithmetic::Plain => transitions.load(block),
            _ if is_new => self.take_sides(block, 0, false),
            _ => {}
        }
    }

    #[inline]
    pub fn take_lane(&mut self, block: &Block, lane: usize) {
        self.lane = lane;
        if self.transitions.is_none() || block.arithmetic != Arithmetic::Plain {
            self.take_sides(block, lane, true);
        }
    }

    /// Those that vary from row to row, or the others.
    fn take_sides(&mut self, block: &Block, lane: usize, vary: bool) {
        for (side, link) in self.sides.iter_mut().zip(&self.path.links) {
            if block.plan().factors[link.side].varies == vary {
                let view = block.cells(link.side);
                let cells = &view.cells[lane.min(view.lanes - 1)..];
                for (own, place) in side.iter_mut().zip(&link.places) {
                    *own = cells[place * view.lanes];
                }
            }
        }
    }

    /// Writes the next message, normalised, and the logarithm of its total. Tells whether every cell
    /// is accurate: one that underflows now may be all that is left after further evidence.
    #[inline]
    pub fn carry(&mut self, message: &[f64], next: &mut [f64], log: &mut f64) -> Result<bool> {
        let total = match self.arithmetic {
            Some(Arithmetic::Plain) => {
                let total = match &self.transitions {
                    Some(transitions) => transitions.multiply(self.lane, message, next),
                    None => self.multiply::<Plain>(Arithmetic::Plain, message, next)?,
                };
                let (share, mut is_accurate) = (total.recip(), true);
                for cell in next {
                    is_accurate &= Arithmetic::Plain.trusts(*cell);
                    *cell *= share;
                }
                *log = self.log_scale.map_or(0.0, |scale| scale + total.ln());
                return Ok(is_accurate);
            }
            Some(Arithmetic::Maxima) => self.multiply::<Maxima>(Arithmetic::Maxima, message, next),
            _ => self.multiply::<Logarithms>(Arithmetic::Logarithms, message, next),
        }?;
        // After impossible evidence, every cell is 1.
        next.iter_mut()
            .for_each(|cell| *cell = (*cell - total).min(0.0));
        *log = self.log_scale.unwrap_or(0.0) + total;
        Ok(true)
    }

    /// Gives the total of `next`.
    #[inline(always)]
    fn multiply<S: Semiring>(
        &mut self,
        arithmetic: Arithmetic,
        message: &[f64],
        next: &mut [f64],
    ) -> Result<f64> {
        let [mut from, mut to] = self.buffers.each_mut().map(|cells| &mut cells[..]);
        for (&place, &cell) in self.path.ends[0].iter().zip(message) {
            from[place] = arithmetic.of_message(cell);
        }
        for (link, side) in self.path.links.iter().zip(&self.sides) {
            match &link.product {
                // The commonest lengths are unrolled.
                Product::Listed(terms, 1) => add_terms::<S>(terms, 1, [from, side], to),
                Product::Listed(terms, 2) => add_terms::<S>(terms, 2, [from, side], to),
                Product::Listed(terms, 3) => add_terms::<S>(terms, 3, [from, side], to),
                Product::Listed(terms, 4) => add_terms::<S>(terms, 4, [from, side], to),
                Product::Listed(terms, count) => add_terms::<S>(terms, *count, [from, side], to),
                Product::Vectorised(loops) => {
                    loops.run(arithmetic, [from, side], to, self.worker)?
                }
            }
            std::mem::swap(&mut from, &mut to);
        }
        let mut total = S::ZERO;
        for (cell, &place) in next.iter_mut().zip(&self.path.ends[1]) {
            (*cell, total) = (from[place], S::plus(total, from[place]));
        }
        Ok(total)
    }
}

#[inline(always)]
fn add_terms<S: Semiring>(terms: &[[usize; 2]], count: usize, cells: [&[f64]; 2], out: &mut [f64]) {
    let term = |&[left, right]: &[usize; 2]| S::times(cells[0][left], cells[1][right]);
    for (cell, own) in out.iter_mut().zip(terms.chunks_exact(count)) {
        *cell = own[1..].iter().map(term).fold(term(&own[0]), S::plus);
    }
}
