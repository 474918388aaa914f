//! Running a plan: whatever no row touches once, and the rest for each block of rows.

mod block;
mod densities;

use std::sync::OnceLock;

pub use block::{Block, View};

use super::arithmetic::Arithmetic;
use super::contraction::{Contraction, LANES};
use super::gaussian::Group;
use super::plan::{Plan, Source};
use super::schedule::Schedule;
use super::{Evidence, Network};
use crate::error::{Error, Result};
use crate::parallel::Workers;

/// A block has as many rows as keep its factors within this many bytes, a core's cache.
const CACHE_BYTES: f64 = (1 << 19) as f64;
const MOST_ROWS: usize = 128;
/// Where one row's factors take more, they are long enough to vectorise by themselves.
const LONE_ROW_BYTES: f64 = (1 << 24) as f64;

pub struct Program<'a> {
    pub network: &'a Network,
    pub evidence: &'a Evidence<'a>,
    pub plan: Plan,
    /// The factors that can be read besides the roots.
    pub outputs: Vec<usize>,
    schedule: Schedule,
    /// The rows in a block.
    pub block_rows: usize,
    /// How many blocks fit in the budget at a time.
    pub most_blocks: usize,
    /// What one row takes.
    pub bytes: f64,
    /// The row whose evidence is read by the factors that do not vary.
    pub first_row: usize,
    /// For each step of a block that is a product.
    contractions: Vec<Contraction>,
    /// By arithmetic.
    constants: [OnceLock<Constants>; 3],
}

struct Constants {
    buffers: Vec<Vec<f64>>,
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
        let systems = plan.groups.iter().map(Group::bytes);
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
            bytes: shared + row,
            first_row: 0,
            constants: Default::default(),
        })
    }

    /// About how many multiply-adds each row takes.
    pub fn row_work(&self) -> f64 {
        // Drawing a cell of a table takes far longer than looking it up.
        self.schedule.by_block.work * self.evidence.dirichlets.map_or(1.0, |_| 100.0)
    }

    /// The same of the factors that do not vary, which for a lone row are all.
    pub fn shared_work(&self) -> f64 {
        self.schedule.once.work
    }

    /// About how many multiply-adds would take as long as making the program did.
    pub fn planning_work(&self) -> f64 {
        (400 * self.plan.factors.len() + 15 * self.network.nodes.len()) as f64
    }

    /// Computes the factors that no row touches, unless that has been done.
    pub fn prepare(&self, arithmetic: Arithmetic, workers: &Workers) -> Result<()> {
        if self.constants[arithmetic as usize].get().is_some() {
            return Ok(());
        }
        let mut block = Block::new(self, arithmetic, &self.schedule.once, 1)?;
        block.rows[0] = self.first_row;
        let mut contraction = Contraction::default();
        for (count, &step) in self.schedule.once.steps.iter().enumerate() {
            if let Source::Product(left, right) = self.plan.factors[step].source {
                contraction.prepare(&self.plan, step, [left, right], 1);
            }
            block.compute(step, &contraction, workers)?;
            if count % 256 == 255 {
                workers.heed_interrupt()?;
            }
        }
        self.constants[arithmetic as usize].get_or_init(|| Constants {
            log_scale: block.log_scales[0],
            buffers: block.buffers,
        });
        Ok(())
    }

    /// Calls `read` with each block of `rows`, which ascend, and those of its lanes that hold a
    /// result. Returns the other rows, whose probability is zero or too small for this
    /// arithmetic.
    pub fn run_in(
        &self,
        arithmetic: Arithmetic,
        rows: &[usize],
        workers: &Workers,
        read: &mut impl FnMut(&mut Block, &[usize]) -> Result<()>,
    ) -> Result<Vec<usize>> {
        let (mut doubtful, mut trusted) = (Vec::new(), Vec::new());
        if rows.is_empty() {
            return Ok(doubtful);
        }
        self.prepare(arithmetic, workers)?;
        let mut block = Block::new(self, arithmetic, &self.schedule.by_block, self.block_rows)?;
        let (mut totals, mut are_trusted) = ([0.0; MOST_ROWS], [true; MOST_ROWS]);
        for rows in rows.chunks(self.block_rows) {
            // A short last block repeats its first row.
            block.rows.fill(rows[0]);
            block.rows[..rows.len()].copy_from_slice(rows);
            block.filled = rows.len();
            block.log_scales.fill(0.0);
            for (&step, contraction) in self.schedule.by_block.steps.iter().zip(&self.contractions)
            {
                block.compute(step, contraction, workers)?;
            }
            let totals = &mut totals[..rows.len()];
            are_trusted.fill(true);
            for &root in &self.plan.roots {
                block.write_totals(root, totals);
                for (is_trusted, &total) in are_trusted.iter_mut().zip(&*totals) {
                    *is_trusted &= arithmetic.trusts(total);
                }
            }
            trusted.clear();
            for (lane, &row) in rows.iter().enumerate() {
                match are_trusted[lane] {
                    true => trusted.push(lane),
                    false => doubtful.push(row),
                }
            }
            read(&mut block, &trusted)?;
        }
        Ok(doubtful)
    }

    /// In plain probabilities, and in logarithms where those are too small. Returns the impossible rows.
    pub fn run(
        &self,
        rows: &[usize],
        workers: &Workers,
        mut read: impl FnMut(&mut Block, &[usize]) -> Result<()>,
    ) -> Result<Vec<usize>> {
        let doubtful = self.run_in(Arithmetic::Plain, rows, workers, &mut read)?;
        self.run_in(Arithmetic::Logarithms, &doubtful, workers, &mut read)
    }
}
