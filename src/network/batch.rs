//! One question about many rows.

use std::ops::Range;

use super::answer::{Answer, check_targets};
use super::arithmetic::Arithmetic;
use super::elimination::Request;
use super::evidence::Role;
use super::plan::Plan;
use super::program::Program;
use super::relevance::Goal;
use super::{Evidence, Network, Observed};
use crate::columns::split;
use crate::error::{Error, Result, ensure};
use crate::parallel::Workers;

/// The multiply-adds in one thread's job.
const JOB_WORK: f64 = 2e7;
const MOST_JOB_ROWS: usize = 8192;

/// At most two plans serve all rows: one for those that miss no cell, and one for the others.
pub struct Batch<'a> {
    evidence: &'a Evidence<'a>,
    /// The columns that miss a cell.
    gappy: Vec<Observed<'a>>,
    /// For the complete rows and for the others, if there are any.
    programs: [Option<Program<'a>>; 2],
    budget: f64,
}

impl<'a> Batch<'a> {
    /// `extend` may add to each plan, and names the factors that will be read.
    pub(super) fn new(
        network: &'a Network,
        evidence: &'a Evidence<'a>,
        goal: &Goal,
        budget: f64,
        workers: &Workers,
        extend: impl Fn(&mut Plan) -> Vec<usize>,
    ) -> Result<Self> {
        let mut roles = [evidence.roles(), evidence.roles()];
        let mut batch = Self {
            evidence,
            gappy: Vec::new(),
            programs: [None, None],
            budget,
        };
        for (node, column) in evidence.gappy(network, workers)? {
            roles[1][node] = Role::Partly;
            batch.gappy.push(column);
        }
        let has_complete =
            batch.gappy.is_empty() || (0..evidence.rows).any(|row| batch.is_complete(row));
        for (index, is_needed) in [has_complete, !batch.gappy.is_empty()]
            .into_iter()
            .enumerate()
        {
            if is_needed {
                let mut plan = Request {
                    network,
                    roles: &roles[index],
                    goal,
                    has_rows: true,
                    budget,
                }
                .plan(workers)?;
                let outputs = extend(&mut plan);
                let program = Program::new(network, evidence, plan, &outputs, budget)?;
                program.prepare(Arithmetic::Plain, workers)?;
                batch.programs[index] = Some(program);
            }
        }
        Ok(batch)
    }

    /// For [`Self::write_posteriors`].
    pub fn for_target(
        network: &'a Network,
        evidence: &'a Evidence<'a>,
        target: usize,
        budget: f64,
        workers: &Workers,
    ) -> Result<Self> {
        check_targets(network, &[target])?;
        ensure!(
            evidence.columns[target].is_none(),
            "the target is among the evidence"
        );
        let batch = Self::new(
            network,
            evidence,
            &Goal::Posterior(vec![target]),
            budget,
            workers,
            |_| Vec::new(),
        )?;
        let cells = (batch.width(target) * evidence.rows) as f64;
        if network.nodes[target].is_continuous() && 8.0 * cells > batch.budget {
            return Err(Error::over_budget(8.0 * cells, cells, budget));
        }
        Ok(batch)
    }

    /// The numbers in each row's posterior.
    pub fn width(&self, target: usize) -> usize {
        let widths = self
            .programs
            .iter()
            .flatten()
            .map(|program| Answer::new(&program.plan, target).width());
        widths.max().unwrap_or(0)
    }

    /// Writes each row's posterior as [`super::Query::posterior`] gives it. An impossible row is an
    /// error, or NaN if it `marks_impossible`.
    pub fn write_posteriors(
        &self,
        target: usize,
        marks_impossible: bool,
        out: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        let width = self.width(target);
        let jobs = self.jobs().zip(out.chunks_mut(self.job_rows() * width));
        self.share(workers).for_each(jobs, |(job, out)| {
            let mut first_impossible = None;
            for (program, rows) in self.sort(job.clone()) {
                let answer = Answer::new(&program.plan, target);
                let span = |row: usize| (row - job.start) * width..(row + 1 - job.start) * width;
                let impossible = program.run(&rows, &Workers::new(1), |block, lanes| {
                    answer.write(block, lanes, (job.start, width), out)
                })?;
                impossible
                    .iter()
                    .for_each(|&row| out[span(row)].fill(f64::NAN));
                first_impossible = impossible.into_iter().chain(first_impossible).min();
            }
            match first_impossible {
                Some(row) if !marks_impossible => Err(Error::Impossible(Some(row))),
                _ => Ok(()),
            }
        })
    }

    /// Writes the logarithm of the probability of each row's evidence.
    pub fn write_log_probabilities(
        network: &Network,
        evidence: &Evidence,
        budget: f64,
        out: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        let batch = Batch::new(
            network,
            evidence,
            &Goal::Probability,
            budget,
            workers,
            |_| Vec::new(),
        )?;
        batch.share(workers).for_each(
            batch.jobs().zip(out.chunks_mut(batch.job_rows())),
            |(job, out)| {
                out.fill(f64::NEG_INFINITY);
                for (program, rows) in batch.sort(job.clone()) {
                    program.run(&rows, &Workers::new(1), |block, lanes| {
                        let logs = block.log_probabilities();
                        for &lane in lanes {
                            out[block.rows[lane] - job.start] = logs[lane];
                        }
                        Ok(())
                    })?;
                }
                Ok(())
            },
        )
    }

    pub(super) fn jobs(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
        split(0..self.evidence.rows, self.job_rows())
    }

    /// No more threads than there is memory for.
    pub(super) fn share<'w>(&self, workers: &Workers<'w>) -> Workers<'w> {
        workers.at_most(
            self.programs
                .iter()
                .flatten()
                .map(|program| program.most_blocks)
                .min()
                .unwrap_or(1),
        )
    }

    /// Each program with the rows of a job that are its own.
    pub(super) fn sort(
        &self,
        job: Range<usize>,
    ) -> impl Iterator<Item = (&Program<'a>, Vec<usize>)> {
        let (complete, incomplete) = job.partition(|&row| self.is_complete(row));
        let pairs = self.programs.iter().zip([complete, incomplete]);
        pairs.filter_map(|(program, rows)| Some((program.as_ref()?, rows)))
    }

    fn is_complete(&self, row: usize) -> bool {
        !self.gappy.iter().any(|column| column.is_missing(row))
    }

    fn job_rows(&self) -> usize {
        let rows = |program: &Program| {
            let rows = (JOB_WORK / program.row_work()) as usize;
            rows.clamp(1, MOST_JOB_ROWS)
                .next_multiple_of(program.block_rows)
        };
        self.programs.iter().flatten().map(rows).min().unwrap_or(1)
    }
}
