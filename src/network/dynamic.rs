//! Networks over time, by the interface algorithm (Murphy, 2002).
//!
//! A message over the hidden nodes that the next step depends on separates past from future. A
//! `recursion` carries such messages forwards and backwards. Given them, every `step` is a row of an
//! ordinary batch.

mod messages;
mod path;
mod recursion;
mod sample;
mod step;
mod transitions;

use std::ops::Range;

use messages::{Messages, keep_best};
use recursion::{Direction, Recursion, Wanted};
use step::{Step, has_unknown_state};

use super::expectation::Expectation;
use super::{Evidence, Network};
use crate::error::{Error, Result, ensure};
use crate::memory;
use crate::parallel::Workers;

/// One thread's job has whole sequences, of at least this many rows in all.
const JOB_ROWS: usize = 2048;

pub struct Dynamic<'a> {
    first: &'a Network,
    later: &'a Network,
    lagged: &'a [usize],
}

impl<'a> Dynamic<'a> {
    /// `later` has the nodes of `first`, and then a root for each of `lagged`, which stands for that
    /// node in the step before.
    pub fn new(first: &'a Network, later: &'a Network, lagged: &'a [usize]) -> Result<Self> {
        let originals = (0..first.nodes.len()).chain(lagged.iter().copied());
        let states = originals.map(|node| Some(first.nodes.get(node)?.states));
        ensure!(
            states.eq(later.nodes.iter().map(|node| Some(node.states)))
                && (later.nodes[first.nodes.len()..].iter())
                    .all(|one| one.all_parents().count() == 0),
            "the later step does not fit the first"
        );
        Ok(Self {
            first,
            later,
            lagged,
        })
    }
}

/// Sequences of steps, one after another in the rows of some evidence.
pub struct Sequences<'a> {
    /// The first row of each sequence, and then the number of rows.
    bounds: &'a [usize],
    /// It has a row for each sequence.
    first: Step<'a>,
    /// It has every row. What it gives for a sequence's first means nothing.
    later: Step<'a>,
    /// The cells of a message.
    width: usize,
    budget: f64,
}

impl<'a> Sequences<'a> {
    /// Unless `needs_numbers`, a continuous node may be blank after its sequence's last number.
    pub fn new(
        dynamic: &Dynamic,
        evidence: &'a Evidence<'a>,
        bounds: &'a [usize],
        needs_numbers: bool,
        budget: f64,
    ) -> Result<Self> {
        ensure!(
            bounds.first() == Some(&0)
                && bounds.last() == Some(&evidence.rows)
                && bounds.is_sorted_by(|a, b| a < b),
            "the sequences do not fit the rows"
        );
        let is_carried = |&node: &usize| has_unknown_state(dynamic.first, evidence, node);
        let carried = Vec::from_iter(dynamic.lagged.iter().copied().filter(is_carried));
        let states = carried
            .iter()
            .map(|&node| dynamic.first.nodes[node].states as f64);
        let width: f64 = states.product();
        // Two messages for each row, and the tables that stand for them.
        let bytes = 16.0 * width * (evidence.rows + bounds.len() + 8) as f64;
        if bytes > budget {
            return Err(Error::over_budget(bytes, width, budget));
        }
        Ok(Self {
            bounds,
            first: Step::first(dynamic, &carried, evidence, &bounds[..bounds.len() - 1]),
            later: Step::later(dynamic, &carried, evidence, bounds, needs_numbers)?,
            width: width as usize,
            budget: budget - bytes,
        })
    }

    /// Of each row's evidence, given that of the rows before it.
    pub fn log_probabilities(&self, workers: &Workers) -> Result<Vec<f64>> {
        Ok(self.messages(Wanted::Probability, false, workers)?.logs)
    }

    /// As a batch gives them, for the first steps and the later ones, each with its width. The
    /// target's own cell in a row is passed over.
    pub fn posteriors(
        &self,
        target: usize,
        sees_future: bool,
        workers: &Workers,
    ) -> Result<[(Vec<f64>, usize); 2]> {
        let messages = self
            .messages(Wanted::Posteriors, sees_future, workers)?
            .if_possible()?;
        if let Some((states, stride)) = self.later.axis_in_message(target) {
            let later = messages.marginals(self.width, states, stride, workers)?;
            let first = self
                .starts()
                .iter()
                .flat_map(|row| &later[row * states..][..states]);
            return Ok([(first.copied().collect(), states), (later, states)]);
        }
        self.in_both(&messages, |step, evidence| {
            step.posteriors(evidence, target, self.budget, workers)
        })
    }

    /// The expected statistics of the first steps and of the later ones, and the log-likelihood.
    pub fn expect(&self, workers: &Workers) -> Result<([Expectation; 2], f64)> {
        let messages = self
            .messages(Wanted::Probability, true, workers)?
            .if_possible()?;
        let mut weights = vec![1.0; self.later.rows];
        self.starts().iter().for_each(|&row| weights[row] = 0.0);
        let found = self.in_both(&messages, |step, evidence| {
            let weights = (!step.is_first).then_some(&weights[..]);
            step.network.expect(evidence, weights, self.budget, workers)
        })?;
        Ok((found, messages.logs.iter().sum()))
    }

    /// For the first steps and the later ones, the states of the most probable path, as (rows, nodes).
    /// A node that is continuous or never blank has 0.
    pub fn most_probable(&self, workers: &Workers) -> Result<[Vec<u16>; 2]> {
        let mut messages = self
            .messages(Wanted::BestPath, false, workers)?
            .if_possible()?;
        let (width, evidence) = (self.width, self.later.evidence());
        let recursion = Recursion::new(
            &self.later,
            &evidence,
            Wanted::BestPath,
            self.budget,
            workers,
        )?;
        let mut chosen = self.no_messages()?;
        let jobs = self.jobs(&mut chosen, width);
        let trace = |(rows, out): (Range<usize>, &mut [f64]), worker: &Workers| {
            let choose = |row: usize, cells: &mut [f64]| {
                keep_best(&messages.forward[(row + 1) * width..][..width], cells);
            };
            self.go_back(&recursion, rows, out, choose, worker)
        };
        recursion
            .share(workers)
            .fold_long(jobs.into_iter(), trace, |()| ())?;
        (messages.forward, messages.backward) = (chosen.clone(), Some(chosen));
        self.in_both(&messages, |step, evidence| {
            step.most_probable(evidence, self.budget, workers)
        })
    }

    fn starts(&self) -> &'a [usize] {
        &self.bounds[..self.bounds.len() - 1]
    }

    fn no_messages(&self) -> Result<Vec<f64>> {
        // Zeros are the logarithms of 1.
        memory::zeros((self.later.rows + 1) * self.width)
    }

    /// Runs of whole sequences, each with its part of `cells`, which has one row too many at the start.
    fn jobs<'c>(&self, cells: &'c mut [f64], width: usize) -> Vec<(Range<usize>, &'c mut [f64])> {
        let (mut jobs, mut start, mut rest) = (Vec::new(), 0, &mut cells[width..]);
        for &end in &self.bounds[1..] {
            if end - start >= JOB_ROWS || end == self.later.rows {
                let own;
                (own, rest) = rest.split_at_mut((end - start) * width);
                jobs.push((std::mem::replace(&mut start, end)..end, own));
            }
        }
        jobs
    }

    /// The sequences within a job's rows, and the rows that start none of them.
    fn within(&self, rows: &Range<usize>) -> (Range<usize>, Vec<usize>) {
        let [first, last] =
            [rows.start, rows.end].map(|row| self.bounds.partition_point(|&x| x < row));
        let later = self.bounds[first..=last]
            .windows(2)
            .flat_map(|ends| ends[0] + 1..ends[1]);
        (first..last, later.collect())
    }

    fn messages(&self, wanted: Wanted, sees_future: bool, workers: &Workers) -> Result<Messages> {
        let evidence = [self.first.evidence(), self.later.evidence()];
        let first = Recursion::new(&self.first, &evidence[0], wanted, self.budget, workers)?;
        let later = Recursion::new(&self.later, &evidence[1], wanted, self.budget, workers)?;
        let (mut forward, mut logs) = (self.no_messages()?, vec![0.0; self.later.rows + 1]);
        let mut backward = sees_future.then(|| self.no_messages()).transpose()?;
        let ahead = self
            .jobs(&mut forward, self.width)
            .into_iter()
            .zip(self.jobs(&mut logs, 1));
        let back = backward
            .iter_mut()
            .flat_map(|cells| self.jobs(cells, self.width));
        let ahead = ahead.map(|(job, logs)| (job, Some(logs.1)));
        let jobs = Vec::from_iter(ahead.chain(back.map(|job| (job, None))));
        let workers = workers.for_cells(self.later.rows * self.width);
        first.share(&later.share(&workers)).fold_long(
            jobs.into_iter(),
            |((rows, out), logs), worker| match logs {
                Some(logs) => self.go_ahead([&first, &later], rows, out, logs, worker),
                None => self.go_back(&later, rows, out, |_, _| (), worker),
            },
            |()| (),
        )?;
        logs.remove(0);
        Ok(Messages {
            forward,
            backward,
            logs,
        })
    }

    /// Writes the message after each of a job's rows.
    fn go_ahead(
        &self,
        [first, later]: [&Recursion; 2],
        rows: Range<usize>,
        out: &mut [f64],
        logs: &mut [f64],
        worker: &Workers,
    ) -> Result<()> {
        let (width, (sequences, later_rows)) = (self.width, self.within(&rows));
        first.run(
            &Vec::from_iter(sequences),
            Direction::Forward,
            worker,
            |sequence, carrier| {
                let at = self.bounds[sequence] - rows.start;
                carrier.carry(&[1.0], &mut out[at * width..][..width], &mut logs[at])
            },
        )?;
        later.run(&later_rows, Direction::Forward, worker, |row, carrier| {
            let at = row - rows.start;
            let (before, after) = out[(at - 1) * width..][..2 * width].split_at_mut(width);
            carrier.carry(before, after, &mut logs[at])
        })
    }

    /// The same from the end of each sequence. `settle` may change a row's message before its use.
    fn go_back(
        &self,
        later: &Recursion,
        rows: Range<usize>,
        out: &mut [f64],
        settle: impl Fn(usize, &mut [f64]),
        worker: &Workers,
    ) -> Result<()> {
        let (width, (sequences, later_rows)) = (self.width, self.within(&rows));
        for sequence in sequences {
            let last = self.bounds[sequence + 1] - 1;
            settle(last, &mut out[(last - rows.start) * width..][..width]);
        }
        later.run(&later_rows, Direction::Backward, worker, |row, carrier| {
            let at = row - rows.start;
            let (before, after) = out[(at - 1) * width..][..2 * width].split_at_mut(width);
            let is_trusted = carrier.carry(after, before, &mut 0.0)?;
            settle(row - 1, before);
            Ok(is_trusted)
        })
    }

    /// Asks of the first steps and of the later ones, with the messages among their evidence.
    fn in_both<T>(
        &self,
        messages: &Messages,
        ask: impl Fn(&Step, &Evidence) -> Result<T>,
    ) -> Result<[T; 2]> {
        let future = messages.backward.as_ref().map(|cells| &cells[self.width..]);
        let of_starts = future.map(|cells| {
            let rows = self
                .starts()
                .iter()
                .flat_map(|row| &cells[row * self.width..][..self.width]);
            Vec::from_iter(rows.copied())
        });
        let nothing = vec![1.0; self.first.rows];
        Ok([
            ask(
                &self.first,
                &self.first.between(&nothing, of_starts.as_deref()),
            )?,
            ask(&self.later, &self.later.between(&messages.forward, future))?,
        ])
    }
}
