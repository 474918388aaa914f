//! The continuous nodes of a block. Lanes that share a system are conditioned together.

use super::{Block, MOST_ROWS};
use crate::error::Result;
use crate::network::arithmetic::Arithmetic;
use crate::network::gaussian::Conditioned;
use crate::parallel::Workers;
use crate::simd::{exp_nonpositive, vectorised};

/// Below this, rounding takes more than 1e-10 from the difference of two log densities.
const FAR_LOG_DENSITY: f64 = -1e6;
/// Ctrl-C is heeded after this many members of a group have been conditioned.
const MEMBERS_A_POLL: usize = 1 << 16;
/// A large group takes fewer lanes at a time, so that their sides stay within this many numbers.
const MOST_SIDES: usize = 1 << 15;

/// Lanes of a block that share every system of a group, and their rows.
#[derive(Clone, Copy)]
pub struct Alike<'a> {
    pub lanes: &'a [usize],
    pub rows: &'a [usize],
}

impl Block<'_> {
    /// Calls `visit` with sets of alike lanes, which together are the ascending `lanes`.
    pub fn for_alike(
        &mut self,
        group: usize,
        lanes: impl ExactSizeIterator<Item = usize> + Clone,
        mut visit: impl FnMut(&mut Self, Alike) -> Result<()>,
    ) -> Result<()> {
        let (program, group) = (self.program, &self.plan().groups[group]);
        match (lanes.len(), lanes.clone().next()) {
            (_, None) => return Ok(()),
            (1, Some(lane)) => {
                let (lanes, rows) = (&[lane], &[self.rows[lane]]);
                return visit(self, Alike { lanes, rows });
            }
            _ => {}
        }
        let (mut waiting, mut rows, mut count) = ([0; MOST_ROWS], [0; MOST_ROWS], lanes.len());
        for ((place, row), lane) in waiting.iter_mut().zip(&mut rows).zip(lanes) {
            (*place, *row) = (lane, self.rows[lane]);
        }
        let most = (MOST_SIDES / group.members.len()).max(1);
        if group.has_one_key() && count <= most {
            let (lanes, rows) = (&waiting[..count], &rows[..count]);
            return visit(self, Alike { lanes, rows });
        }
        let (mut keys, mut lanes) = ([0; MOST_ROWS], [0; MOST_ROWS]);
        group.write_keys(
            program.network,
            program.evidence,
            &rows[..count],
            &mut keys[..count],
        );
        while count > 0 {
            // The lanes with the first key are taken out, without a branch to mispredict.
            let (wanted, mut taken) = (keys[0], 0);
            for at in 0..count {
                let (key, lane) = (keys[at], waiting[at]);
                (lanes[taken], keys[at - taken], waiting[at - taken]) = (lane, key, lane);
                taken += usize::from(key == wanted);
            }
            count -= taken;
            (rows.iter_mut().zip(&lanes[..taken])).for_each(|(row, &lane)| *row = self.rows[lane]);
            for (lanes, rows) in lanes[..taken].chunks(most).zip(rows[..taken].chunks(most)) {
                visit(self, Alike { lanes, rows })?;
            }
        }
        Ok(())
    }

    /// A group of continuous nodes in some alike rows, with its switches as in `cell` of `factor`.
    pub fn condition(
        &mut self,
        group: usize,
        factor: usize,
        cell: usize,
        rows: &[usize],
    ) -> Conditioned<'_> {
        let plan = self.plan();
        self.conditioner
            .condition(&plan.groups[group], rows, |node| {
                let (variable, stride) = plan
                    .strides(factor)
                    .find(|&(variable, _)| plan.variables[variable].node == node)?;
                Some(cell / stride % plan.variables[variable].states)
            })
    }

    pub(super) fn load_densities(
        &mut self,
        group: usize,
        factor: usize,
        out: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        self.load_log_densities(group, factor, out, workers)?;
        let width = self.rows.len();
        if out.len() == width {
            // A lone density is all scale.
            let [zero, one] = [0.0, 1.0].map(|cell| self.arithmetic.of_probability(cell));
            for (scale, cell) in self.log_scales.iter_mut().zip(out) {
                *scale += *cell;
                *cell = if *cell > f64::MIN { one } else { zero };
            }
            return Ok(());
        }
        let largest = &mut [f64::MIN; MOST_ROWS][..width];
        for logs in out.chunks_exact(width) {
            for (largest, &log) in largest.iter_mut().zip(logs) {
                *largest = if log > *largest { log } else { *largest };
            }
        }
        (self.log_scales.iter_mut().zip(&*largest)).for_each(|(scale, log)| *scale += log);
        let is_far = |log: f64| (f64::MIN < log) & (log < FAR_LOG_DENSITY);
        if largest.iter().fold(false, |any, &log| any | is_far(log)) {
            for (lane, largest) in largest.iter_mut().enumerate().filter(|one| is_far(*one.1)) {
                // The first comparison finds the best cell, and the second starts from that.
                self.compare_densities(group, factor, lane, out);
                *largest = self.compare_densities(group, factor, lane, out);
            }
        }
        let is_plain = self.arithmetic == Arithmetic::Plain;
        vectorised(
            #[inline(always)]
            || {
                for cells in out.chunks_exact_mut(width) {
                    (cells.iter_mut().zip(&*largest)).for_each(|(cell, largest)| *cell -= largest);
                }
                if is_plain {
                    (out.iter_mut()).for_each(|cell| *cell = exp_nonpositive(*cell));
                }
            },
        );
        Ok(())
    }

    fn load_log_densities(
        &mut self,
        group: usize,
        factor: usize,
        out: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        let (width, members) = (self.rows.len(), self.plan().groups[group].members.len());
        let (mut unpolled, mut logs) = (0, [0.0; MOST_ROWS]);
        // Spare lanes need only hold numbers.
        if self.filled < width {
            out.fill(0.0);
        }
        self.for_alike(group, 0..self.filled, |block, alike| {
            let logs = &mut logs[..alike.lanes.len()];
            for (cell, out) in out.chunks_exact_mut(width).enumerate() {
                let given = block.condition(group, factor, cell, alike.rows);
                if logs.len() == width {
                    given.write_log_densities(out);
                } else {
                    given.write_log_densities(logs);
                    (alike.lanes.iter().zip(&*logs)).for_each(|(&lane, &log)| out[lane] = log);
                }
                unpolled += members;
                if unpolled > MEMBERS_A_POLL {
                    unpolled = 0;
                    workers.heed_interrupt()?;
                }
            }
            Ok(())
        })
    }

    /// Restates one lane's log densities relative to the highest of them, and gives the new highest.
    fn compare_densities(
        &mut self,
        group: usize,
        factor: usize,
        lane: usize,
        out: &mut [f64],
    ) -> f64 {
        let (lanes, row) = (self.rows.len(), self.rows[lane]);
        let logs = out[lane..].iter().step_by(lanes).enumerate();
        let best = logs
            .max_by(|a, b| a.1.total_cmp(b.1))
            .map_or(0, |best| best.0);
        let baseline = self.condition(group, factor, best, &[row]).baseline(row);
        let mut largest = 0.0f64;
        for (cell, log) in out[lane..].iter_mut().step_by(lanes).enumerate() {
            *log = self
                .condition(group, factor, cell, &[row])
                .log_ratio(&baseline);
            largest = largest.max(*log);
        }
        largest
    }
}
