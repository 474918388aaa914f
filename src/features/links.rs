//! Sums over each account's neighbours. They are of whole numbers, so no order changes a bit.

use std::hint::black_box;
use std::ops::Range;

use foldhash::HashMap;

use super::perfect_hash::below;
use crate::columns::split;
use crate::error::{Result, ensure};
use crate::parallel::Workers;
use crate::random::STEP;
use crate::simd::vectorised;

/// The links or the lists in one thread's job.
const BLOCK: usize = 1 << 13;
const UNKNOWN: u32 = u32::MAX;

/// Gathers links, which name accounts and keys by their hashes. The hash 0 names nothing.
#[derive(Default)]
pub struct Linker {
    accounts: Directory,
    size: usize,
    /// If a link is of an account and a key, rather than of two accounts.
    keys: Option<HashMap<u64, u32>>,
    links: Vec<Vec<[u32; 2]>>,
    dropped: Dropped,
}

#[derive(Clone, Copy, Default)]
pub struct Dropped {
    pub unknown: usize,
    pub to_self: usize,
    pub repeated: usize,
}

impl Linker {
    pub fn new(accounts: &[u64], is_by_key: bool) -> Result<Self> {
        ensure!(
            accounts.len() < UNKNOWN as usize,
            "there are too many accounts"
        );
        Ok(Self {
            accounts: Directory::of(accounts),
            size: accounts.len(),
            keys: is_by_key.then(HashMap::default),
            ..Self::default()
        })
    }

    pub fn add(&mut self, first: &[u64], second: &[u64], workers: &Workers) -> Result<()> {
        ensure!(first.len() == second.len(), "a link has two ends");
        ensure!(!self.accounts.slots.is_empty(), "the graph is finished");
        let is_by_key = self.keys.is_some();
        let parts = workers.map(split(0..first.len(), BLOCK), |rows: Range<usize>| {
            let mut links = vec![[UNKNOWN; 2]; rows.len()];
            for (end, hashes) in
                [first, second]
                    .iter()
                    .enumerate()
                    .take(if is_by_key { 1 } else { 2 })
            {
                let found = self.accounts.find(&hashes[rows.clone()]);
                links
                    .iter_mut()
                    .zip(found)
                    .for_each(|(link, account)| link[end] = account);
            }
            Ok(links)
        })?;
        for (mut links, hashes) in parts.into_iter().zip(second.chunks(BLOCK)) {
            if let Some(keys) = &mut self.keys {
                ensure!(
                    keys.len() + BLOCK < UNKNOWN as usize,
                    "there are too many keys"
                );
                for (link, &hash) in links.iter_mut().zip(hashes).filter(|one| *one.1 != 0) {
                    let next = keys.len() as u32;
                    link[1] = *keys.entry(hash).or_insert(next);
                }
            }
            links.retain(|link| {
                let is_unknown = link.contains(&UNKNOWN);
                let is_to_self = !is_unknown && !is_by_key && link[0] == link[1];
                self.dropped.unknown += usize::from(is_unknown);
                self.dropped.to_self += usize::from(is_to_self);
                !(is_unknown || is_to_self)
            });
            self.links.push(links);
        }
        Ok(())
    }

    pub fn finish(self, workers: &Workers) -> Result<(Graph, Dropped)> {
        let (links, keys) = (self.links, self.keys.map(|keys| keys.len()));
        let ends: &[usize] = if keys.is_some() { &[0] } else { &[0, 1] };
        let lists = Lists::of(&links, ends, self.size, workers)?;
        let members = keys
            .map(|keys| Lists::of(&links, &[1], keys, workers))
            .transpose()?;
        let kept = lists.lengths.iter().map(|&one| one as usize).sum::<usize>();
        let repeated = (lists.entries.len() - kept) / ends.len();
        Ok((
            Graph { lists, members },
            Dropped {
                repeated,
                ..self.dropped
            },
        ))
    }
}

/// Each account's position by its hash. A look-up mostly takes one fetch from memory, where a
/// `HashMap` takes two that cannot overlap.
#[derive(Default)]
struct Directory {
    /// At most half are taken. A free one has the hash 0.
    slots: Vec<(u64, u32)>,
}

impl Directory {
    fn of(accounts: &[u64]) -> Self {
        let mut directory = Self {
            slots: vec![(0, UNKNOWN); 2 * accounts.len() + 1],
        };
        for (&hash, position) in accounts.iter().zip(0..).filter(|one| *one.0 != 0) {
            let slot = directory.slot(hash);
            directory.slots[slot] = (hash, position);
        }
        directory
    }

    fn find(&self, hashes: &[u64]) -> impl Iterator<Item = u32> {
        hashes.chunks(256).flat_map(|hashes| {
            // Touching every slot first lets their fetches overlap.
            black_box((hashes.iter()).fold(0, |all, &hash| all ^ self.slots[self.home(hash)].0));
            hashes.iter().map(|&hash| self.slots[self.slot(hash)].1)
        })
    }

    fn home(&self, hash: u64) -> usize {
        below(self.slots.len(), hash.wrapping_mul(STEP))
    }

    /// The one that has the hash, or else the free one where it belongs.
    fn slot(&self, hash: u64) -> usize {
        let mut at = self.home(hash);
        while self.slots[at].0 != hash && self.slots[at].0 != 0 {
            at = if at + 1 < self.slots.len() { at + 1 } else { 0 };
        }
        at
    }
}

pub struct Graph {
    /// For each account, its neighbours or else its keys.
    lists: Lists,
    /// For each key, its accounts.
    members: Option<Lists>,
}

impl Graph {
    pub fn accounts(&self) -> usize {
        self.lists.lengths.len()
    }

    /// An account that shares two keys counts twice, as in [`Self::sums`].
    pub fn degrees(&self, workers: &Workers) -> Result<Vec<i64>> {
        match self.members {
            Some(_) => self.sums(&vec![1; self.accounts()], 1, workers),
            None => Ok(self.lists.lengths.iter().map(|&one| one.into()).collect()),
        }
    }

    /// `values` has `width` for each account, and so has the result.
    pub fn sums(&self, values: &[i32], width: usize, workers: &Workers) -> Result<Vec<i64>> {
        self.combined(values, width, false, workers)
    }

    /// Rounded down, and 0 where there is no neighbour. With keys, it is the mean over an account's
    /// shared keys of the mean over each key's other accounts.
    pub fn means(&self, values: &[i32], width: usize, workers: &Workers) -> Result<Vec<i64>> {
        self.combined(values, width, true, workers)
    }

    fn combined(
        &self,
        values: &[i32],
        width: usize,
        is_mean: bool,
        workers: &Workers,
    ) -> Result<Vec<i64>> {
        ensure!(
            width > 0
                && values.len() == width * self.accounts()
                && values.iter().all(|&one| one >= 0),
            "each account needs its values, none of them negative"
        );
        let divisor = |count: usize| if is_mean { count.max(1) as i64 } else { 1 };
        let Some(members) = &self.members else {
            return self.lists.each(width, workers, |_, list, sums| {
                add_rows(values, list, sums);
                sums.iter_mut().for_each(|sum| *sum /= divisor(list.len()));
            });
        };
        let totals = members.each(width, workers, |_, list, sums| add_rows(values, list, sums))?;
        self.lists.each(width, workers, |account, keys, sums| {
            let (own, mut shared) = (&values[account * width..], 0);
            for key in keys.iter().map(|&key| key as usize) {
                let others = members.lengths[key] as usize - 1;
                shared += usize::from(others > 0);
                for ((sum, total), &own) in sums.iter_mut().zip(&totals[key * width..]).zip(own) {
                    *sum += (total - i64::from(own)) / divisor(others);
                }
            }
            sums.iter_mut().for_each(|sum| *sum /= divisor(shared));
        })
    }
}

fn add_rows(values: &[i32], rows: &[u32], sums: &mut [i64]) {
    let width = sums.len();
    // Touching every row first lets their fetches from memory overlap.
    black_box(
        rows.iter()
            .fold(0, |all, &row| all ^ values[row as usize * width]),
    );
    vectorised(
        #[inline(always)]
        || {
            for &row in rows {
                let row = &values[row as usize * width..][..width];
                sums.iter_mut()
                    .zip(row)
                    .for_each(|(sum, &one)| *sum += i64::from(one));
            }
        },
    );
}

/// Lists without repeats. Each lies at the start of the room that it needed with them.
struct Lists {
    starts: Vec<usize>,
    lengths: Vec<u32>,
    entries: Vec<u32>,
}

impl Lists {
    /// Each of the `ends` of a link lists the other.
    fn of(links: &[Vec<[u32; 2]>], ends: &[usize], size: usize, workers: &Workers) -> Result<Self> {
        let mut starts = vec![0; size + 1];
        for links in links {
            workers.heed_interrupt()?;
            for &end in ends {
                links
                    .iter()
                    .for_each(|link| starts[link[end] as usize + 1] += 1);
            }
        }
        (0..size).for_each(|at| starts[at + 1] += starts[at]);
        let (mut entries, mut lengths) = (vec![0; starts[size]], vec![0; size]);

        let share = size.div_ceil(workers.threads()).max(BLOCK);
        let mut rest = &mut entries[..];
        let jobs = split(0..size, share)
            .zip(lengths.chunks_mut(share))
            .map(|(own, lengths)| {
                let room = rest.split_off_mut(..starts[own.end] - starts[own.start]);
                (own, room.unwrap_or_default(), lengths)
            });
        let fill = |(own, room, lengths): (Range<usize>, &mut [u32], &mut [u32]),
                    worker: &Workers| {
            let first = starts[own.start];
            let mut next: Vec<usize> = starts[own.clone()].iter().map(|one| one - first).collect();
            let mut taken = vec![[0; 2]; BLOCK];
            for links in links {
                worker.heed_interrupt()?;
                for &end in ends {
                    // Without a branch, which would be guessed wrong for half of the links.
                    let mut count = 0;
                    for link in links {
                        let at = link[end].wrapping_sub(own.start as u32);
                        taken[count] = [at, link[1 - end]];
                        count += usize::from((at as usize) < own.len());
                    }
                    for &[at, other] in &taken[..count] {
                        room[next[at as usize]] = other;
                        next[at as usize] += 1;
                    }
                }
            }
            for (at, length) in own.zip(lengths) {
                *length = without_repeats(&mut room[starts[at] - first..starts[at + 1] - first]);
            }
            Ok(())
        };
        workers.fold_long(jobs.collect::<Vec<_>>().into_iter(), fill, |()| ())?;
        Ok(Self {
            starts,
            lengths,
            entries,
        })
    }

    /// `work` gets each list's position, the list, and its `width` zeros of the result.
    fn each(
        &self,
        width: usize,
        workers: &Workers,
        work: impl Fn(usize, &[u32], &mut [i64]) + Sync,
    ) -> Result<Vec<i64>> {
        let mut results = vec![0; width * self.lengths.len()];
        let jobs = split(0..self.lengths.len(), BLOCK).zip(results.chunks_mut(width * BLOCK));
        workers.for_each(jobs, |(own, results)| {
            for (at, result) in own.zip(results.chunks_mut(width)) {
                work(
                    at,
                    &self.entries[self.starts[at]..][..self.lengths[at] as usize],
                    result,
                );
            }
            Ok(())
        })?;
        Ok(results)
    }
}

/// Moves the different entries to the front, and gives their number.
fn without_repeats(list: &mut [u32]) -> u32 {
    list.sort_unstable();
    let mut length = 0;
    for at in 0..list.len() {
        if length == 0 || list[length - 1] != list[at] {
            list[length] = list[at];
            length += 1;
        }
    }
    length as u32
}
