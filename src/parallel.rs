//! The one place with threads.
//!
//! Work is cut into jobs whose bounds do not depend on the thread count, and results are merged in
//! job order, so the thread count changes no bit. Threads last for one call: with no pool to
//! inherit, a forked child works like its parent.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use crate::error::{Error, Result};

const POISONED: &str = "another worker panicked";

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

    pub fn is_interrupted(&self) -> bool {
        (self.interrupted)()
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
        let helpers = self.threads.min(jobs.len()).saturating_sub(1);
        let jobs = Mutex::new(jobs.enumerate());
        let results = Mutex::new(InOrder::new(merge));
        let stopped = AtomicBool::new(false);
        let run_next = || {
            if stopped.load(Relaxed) {
                return false;
            }
            let Some((index, job)) = jobs.lock().expect(POISONED).next() else {
                return false;
            };
            let result = work(job);
            stopped.fetch_or(result.is_err(), Relaxed);
            results.lock().expect(POISONED).accept(index, result);
            true
        };

        thread::scope(|scope| {
            for _ in 0..helpers {
                // If the system refuses a thread, those that it granted take its jobs.
                let _ = thread::Builder::new().spawn_scoped(scope, || while run_next() {});
            }
            while run_next() {
                if self.is_interrupted() {
                    stopped.store(true, Relaxed);
                    return Err(Error::Interrupted);
                }
            }
            Ok(())
        })?;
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
    use std::time::Duration;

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
    fn an_interrupt_ends_endless_work() {
        let outcome = Workers::polling(2, &|| true).for_each(0..usize::MAX, |_| {
            thread::sleep(Duration::from_millis(1));
            Ok(())
        });
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}
