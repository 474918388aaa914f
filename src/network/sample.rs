//! Drawing rows from a network. A cell's random numbers depend only on the seed, its node and its row.

use std::ops::Range;

use super::Network;
use crate::columns::split;
use crate::error::Result;
use crate::parallel::Workers;
use crate::random::Random;

const BLOCK_ROWS: usize = 4096;

/// A node's column, to be filled.
pub enum Drawn<'a> {
    States(&'a mut [u16]),
    Numbers(&'a mut [f64]),
}

impl<'a> Drawn<'a> {
    fn split_off(&mut self, rows: usize) -> Self {
        const SHORT: &str = "a column has a cell for each row";
        match self {
            Self::States(states) => Self::States(states.split_off_mut(..rows).expect(SHORT)),
            Self::Numbers(numbers) => Self::Numbers(numbers.split_off_mut(..rows).expect(SHORT)),
        }
    }
}

/// Calls `fill` with each block of rows and its part of every column.
pub(super) fn for_blocks(
    rows: usize,
    mut columns: Vec<Drawn>,
    workers: &Workers,
    fill: impl Fn(Range<usize>, &mut [Drawn]) + Sync,
) -> Result<()> {
    let jobs = split(0..rows, BLOCK_ROWS).map(|block| {
        let parts: Vec<Drawn> = columns
            .iter_mut()
            .map(|column| column.split_off(block.len()))
            .collect();
        (block, parts)
    });
    workers.for_each(jobs, |(block, mut parts)| {
        fill(block, &mut parts);
        Ok(())
    })
}

impl Network {
    /// `columns` has one of the right kind for each node.
    pub fn sample(
        &self,
        rows: usize,
        seed: u64,
        columns: Vec<Drawn>,
        workers: &Workers,
    ) -> Result<()> {
        for_blocks(rows, columns, workers, |block, parts| {
            self.order
                .iter()
                .for_each(|&node| self.draw(node, block.clone(), seed, parts));
        })
    }

    fn draw(&self, index: usize, block: Range<usize>, seed: u64, columns: &mut [Drawn]) {
        let node = &self.nodes[index];
        let mut table_rows = vec![0; block.len()];
        for &parent in &node.parents {
            if let Drawn::States(states) = &columns[parent] {
                for (row, &state) in table_rows.iter_mut().zip(states.iter()) {
                    *row = *row * self.nodes[parent].states + usize::from(state);
                }
            }
        }
        let lines = || table_rows.iter().map(|&row| node.row(row));
        let mut means = vec![0.0; if node.is_continuous() { block.len() } else { 0 }];
        for (place, &input) in node.inputs.iter().enumerate() {
            if let Drawn::Numbers(numbers) = &columns[input] {
                for ((mean, line), number) in means.iter_mut().zip(lines()).zip(numbers.iter()) {
                    *mean += line[1 + place] * number;
                }
            }
        }
        let (random, first) = (Random::new(seed, index as u64), block.start as u64);
        match &mut columns[index] {
            Drawn::States(states) => {
                let mut random = random.skipping(first);
                for (state, line) in states.iter_mut().zip(lines()) {
                    *state = pick(line, random.uniform());
                }
            }
            Drawn::Numbers(numbers) => {
                let mut random = random.skipping(2 * first);
                for ((number, line), mean) in numbers.iter_mut().zip(lines()).zip(means) {
                    *number = line[0] + mean + line[line.len() - 1].sqrt() * random.normal();
                }
            }
        }
    }
}

/// The first state whose cumulative probability exceeds `uniform`, and never one of probability 0.
pub(super) fn pick(probabilities: &[f64], uniform: f64) -> u16 {
    let (mut cumulative, mut passed) = (0.0, 0);
    for probability in probabilities {
        cumulative += probability;
        passed += usize::from(cumulative <= uniform);
    }
    if passed == probabilities.len() {
        passed = probabilities
            .iter()
            .rposition(|&probability| probability > 0.0)
            .unwrap_or(0);
    }
    passed as u16
}
