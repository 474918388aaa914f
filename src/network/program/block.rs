//! Computing the factors of one block of rows.

use super::{Constants, MOST_ROWS, Program};
use crate::error::Result;
use crate::memory;
use crate::network::UNOBSERVED;
use crate::network::arithmetic::{Arithmetic, LEAST_TOTAL};
use crate::network::contraction::{Contraction, LANES};
use crate::network::gaussian::Conditioner;
use crate::network::plan::{Plan, Source};
use crate::network::schedule::Stage;
use crate::parallel::Workers;

/// The factors of some rows.
pub struct Block<'a> {
    pub program: &'a Program<'a>,
    pub arithmetic: Arithmetic,
    /// The row in each lane. They ascend, but for the spare lanes of a short block.
    pub rows: Vec<usize>,
    /// The lanes before the spare ones.
    pub(super) filled: usize,
    pub(super) buffers: Vec<Vec<f64>>,
    /// By lane, the logarithm of what the densities were divided by to keep them at most 1.
    pub(super) log_scales: Vec<f64>,
    pub(super) conditioner: Conditioner<'a>,
    offsets: Vec<usize>,
    lane_offsets: Vec<usize>,
}

/// One factor's cells.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub cells: &'a [f64],
    /// 1 if all lanes share them.
    pub lanes: usize,
}

impl<'a> View<'a> {
    pub fn of(self, lane: usize) -> impl Iterator<Item = f64> + Clone + 'a {
        self.cells[lane.min(self.lanes - 1)..]
            .iter()
            .step_by(self.lanes)
            .copied()
    }
}

impl<'a> Block<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        arithmetic: Arithmetic,
        stage: &Stage,
        lanes: usize,
    ) -> Result<Self> {
        let buffers = stage
            .buffers
            .iter()
            .map(|&cells| memory::zeros(cells as usize * lanes + LANES));
        Ok(Self {
            program,
            arithmetic,
            rows: vec![0; lanes],
            filled: lanes,
            buffers: buffers.collect::<Result<_>>()?,
            log_scales: vec![0.0; lanes],
            conditioner: Conditioner::new(program.network, program.evidence),
            offsets: Vec::new(),
            lane_offsets: Vec::new(),
        })
    }

    pub fn plan(&self) -> &'a Plan {
        &self.program.plan
    }

    pub fn cells(&self, factor: usize) -> View<'_> {
        let lanes = if self.plan().factors[factor].varies {
            self.rows.len()
        } else {
            1
        };
        View {
            cells: &self.buffer(factor)[..self.plan().factors[factor].cells as usize * lanes],
            lanes,
        }
    }

    /// Writes the total of a factor's cells in each lane.
    pub fn write_totals(&self, factor: usize, totals: &mut [f64]) {
        let view = self.cells(factor);
        if view.lanes == 1 {
            return totals.fill(self.arithmetic.total(view.of(0)));
        }
        let (first, others) = view.cells.split_at(view.lanes);
        totals.copy_from_slice(&first[..totals.len()]);
        for cells in others.chunks_exact(view.lanes) {
            self.arithmetic.add(totals, cells);
        }
    }

    /// By lane, of the evidence that the plan has kept.
    pub fn log_probabilities(&self) -> Vec<f64> {
        let shared = self.constants().map_or(0.0, |found| found.log_scale);
        let mut logs: Vec<f64> = self.log_scales.iter().map(|log| shared + log).collect();
        let (mut totals, mut products) = (vec![0.0; logs.len()], vec![1.0; logs.len()]);
        for &root in &self.plan().roots {
            self.write_totals(root, &mut totals);
            if self.arithmetic != Arithmetic::Plain {
                (logs.iter_mut().zip(&totals)).for_each(|(log, total)| *log += total);
                continue;
            }
            // Logarithms are slow, so totals are multiplied until the next one could underflow.
            let (mut has_small, least) = (false, f64::MIN_POSITIVE / LEAST_TOTAL);
            for (product, total) in products.iter_mut().zip(&totals) {
                *product *= total;
                has_small |= *product < least;
            }
            if has_small {
                let pairs = logs.iter_mut().zip(&mut products);
                for (log, product) in pairs.filter(|pair| *pair.1 < least) {
                    *log += std::mem::replace(product, 1.0).ln();
                }
            }
        }
        (logs.iter_mut().zip(products)).for_each(|(log, product)| *log += product.ln());
        logs
    }

    /// Where a factor made from a node's table lies in that table: the offset of each of its cells,
    /// and the further offset of each lane.
    pub fn locate(&mut self, node: usize, factor: usize) -> (&[usize], &[usize]) {
        let (
            Program {
                network,
                evidence,
                plan,
                ..
            },
            scope,
        ) = (self.program, &self.plan().factors[factor].scope);
        let stride = |variable: usize| {
            let own = plan.variables[variable].node;
            Some(network.axes(node).find(|axis| axis.0 == own)?.1)
        };
        plan.write_offsets(scope, stride, &mut self.offsets);
        self.lane_offsets.clear();
        self.lane_offsets.resize(self.rows.len(), 0);
        for (member, stride) in network.axes(node) {
            if scope
                .iter()
                .all(|&variable| plan.variables[variable].node != member)
            {
                let states = evidence.states(member);
                for (offset, &row) in self.lane_offsets.iter_mut().zip(&self.rows) {
                    *offset += stride * usize::from(states[row]);
                }
            }
        }
        (&self.offsets, &self.lane_offsets)
    }

    fn constants(&self) -> Option<&'a Constants> {
        self.program.constants[self.arithmetic as usize].get()
    }

    fn buffer(&self, factor: usize) -> &[f64] {
        let buffers = match self.constants() {
            Some(constants) if !self.plan().factors[factor].varies => &constants.buffers,
            _ => &self.buffers,
        };
        &buffers[self.program.schedule.buffer_of[factor]]
    }

    pub(super) fn compute(
        &mut self,
        step: usize,
        contraction: &Contraction,
        workers: &Workers,
    ) -> Result<()> {
        let (arithmetic, lanes, factor) =
            (self.arithmetic, self.rows.len(), &self.plan().factors[step]);
        let (one, place) = (
            arithmetic.of_probability(1.0),
            self.program.schedule.buffer_of[step],
        );
        let mut buffer = std::mem::take(&mut self.buffers[place]);
        let out = &mut buffer[..factor.cells as usize * lanes];
        match factor.source {
            Source::One => out.fill(one),
            Source::Table(node) => self.load_table(node, step, out),
            Source::Indicator(node) => self.load_indicator(node, out),
            Source::Gaussians(group) => self.load_densities(group, step, out, workers)?,
            Source::Product(left, right) => {
                let is_summed = arithmetic == Arithmetic::Maxima && step < self.plan().summed;
                contraction.run(
                    if is_summed {
                        Arithmetic::Logarithms
                    } else {
                        arithmetic
                    },
                    [self.buffer(left), self.buffer(right)],
                    out,
                    workers,
                )?;
            }
            Source::Reciprocal(root) => {
                for (cell, &total) in out.iter_mut().zip(self.buffer(root)) {
                    *cell = arithmetic.divide(one, total);
                }
            }
        }
        self.buffers[place] = buffer;
        Ok(())
    }

    fn load_table(&mut self, node: usize, factor: usize, out: &mut [f64]) {
        let (table, arithmetic) = (&self.program.network.nodes[node].table, self.arithmetic);
        let (dirichlets, messages) = (
            self.program.evidence.dirichlets,
            &self.program.evidence.messages,
        );
        if let Some(&(_, messages)) = messages.iter().find(|one| one.0 == node) {
            self.locate(node, factor);
            for (cells, offset) in out.chunks_exact_mut(self.rows.len()).zip(&self.offsets) {
                for ((cell, row), start) in cells.iter_mut().zip(&self.rows).zip(&self.lane_offsets)
                {
                    *cell = arithmetic.of_message(messages[row * table.len() + start + offset]);
                }
            }
            return;
        }
        match self.locate(node, factor) {
            _ if dirichlets.is_some() => self.draw_table(node, out),
            (offsets, &[start]) => out
                .iter_mut()
                .zip(offsets)
                .for_each(|(cell, offset)| *cell = table[start + offset]),
            (offsets, starts) => {
                for (cells, &offset) in out.chunks_exact_mut(starts.len()).zip(offsets) {
                    cells
                        .iter_mut()
                        .zip(starts)
                        .for_each(|(cell, start)| *cell = table[start + offset]);
                }
            }
        }
        if arithmetic != Arithmetic::Plain {
            out.iter_mut().for_each(|cell| *cell = cell.ln());
        }
    }

    /// Once it has been located. All lanes have the same evidence.
    fn draw_table(&self, index: usize, out: &mut [f64]) {
        let (node, lanes) = (&self.program.network.nodes[index], self.rows.len());
        let cells = self
            .offsets
            .iter()
            .map(|offset| offset + self.lane_offsets[0]);
        let mut cells = Vec::from_iter(cells.zip(0..));
        cells.sort_unstable();
        let mut shares = vec![0.0; node.states];
        for row in cells.chunk_by(|one, other| one.0 / node.states == other.0 / node.states) {
            let start = row[0].0 / node.states * node.states;
            for (lane, &draw) in self.rows.iter().enumerate() {
                if let Some(dirichlets) = &self.program.evidence.dirichlets {
                    dirichlets.draw((index, node), start, draw, &mut shares);
                }
                row.iter()
                    .for_each(|&(cell, place)| out[place * lanes + lane] = shares[cell - start]);
            }
        }
    }

    fn load_indicator(&self, node: usize, out: &mut [f64]) {
        if let Some(weights) = self.program.evidence.likelihood(node) {
            for (cells, &weight) in out.chunks_exact_mut(self.rows.len()).zip(weights) {
                cells.fill(self.arithmetic.of_probability(weight));
            }
            return;
        }
        let [zero, one] = [0.0, 1.0].map(|probability| self.arithmetic.of_probability(probability));
        let states = self.program.evidence.states(node);
        let mut observed = [0; MOST_ROWS];
        observed
            .iter_mut()
            .zip(&self.rows)
            .for_each(|(state, &row)| *state = states[row]);
        for (state, cells) in out.chunks_exact_mut(self.rows.len()).enumerate() {
            for (cell, &observed) in cells.iter_mut().zip(&observed) {
                *cell = if (observed == state as u16) | (observed == UNOBSERVED) {
                    one
                } else {
                    zero
                };
            }
        }
    }
}
