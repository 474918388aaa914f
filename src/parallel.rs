//! The one place with threads.
//!
//! Work is cut into jobs whose bounds do not depend on the thread count, and results are merged in
//! job order, so the thread count changes no bit. Threads last for one call: with no pool to
//! inherit, a forked child works like its parent.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::error::{Error, Result};

const POISONED: &str = "another worker panicked";
/// How often the calling thread asks about interrupts while it waits for the others.
const IDLE_POLL: Duration = Duration::from_millis(50);

/// How many threads a kernel may use, and how it learns that it should stop.
pub struct Workers<'a> {
    threads: usize,
    interrupted: &'a dyn Fn() -> bool,
}

impl<'a> Workers<'a> {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            interrupted: &|| false,
        }
    }

    /// `interrupted` is asked between jobs, always on the calling thread.
    pub fn polling(threads: usize, interrupted: &'a dyn Fn() -> bool) -> Self {
        Self {
            threads,
            interrupted,
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The same, on the calling thread alone if the work is too small to repay starting others.
    pub fn for_cells(&self, cells: usize) -> Self {
        self.at_most(if cells < 1 << 13 { 1 } else { usize::MAX })
    }

    pub fn at_most(&self, threads: usize) -> Self {
        Self {
            threads: threads.min(self.threads),
            ..*self
        }
    }

    pub fn heed_interrupt(&self) -> Result<()> {
        match (self.interrupted)() {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }

    pub fn for_each<J: Send>(
        &self,
        jobs: impl ExactSizeIterator<Item = J> + Send,
        work: impl Fn(J) -> Result<()> + Sync,
    ) -> Result<()> {
        self.fold(jobs, work, |()| ())
    }

    pub fn map<J: Send, T: Send>(
        &self,
        jobs: impl ExactSizeIterator<Item = J> + Send,
        work: impl Fn(J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut results = Vec::with_capacity(jobs.len());
        self.fold(jobs, work, |result| results.push(result))?;
        Ok(results)
    }

    /// Runs `work` on every job and hands the results to `merge` in job order.
    /// Of several errors, the earliest job's is returned.
    pub fn fold<J: Send, T: Send>(
        &self,
        jobs: impl ExactSizeIterator<Item = J> + Send,
        work: impl Fn(J) -> Result<T> + Sync,
        merge: impl FnMut(T) + Send,
    ) -> Result<()> {
        self.fold_long(jobs, |job, _| work(job), merge)
    }

    /// As [`Self::fold`], for jobs so long that they must ask the given worker about interrupts.
    pub fn fold_long<J: Send, T: Send>(
        &self,
        jobs: impl ExactSizeIterator<Item = J> + Send,
        work: impl Fn(J, &Workers) -> Result<T> + Sync,
        merge: impl FnMut(T) + Send,
    ) -> Result<()> {
        let helpers = self.threads.min(jobs.len()).saturating_sub(1);
        let jobs = Mutex::new(jobs.enumerate());
        let results = Mutex::new(InOrder::new(merge));
        let (has_failed, is_interrupted) = (AtomicBool::new(false), AtomicBool::new(false));
        let run_all = |interrupted: &dyn Fn() -> bool| {
            while !has_failed.load(Relaxed) {
                let Some((index, job)) = jobs.lock().expect(POISONED).next() else {
                    return;
                };
                let result = work(job, &Workers::polling(1, interrupted));
                has_failed.fetch_or(result.is_err() || interrupted(), Relaxed);
                results.lock().expect(POISONED).accept(index, result);
            }
        };
        let poll = || {
            let is_due = is_interrupted.load(Relaxed) || (self.interrupted)();
            is_interrupted.store(is_due, Relaxed);
            is_due
        };

        if helpers == 0 {
            run_all(&poll);
        } else {
            thread::scope(|scope| {
                // Nothing is sent: the channel closes when the last helper ends, even by a panic.
                let (running, ended) = mpsc::channel::<()>();
                for running in std::iter::repeat_n(running, helpers) {
                    // If the system refuses a thread, those that it granted take its jobs.
                    let _ = thread::Builder::new().spawn_scoped(scope, || {
                        run_all(&|| is_interrupted.load(Relaxed));
                        drop(running);
                    });
                }
                run_all(&poll);
                while ended.recv_timeout(IDLE_POLL) == Err(RecvTimeoutError::Timeout) {
                    poll();
                }
            });
        }
        if is_interrupted.into_inner() {
            return Err(Error::Interrupted);
        }
        results.into_inner().expect(POISONED).outcome
    }
}

/// Holds back results that finish early until their turn comes.
struct InOrder<T, M> {
    merge: M,
    next: usize,
    waiting: BTreeMap<usize, Result<T>>,
    outcome: Result<()>,
}

impl<T, M: FnMut(T)> InOrder<T, M> {
    fn new(merge: M) -> Self {
        Self {
            merge,
            next: 0,
            waiting: BTreeMap::new(),
            outcome: Ok(()),
        }
    }

    fn accept(&mut self, index: usize, result: Result<T>) {
        self.waiting.insert(index, result);
        while self.outcome.is_ok()
            && let Some(result) = self.waiting.remove(&self.next)
        {
            self.outcome = result.map(&mut self.merge);
            self.next += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_arrive_in_job_order() {
        let slow_at_first = |job: u64| {
            thread::sleep(Duration::from_millis(5u64.saturating_sub(job)));
            Ok(job)
        };
        let jobs: Vec<u64> = (0..40).collect();
        let results = Workers::new(4).map(jobs.iter().copied(), slow_at_first);
        assert_eq!(results, Ok(jobs));
    }

    #[test]
    fn the_earliest_error_wins() {
        let outcome = Workers::new(4).for_each(0..40, |job| {
            if job == 3 {
                thread::sleep(Duration::from_millis(20));
            }
            match job {
                0..3 => Ok(()),
                _ => Err(Error::Invalid(job.to_string())),
            }
        });
        assert_eq!(outcome, Err(Error::Invalid("3".into())));
    }

    #[test]
    fn an_interrupt_reaches_a_long_job_on_any_thread() {
        let (caller, both) = (thread::current().id(), std::sync::Barrier::new(2));
        for is_caller_busy in [true, false] {
            let work = |_, worker: &Workers| {
                both.wait();
                while is_caller_busy || thread::current().id() != caller {
                    worker.heed_interrupt()?;
                }
                Ok(())
            };
            // The first question comes right after the caller's own job.
            let asked = std::cell::Cell::new(0);
            let interrupted = || asked.replace(asked.get() + 1) > 0;
            let outcome = Workers::polling(2, &interrupted).fold_long(0..2, work, |()| ());
            assert_eq!(outcome, Err(Error::Interrupted));
        }
    }

    #[test]
    fn an_interrupt_ends_endless_work() {
        let outcome = Workers::polling(2, &|| true).for_each(0..usize::MAX, |_| {
            thread::sleep(Duration::from_millis(1));
            Ok(())
        });
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}
