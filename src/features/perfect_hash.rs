//! Each key's position in a fixed list, found without a branch: whether a token is known cannot
//! be predicted. Keys fall into small buckets, and each bucket has a pilot, a salt that
//! sends its keys to slots of their own (Pibiri and Trani, 2021).

use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};
use std::hint::select_unpredictable;

use crate::random::{STEP, mixed};

const KEYS_A_BUCKET: usize = 3;

pub struct PerfectHash {
    /// Random, so that no list of keys can be made to crowd a bucket. No position depends on it.
    seed: u64,
    pilots: Vec<u32>,
    /// A key and its position. A free slot has the position `size`.
    slots: Vec<(u64, u32)>,
    size: u32,
}

impl PerfectHash {
    /// `None` if a key is listed twice.
    pub fn of(keys: &[u64]) -> Option<Self> {
        let size = u32::try_from(keys.len()).ok()?;
        let mut table = Self {
            seed: RandomState::new().hash_one(()),
            pilots: vec![0; keys.len() / KEYS_A_BUCKET + 1],
            slots: vec![(0, size); keys.len() + keys.len() / 4 + 1],
            size,
        };
        let mut hashes = Vec::from_iter(keys.iter().map(|&key| table.hash(key)).zip(0..size));
        hashes.sort_unstable();
        if hashes.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return None;
        }
        let buckets = hashes.chunk_by(|left, right| table.bucket(left.0) == table.bucket(right.0));
        let mut buckets = Vec::from_iter(buckets);
        // The largest are placed while most slots are free.
        buckets.sort_by_key(|bucket| Reverse(bucket.len()));
        for bucket in buckets {
            let at = table.bucket(bucket[0].0);
            table.pilots[at] = (0..=u32::MAX).find(|&pilot| table.place(bucket, pilot, keys))?;
        }
        Some(table)
    }

    pub fn size(&self) -> usize {
        self.size as usize
    }

    /// [`Self::size`] for a key that is not listed.
    #[inline(always)]
    pub fn position(&self, key: u64) -> usize {
        let (held, position) = self.slots[self.slot_of(key)];
        select_unpredictable(held == key, position, self.size) as usize
    }

    /// The only slot that can hold the key.
    #[inline(always)]
    pub fn slot_of(&self, key: u64) -> usize {
        let hash = self.hash(key);
        self.slot(hash, self.pilots[self.bucket(hash)])
    }

    /// Each slot's key with its one of the `values`, so that one fetch finds both. A free slot has 0.
    pub fn beside_keys(&self, values: &[f64]) -> Vec<(u64, f64)> {
        let value = |position: u32| values.get(position as usize).copied().unwrap_or(0.0);
        Vec::from_iter(self.slots.iter().map(|&(key, at)| (key, value(at))))
    }

    /// Fills a slot for each of the bucket's keys, or else none.
    fn place(&mut self, bucket: &[(u64, u32)], pilot: u32, keys: &[u64]) -> bool {
        let Some((&(hash, position), rest)) = bucket.split_first() else {
            return true;
        };
        let slot = self.slot(hash, pilot);
        if self.slots[slot].1 != self.size {
            return false;
        }
        let free = std::mem::replace(&mut self.slots[slot], (keys[position as usize], position));
        let fits = self.place(rest, pilot, keys);
        if !fits {
            self.slots[slot] = free;
        }
        fits
    }

    /// One to one, so different keys have different hashes.
    #[inline(always)]
    fn hash(&self, key: u64) -> u64 {
        mixed(key ^ self.seed)
    }

    #[inline(always)]
    fn bucket(&self, hash: u64) -> usize {
        below(self.pilots.len(), hash)
    }

    #[inline(always)]
    fn slot(&self, hash: u64, pilot: u32) -> usize {
        let salt = STEP.wrapping_mul(pilot.into());
        below(self.slots.len(), (hash ^ salt).wrapping_mul(STEP))
    }
}

/// A number below `count`, by the high bits of `hash`.
#[inline(always)]
pub fn below(count: usize, hash: u64) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_is_found_and_no_other() {
        for size in (0..300).chain([50_000]) {
            let keys = Vec::from_iter((0..size).rev().map(|key| 2 * key));
            let table = PerfectHash::of(&keys).unwrap();
            for (position, &key) in keys.iter().enumerate() {
                assert_eq!(table.position(key), position);
            }
            assert!((0..=size).all(|key| table.position(2 * key + 1) == keys.len()));
        }
        assert_eq!(PerfectHash::of(&[7]).unwrap().position(0), 1);
        assert!(PerfectHash::of(&[1, 2, 1]).is_none());
    }
}
