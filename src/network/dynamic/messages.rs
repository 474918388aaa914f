//! The messages of all steps, and what can be read from them alone.

use crate::error::{Error, Result};
use crate::memory;
use crate::network::arithmetic::Arithmetic;
use crate::network::trace::first_best;
use crate::parallel::Workers;

const JOB_CELLS: usize = 1 << 16;

/// Each has a message for the time before each row, and one more.
pub struct Messages {
    pub forward: Vec<f64>,
    pub backward: Option<Vec<f64>>,
    /// For each row, ln P(its evidence | that of the earlier rows of its sequence). Unless that was
    /// wanted, it tells only whether the row is impossible.
    pub logs: Vec<f64>,
}

impl Messages {
    pub fn if_possible(self) -> Result<Self> {
        match self.logs.iter().position(|&log| log == f64::NEG_INFINITY) {
            None => Ok(self),
            row => Err(Error::Impossible(row)),
        }
    }

    /// In each row, the posterior of a node that has this stride in the messages.
    pub fn marginals(
        &self,
        width: usize,
        states: usize,
        stride: usize,
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let (mut out, rows) = (
            memory::zeros(self.logs.len() * states)?,
            JOB_CELLS.div_ceil(width),
        );
        let state_of = Vec::from_iter((0..width).map(|cell| cell / stride % states));
        let write = |(job, out): (usize, &mut [f64])| {
            let mut joint = vec![0.0; width];
            for (row, out) in (job * rows + 1..).zip(out.chunks_exact_mut(states)) {
                let share = self.write_joint(row * width, &mut joint).recip();
                joint
                    .iter()
                    .zip(&state_of)
                    .for_each(|(cell, &state)| out[state] += cell * share);
            }
            Ok(())
        };
        workers.for_each(out.chunks_mut(rows * states).enumerate(), write)?;
        Ok(out)
    }

    /// In proportion to the product of the two messages from this cell on. Gives its total.
    #[inline(always)]
    fn write_joint(&self, start: usize, joint: &mut [f64]) -> f64 {
        let (mut total, mut are_plain) = (0.0, true);
        for (at, cell) in (start..).zip(&mut *joint) {
            let [past, future] = self.cells(at);
            are_plain &= (past > 0.0) & (future > 0.0);
            *cell = past * future;
            total += *cell;
        }
        match are_plain && Arithmetic::Plain.trusts(total) {
            true => total,
            false => self.write_joint_by_logarithms(start, joint),
        }
    }

    #[cold]
    fn write_joint_by_logarithms(&self, start: usize, joint: &mut [f64]) -> f64 {
        for (at, cell) in (start..).zip(&mut *joint) {
            let [past, future] = self.cells(at).map(|x| Arithmetic::Logarithms.of_message(x));
            *cell = past + future;
        }
        let greatest = joint[first_best(joint)];
        (joint.iter_mut()).for_each(|cell| *cell = (*cell - greatest).exp());
        joint.iter().sum()
    }

    #[inline(always)]
    fn cells(&self, at: usize) -> [f64; 2] {
        let future = self.backward.as_ref().map_or(1.0, |cells| cells[at]);
        [self.forward[at], future]
    }
}

/// Rules out all cells of `backward` but that of the best path. Both are logarithms.
pub fn keep_best(forward: &[f64], backward: &mut [f64]) {
    backward
        .iter_mut()
        .zip(forward)
        .for_each(|(log, before)| *log += before);
    let best = first_best(backward);
    backward.fill(f64::NEG_INFINITY);
    backward[best] = 0.0;
}
