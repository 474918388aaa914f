//! Carrying a message through a step.
//!
//! In a step's plan, the products that depend on the message form one path. What joins that path is
//! computed for blocks of rows, as in any batch. Only the path itself is run row after row.

use super::path::{Carrier, Path};
use super::step::Step;
use crate::error::{Error, Result};
use crate::network::Evidence;
use crate::network::arithmetic::Arithmetic;
use crate::network::plan::{Plan, Source};
use crate::network::program::Program;
use crate::network::relevance::Goal;
use crate::parallel::Workers;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Posteriors,
    /// The logarithm of each row's too.
    Probability,
    BestPath,
}

pub struct Recursion<'a> {
    program: Program<'a>,
    /// By direction.
    paths: [Path; 2],
    wanted: Wanted,
}

impl<'a> Recursion<'a> {
    pub fn new(
        step: &'a Step,
        evidence: &'a Evidence<'a>,
        wanted: Wanted,
        budget: f64,
        workers: &Workers,
    ) -> Result<Self> {
        let [past, future] = step.ends().map(|node| &step.network.nodes[node].parents);
        let goal = Goal::Joint {
            targets: future.clone(),
            is_pruned: wanted != Wanted::BestPath,
        };
        let mut plan = step.plan(evidence, &goal, future, budget, workers)?;
        let (forward, sides) = path_from(&mut plan, step.ends()[0]);
        let (end, mut backward) = (plan.factors.len(), vec![forward[sides.len()]]);
        for (&before, &side) in forward.iter().zip(&sides).rev() {
            let is_kept = |plan: &Plan, variable| plan.factors[before].scope.contains(&variable);
            backward.push(plan.multiply(backward[backward.len() - 1], side, is_kept));
        }

        let cells = |factor: &usize| plan.factors[*factor].cells;
        let largest = forward.iter().map(cells).fold(0.0, f64::max);
        let bytes = 24.0 * (largest + sides.iter().map(cells).sum::<f64>());
        if bytes > budget {
            return Err(Error::over_budget(bytes, largest, budget));
        }
        let last_first = Vec::from_iter(sides.iter().rev().copied());
        let paths = [
            Path::new(&plan, &forward, &sides, [past, future], false),
            Path::new(&plan, &backward, &last_first, [future, past], true),
        ];

        // The program computes all else.
        plan.factors.truncate(end);
        for factor in forward {
            let factor = &mut plan.factors[factor];
            (factor.source, factor.cells, factor.varies) = (Source::One, 1.0, false);
            factor.scope.clear();
        }
        let program = Program::new(&step.network, evidence, plan, &sides, budget - bytes)?;
        Ok(Self {
            program,
            paths,
            wanted,
        })
    }

    /// No more threads than there is memory for.
    pub fn share<'w>(&self, workers: &Workers<'w>) -> Workers<'w> {
        workers.at_most(self.program.most_blocks.div_ceil(4))
    }

    /// Calls `visit` with each of the ascending `rows` in turn, or in reverse. If it returns false,
    /// that row's block is visited again in logarithms.
    pub fn run(
        &self,
        rows: &[usize],
        direction: Direction,
        worker: &Workers,
        mut visit: impl FnMut(usize, &mut Carrier) -> Result<bool>,
    ) -> Result<()> {
        let is_forward = direction == Direction::Forward;
        let mut carrier = Carrier::new(&self.paths[direction as usize], worker);
        let arithmetics: &[_] = match self.wanted {
            Wanted::BestPath => &[Arithmetic::Maxima],
            _ => &[Arithmetic::Plain, Arithmetic::Logarithms],
        };
        let mut blocks = Vec::from_iter(rows.chunks(self.program.block_rows));
        if !is_forward {
            blocks.reverse();
        }
        for rows in blocks {
            worker.heed_interrupt()?;
            for &arithmetic in arithmetics {
                let mut is_trusted = true;
                self.program
                    .run_in(arithmetic, rows, worker, &mut |block, lanes| {
                        is_trusted = arithmetic != Arithmetic::Plain || lanes.len() == rows.len();
                        // Only logarithms can show that a row is impossible.
                        let has_logs =
                            self.wanted == Wanted::Probability || arithmetic != Arithmetic::Plain;
                        let logs = (is_forward && has_logs).then(|| block.log_probabilities());
                        carrier.take_block(block);
                        for at in 0..rows.len() {
                            let lane = if is_forward { at } else { rows.len() - 1 - at };
                            if is_trusted {
                                carrier.take_lane(block, lane);
                                carrier.log_scale = logs.as_ref().map(|logs| logs[lane]);
                                is_trusted = visit(rows[lane], &mut carrier)?;
                            }
                        }
                        Ok(())
                    })?;
                if is_trusted {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// The factors that depend on a node's table, in order, and the other operand of each product. The
/// last is over the targets.
fn path_from(plan: &mut Plan, node: usize) -> (Vec<usize>, Vec<usize>) {
    let (mut path, mut sides) = (Vec::new(), Vec::new());
    for (index, factor) in plan.factors.iter().enumerate() {
        match factor.source {
            Source::Table(own) if own == node => {}
            Source::Product(left, right) if path.last() == Some(&left) => sides.push(right),
            Source::Product(left, right) if path.last() == Some(&right) => sides.push(left),
            _ => continue,
        }
        path.push(index);
    }
    // In this step the future may not depend on the past.
    if let (Some(&last), root) = (path.last(), plan.roots[0])
        && last != root
    {
        plan.roots[0] = plan.multiply(last, root, |_, _| true);
        path.push(plan.roots[0]);
        sides.push(root);
    }
    (path, sides)
}
