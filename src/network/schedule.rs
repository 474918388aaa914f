//! When each factor of a plan is computed, and in which buffer. Memory is known before any is taken.

use super::plan::{Plan, Source};

/// The factors that are computed once, or those that are computed for every block of rows.
#[derive(Default)]
pub struct Stage {
    pub steps: Vec<usize>,
    /// The cells of each buffer.
    pub buffers: Vec<f64>,
    /// About how many multiply-adds the stage takes.
    pub work: f64,
}

impl Stage {
    pub fn bytes(&self) -> f64 {
        8.0 * self.buffers.iter().sum::<f64>()
    }
}

pub struct Schedule {
    pub once: Stage,
    pub by_block: Stage,
    /// For each factor, its buffer in its stage.
    pub buffer_of: Vec<usize>,
}

impl Schedule {
    /// The roots and `outputs` stay readable; any other buffer is reused after its last use.
    pub fn new(plan: &Plan, outputs: &[usize]) -> Self {
        let mut uses = vec![0usize; plan.factors.len()];
        for &output in plan.roots.iter().chain(outputs) {
            uses[output] += 1;
        }
        for factor in &plan.factors {
            factor
                .source
                .operands()
                .for_each(|operand| uses[operand] += 1);
        }
        let mut allocation = Allocation {
            plan,
            uses,
            buffer_of: vec![UNPLACED; plan.factors.len()],
        };
        Self {
            once: allocation.stage(false),
            by_block: allocation.stage(true),
            buffer_of: allocation.buffer_of,
        }
    }
}

const UNPLACED: usize = usize::MAX;

/// How many of the latest free buffers are considered for reuse.
const CANDIDATES: usize = 64;

struct Allocation<'a> {
    plan: &'a Plan,
    /// The reads of each factor that are still to come.
    uses: Vec<usize>,
    buffer_of: Vec<usize>,
}

impl Allocation<'_> {
    fn stage(&mut self, varies: bool) -> Stage {
        let factors = &self.plan.factors;
        let (mut stage, mut free) = (Stage::default(), Vec::new());
        let is_ours = |&index: &usize| factors[index].varies == varies;
        for index in (0..factors.len()).filter(is_ours) {
            // A leaf is loaded just before its first use.
            let operands = || factors[index].source.operands().filter(is_ours);
            if factors[index].source.operands().next().is_some() {
                operands()
                    .chain([index])
                    .for_each(|step| self.place(step, &mut stage, &mut free));
            }
            for operand in operands() {
                self.uses[operand] -= 1;
                if self.uses[operand] == 0 {
                    free.push(self.buffer_of[operand]);
                }
            }
        }
        (0..factors.len())
            .filter(is_ours)
            .for_each(|leaf| self.place(leaf, &mut stage, &mut free));
        stage
    }

    /// Takes the free buffer nearest in size, if one is within a factor of four.
    fn place(&mut self, index: usize, stage: &mut Stage, free: &mut Vec<usize>) {
        if self.buffer_of[index] != UNPLACED {
            return;
        }
        let factor = &self.plan.factors[index];
        let misfit = |place: usize| {
            let (held, wanted) = (stage.buffers[free[place]], factor.cells);
            if held.max(wanted) <= 16.0 {
                1.0
            } else {
                held.max(wanted) / held.min(wanted)
            }
        };
        let misfits = (0..free.len())
            .rev()
            .take(CANDIDATES)
            .map(|place| (misfit(place), place));
        let buffer = match misfits.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((..=4.0, place)) => free.remove(place),
            _ => {
                stage.buffers.push(0.0);
                stage.buffers.len() - 1
            }
        };
        stage.buffers[buffer] = stage.buffers[buffer].max(factor.cells);
        stage.work += match factor.source {
            Source::Product(left, right) => self.plan.cells(self.plan.union(left, right)),
            Source::Gaussians(group) => {
                100.0 * factor.cells * self.plan.groups[group].members.len() as f64
            }
            _ => factor.cells,
        };
        stage.steps.push(index);
        self.buffer_of[index] = buffer;
    }
}
