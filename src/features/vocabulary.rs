//! The common tokens of a column of text: finding them, and counting them.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::perfect_hash::PerfectHash;
use super::tokens::{Style, Tokens, key_of};
use crate::columns::{Cell, Column, TILE, split};
use crate::error::{Error, Result, check_size, ensure};
use crate::parallel::Workers;

/// The most tokens that a search holds at a time.
const CANDIDATES: usize = 1 << 20;

pub struct Vocabulary {
    pub style: Style,
    pub(super) positions: PerfectHash,
}

impl Vocabulary {
    pub fn new(style: Style, tokens: &[impl AsRef<str>]) -> Result<Self> {
        let keys = tokens.iter().map(|token| key_of(token.as_ref().chars()));
        let positions = PerfectHash::of(&Vec::from_iter(keys))
            .ok_or_else(|| Error::Invalid("a token is listed twice".into()))?;
        Ok(Self { style, positions })
    }

    pub fn size(&self) -> usize {
        self.positions.size()
    }

    /// The rows that hold each token, by token and then by the rows' `groups`.
    pub fn count(
        &self,
        texts: &Column,
        groups: &[u32],
        group_count: usize,
        workers: &Workers,
    ) -> Result<Vec<u32>> {
        ensure!(
            groups.len() == texts.rows() && groups.iter().all(|&one| (one as usize) < group_count),
            "each row needs one of the groups"
        );
        let size = self.size().saturating_mul(group_count);
        check_size("the counts of tokens", size)?;
        // Whole numbers add up alike however the rows are shared out.
        let share = groups.len().div_ceil(workers.threads()).max(16 * TILE);
        let count = |rows, worker: &Workers| {
            let (mut counts, mut tokens) = (vec![0; size + group_count], Tokens::default());
            for_each_text(texts, rows, worker, |row, text| {
                tokens.read(text, self.style);
                for at in tokens
                    .found()
                    .iter()
                    .map(|&one| self.positions.position(one.key))
                {
                    counts[at * group_count + groups[row] as usize] += 1;
                }
            })?;
            Ok(counts)
        };
        // The counts of unknown tokens come last, and are dropped.
        let mut totals = vec![0; size];
        workers.fold_long(split(0..groups.len(), share), count, |counts: Vec<u32>| {
            (totals.iter_mut().zip(counts)).for_each(|(total, count)| *total += count);
        })?;
        Ok(totals)
    }
}

/// In order, the `most` commonest of the tokens that at least `fewest_rows` hold.
///
/// Where there are more than [`CANDIDATES`], the rarer half are forgotten on the way.
pub fn common_tokens(
    texts: &Column,
    style: Style,
    fewest_rows: u32,
    most: usize,
    workers: &Workers,
) -> Result<Vec<String>> {
    let (mut counts, mut tokens) = (HashMap::<u64, u32>::default(), Tokens::default());
    for_each_text(texts, 0..texts.rows(), workers, |_, text| {
        tokens.read(text, style);
        for token in tokens.found() {
            *counts.entry(token.key).or_default() += 1;
        }
        if counts.len() > CANDIDATES {
            let mut sizes: Vec<u32> = counts.values().copied().collect();
            let median = *sizes.select_nth_unstable(CANDIDATES / 2).1;
            counts.retain(|_, count| *count > median);
        }
    })?;
    counts.retain(|_, count| *count >= fewest_rows);

    let mut common = Vec::with_capacity(counts.len());
    for_each_text(texts, 0..texts.rows(), workers, |_, text| {
        if !counts.is_empty() {
            tokens.read(text, style);
            for &token in tokens.found() {
                let count = counts.remove(&token.key);
                common.extend(count.map(|count| (Reverse(count), tokens.spelt(token))));
            }
        }
    })?;
    common.sort_unstable();
    let mut common: Vec<String> = common.into_iter().take(most).map(|one| one.1).collect();
    common.sort_unstable();
    Ok(common)
}

fn for_each_text(
    texts: &Column,
    rows: std::ops::Range<usize>,
    workers: &Workers,
    mut work: impl FnMut(usize, &str),
) -> Result<()> {
    for rows in split(rows, TILE) {
        workers.heed_interrupt()?;
        for row in rows {
            if let Cell::Text(text) = texts.cell(row) {
                work(row, &text);
            }
        }
    }
    Ok(())
}
