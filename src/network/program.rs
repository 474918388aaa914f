//! Running a plan: whatever no row touches once, and the rest for each block of rows.

use std::sync::OnceLock;

use super::arithmetic::Arithmetic;
use super::contraction::{Contraction, LANES};
use super::gaussian::{Conditioned, Conditioner};
use super::plan::{Plan, Source};
use super::schedule::{Schedule, Stage};
use super::{Evidence, Network, UNOBSERVED};
use crate::error::{Error, Result};
use crate::memory::Cells;
use crate::parallel::Workers;

/// A block has as many rows as keep its factors within this many bytes, a core's cache.
const CACHE_BYTES: f64 = (1 << 19) as f64;
const MOST_ROWS: usize = 128;
/// Where one row's factors take more, they are long enough to vectorise by themselves.
const LONE_ROW_BYTES: f64 = (1 << 24) as f64;
/// Below this, rounding takes more than 1e-10 from the difference of two log densities.
const FAR_LOG_DENSITY: f64 = -1e6;
/// Ctrl-C is heeded after this many members of a group have been conditioned.
const MEMBERS_A_POLL: usize = 1 << 16;

pub struct Program<'a> {
    network: &'a Network,
    evidence: &'a Evidence<'a>,
    pub plan: Plan,
    /// The factors that can be read besides the roots.
    pub outputs: Vec<usize>,
    schedule: Schedule,
    /// The rows in a block.
    pub block_rows: usize,
    /// How many blocks fit in the budget at a time.
    pub most_blocks: usize,
    /// For each step of a block that is a product.
    contractions: Vec<Contraction>,
    /// By arithmetic.
    constants: [OnceLock<Constants>; 3],
}

struct Constants {
    buffers: Vec<Cells>,
    log_scale: f64,
}

impl<'a> Program<'a> {
    pub fn new(
        network: &'a Network,
        evidence: &'a Evidence<'a>,
        plan: Plan,
        outputs: &[usize],
        budget: f64,
    ) -> Result<Self> {
        let schedule = Schedule::new(&plan, outputs);
        let systems = plan
            .groups
            .iter()
            .map(|group| 8.0 * (group.members.len() * group.most_hidden) as f64);
        let (shared, row) = (
            schedule.once.bytes() + systems.sum::<f64>(),
            schedule.by_block.bytes(),
        );
        if shared + row > budget {
            let largest = plan
                .factors
                .iter()
                .map(|factor| factor.cells)
                .fold(0.0, f64::max);
            return Err(Error::over_budget(shared + row, largest, budget));
        }
        let rows_in_budget = ((budget - shared) / row.max(1.0)) as usize;
        let block_rows = match ((CACHE_BYTES / row) as usize)
            .clamp(LANES, MOST_ROWS)
            .min(rows_in_budget)
        {
            rows if rows < LANES || row == 0.0 || row > LONE_ROW_BYTES => 1,
            rows => rows / LANES * LANES,
        };
        let contraction = |&step: &usize| {
            let mut contraction = Contraction::default();
            if let Source::Product(left, right) = plan.factors[step].source {
                contraction.prepare(&plan, step, [left, right], block_rows);
            }
            contraction
        };
        Ok(Self {
            network,
            evidence,
            contractions: schedule.by_block.steps.iter().map(contraction).collect(),
            plan,
            outputs: outputs.into(),
            schedule,
            block_rows,
            most_blocks: (rows_in_budget / block_rows).max(1),
            constants: Default::default(),
        })
    }

    /// About how many multiply-adds each row takes.
    pub fn row_work(&self) -> f64 {
        self.schedule.by_block.work
    }

    /// Computes the factors that no row touches, unless that has been done.
    pub fn prepare(&self, arithmetic: Arithmetic, workers: &Workers) -> Result<()> {
        if self.constants[arithmetic as usize].get().is_some() {
            return Ok(());
        }
        let mut block = Block::new(self, arithmetic, &self.schedule.once, 1)?;
        let mut contraction = Contraction::default();
        for (count, &step) in self.schedule.once.steps.iter().enumerate() {
            if let Source::Product(left, right) = self.plan.factors[step].source {
                contraction.prepare(&self.plan, step, [left, right], 1);
            }
            block.compute(step, &contraction, workers)?;
            if count % 256 == 255 && workers.is_interrupted() {
                return Err(Error::Interrupted);
            }
        }
        self.constants[arithmetic as usize].get_or_init(|| Constants {
            log_scale: block.log_scales[0],
            buffers: block.buffers,
        });
        Ok(())
    }

    /// Calls `read` with each block of `rows` and those of its lanes that hold a result. Returns
    /// the other rows, whose probability is zero or too small for this arithmetic.
    pub fn run_in(
        &self,
        arithmetic: Arithmetic,
        rows: &[usize],
        workers: &Workers,
        read: &mut impl FnMut(&mut Block, &[usize]),
    ) -> Result<Vec<usize>> {
        let (mut doubtful, mut trusted) = (Vec::new(), Vec::new());
        if rows.is_empty() {
            return Ok(doubtful);
        }
        self.prepare(arithmetic, workers)?;
        let mut block = Block::new(self, arithmetic, &self.schedule.by_block, self.block_rows)?;
        for rows in rows.chunks(self.block_rows) {
            // A short last block repeats its first row.
            block.rows.fill(rows[0]);
            block.rows[..rows.len()].copy_from_slice(rows);
            block.log_scales.fill(0.0);
            for (&step, contraction) in self.schedule.by_block.steps.iter().zip(&self.contractions)
            {
                block.compute(step, contraction, workers)?;
            }
            trusted.clear();
            trusted.extend(0..rows.len());
            for &root in &self.plan.roots {
                let cells = block.cells(root);
                trusted.retain(|&lane| {
                    let is_trusted = arithmetic.trusts(arithmetic.total(cells.of(lane)));
                    doubtful.extend((!is_trusted).then_some(rows[lane]));
                    is_trusted
                });
            }
            read(&mut block, &trusted);
        }
        doubtful.sort_unstable();
        Ok(doubtful)
    }

    /// In plain probabilities, and in logarithms where those are too small. Returns the impossible rows.
    pub fn run(
        &self,
        rows: &[usize],
        workers: &Workers,
        mut read: impl FnMut(&mut Block, &[usize]),
    ) -> Result<Vec<usize>> {
        let doubtful = self.run_in(Arithmetic::Plain, rows, workers, &mut read)?;
        self.run_in(Arithmetic::Logarithms, &doubtful, workers, &mut read)
    }
}

/// The factors of some rows.
pub struct Block<'a> {
    program: &'a Program<'a>,
    pub arithmetic: Arithmetic,
    /// The row in each lane.
    pub rows: Vec<usize>,
    buffers: Vec<Cells>,
    /// By lane, the logarithm of what the densities were divided by to keep them at most 1.
    log_scales: Vec<f64>,
    conditioner: Conditioner<'a>,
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
    fn new(
        program: &'a Program<'a>,
        arithmetic: Arithmetic,
        stage: &Stage,
        lanes: usize,
    ) -> Result<Self> {
        let buffers = stage
            .buffers
            .iter()
            .map(|&cells| Cells::zeros(cells as usize * lanes + LANES));
        Ok(Self {
            program,
            arithmetic,
            rows: vec![0; lanes],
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

    /// Of the evidence that the plan has kept.
    pub fn log_probability(&self, lane: usize) -> f64 {
        let log_total = |&root: &usize| {
            self.arithmetic
                .log(self.arithmetic.total(self.cells(root).of(lane)))
        };
        let shared = self
            .constants()
            .map_or(0.0, |constants| constants.log_scale);
        shared + self.log_scales[lane] + self.plan().roots.iter().map(log_total).sum::<f64>()
    }

    /// A group of continuous nodes in one lane, with its switches as in `cell` of `factor`.
    pub fn condition(
        &mut self,
        group: usize,
        factor: usize,
        cell: usize,
        lane: usize,
    ) -> Conditioned<'_> {
        let plan = self.plan();
        self.conditioner
            .condition(&plan.groups[group], self.rows[lane], |node| {
                let (variable, stride) = plan
                    .strides(factor)
                    .find(|&(variable, _)| plan.variables[variable].node == node)?;
                Some(cell / stride % plan.variables[variable].states)
            })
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
        self.offsets.clear();
        self.offsets.push(0);
        for variable in scope
            .iter()
            .rev()
            .map(|&variable| &plan.variables[variable])
        {
            let stride = network
                .axes(node)
                .find(|axis| axis.0 == variable.node)
                .map_or(0, |axis| axis.1);
            for earlier in 0..self.offsets.len() * (variable.states - 1) {
                self.offsets.push(self.offsets[earlier] + stride);
            }
        }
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

    fn compute(&mut self, step: usize, contraction: &Contraction, workers: &Workers) -> Result<()> {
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
                contraction.run(
                    arithmetic,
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
        match self.locate(node, factor) {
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

    fn load_indicator(&self, node: usize, out: &mut [f64]) {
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

    fn load_densities(
        &mut self,
        group: usize,
        factor: usize,
        out: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        let (lanes, members) = (self.rows.len(), self.plan().groups[group].members.len());
        let mut unpolled = 0;
        for lane in 0..lanes {
            let mut largest = f64::MIN;
            for (cell, log) in out[lane..].iter_mut().step_by(lanes).enumerate() {
                *log = self.condition(group, factor, cell, lane).log_density();
                largest = largest.max(*log);
                unpolled += members;
                if unpolled > MEMBERS_A_POLL {
                    unpolled = 0;
                    if workers.is_interrupted() {
                        return Err(Error::Interrupted);
                    }
                }
            }
            self.log_scales[lane] += largest;
            if f64::MIN < largest && largest < FAR_LOG_DENSITY {
                // The first comparison finds the best cell, and the second starts from that.
                self.compare_densities(group, factor, lane, out);
                largest = self.compare_densities(group, factor, lane, out);
            }
            for cell in out[lane..].iter_mut().step_by(lanes) {
                *cell = self.arithmetic.of_log(*cell - largest);
            }
        }
        Ok(())
    }

    /// Restates one lane's log densities relative to the highest of them, and gives the new highest.
    fn compare_densities(
        &mut self,
        group: usize,
        factor: usize,
        lane: usize,
        out: &mut [f64],
    ) -> f64 {
        let (program, lanes, row) = (self.program, self.rows.len(), self.rows[lane]);
        let logs = out[lane..].iter().step_by(lanes).enumerate();
        let best = logs
            .max_by(|a, b| a.1.total_cmp(b.1))
            .map_or(0, |best| best.0);
        let baseline = self.condition(group, factor, best, lane).baseline();
        let number = |node| program.evidence.number(node, row);
        let mut largest = 0.0f64;
        for (cell, log) in out[lane..].iter_mut().step_by(lanes).enumerate() {
            let given = self.condition(group, factor, cell, lane);
            *log = given.log_ratio(
                &baseline,
                program.network,
                &program.plan.groups[group],
                number,
            );
            largest = largest.max(*log);
        }
        largest
    }
}
