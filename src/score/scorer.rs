//! The compiled classifier: a baseline plus one term for each column.

use std::ops::Range;

use super::lookup::{BATCH, GROUP, Lookup, add_terms};
use super::normalise::{Output, finish, leader};
use crate::columns::{Cell, TILE, Table, Tiles, split};
use crate::error::{Result, ensure};
use crate::parallel::Workers;

/// Keeps a sum for each class. Two classes may instead share one sum, the log-odds of the second,
/// which halves the work.
pub struct Scorer {
    classes: usize,
    baseline: Vec<f64>,
    lookups: Vec<Lookup>,
}

impl Scorer {
    pub fn new(classes: usize, baseline: Vec<f64>, lookups: Vec<Lookup>) -> Result<Self> {
        let width = baseline.len();
        ensure!(
            width > 0 && (width == classes || (width, classes) == (1, 2)),
            "the baseline has {width} terms for {classes} classes"
        );
        ensure!(
            !baseline.iter().any(|term| term.is_nan()),
            "the baseline is NaN"
        );
        ensure!(
            lookups.iter().all(|lookup| lookup.width() == width),
            "the tables and the baseline differ in their classes"
        );
        Ok(Self {
            classes,
            baseline,
            lookups,
        })
    }

    /// The number of sums in a row.
    pub fn width(&self) -> usize {
        self.baseline.len()
    }

    pub fn columns(&self) -> usize {
        self.lookups.len()
    }

    /// The number of values that `output` has in a row.
    pub fn output_width(&self, output: Output) -> usize {
        match output {
            Output::Sums => self.width(),
            _ => self.classes,
        }
    }

    pub fn score(
        &self,
        table: &Table,
        output: Output,
        out: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        let width = self.output_width(output);
        self.for_each_tile(table, out, width, workers, |tile, rows, out| {
            let sums = tile.sum(rows)?;
            finish(&mut sums[self.classes - width..], output, out);
            Ok(())
        })
    }

    /// Writes each row's most probable class.
    pub fn classify(&self, table: &Table, out: &mut [u32], workers: &Workers) -> Result<()> {
        self.for_each_tile(table, out, 1, workers, |tile, rows, out| {
            let sums = tile.sum(rows)?;
            for (row, class) in out.iter_mut().enumerate() {
                *class = leader(sums, row);
            }
            Ok(())
        })
    }

    /// Writes every term: by row, then column, then sum.
    pub fn explain(&self, table: &Table, out: &mut [f64], workers: &Workers) -> Result<()> {
        let width = self.width();
        let row_size = self.columns() * width;
        self.for_each_tile(table, out, row_size, workers, |tile, rows, out| {
            let states = &mut tile.states[0][..rows.len()];
            tile.tiles.seek(rows);
            for (column, lookup) in self.lookups.iter().enumerate() {
                lookup.encode(&mut tile.tiles, column, states)?;
                for (&state, row) in states.iter().zip(out.chunks_exact_mut(row_size)) {
                    for (sum, term) in row[column * width..][..width].iter_mut().enumerate() {
                        *term = lookup.term(state, sum);
                    }
                }
            }
            Ok(())
        })
    }

    /// Scores a lone row to the same bits as [`Self::score`]. `names` name its columns in errors.
    pub fn score_one(
        &self,
        cells: &[Cell],
        names: &[String],
        output: Output,
        out: &mut [f64],
    ) -> Result<()> {
        let (found, expected) = (cells.len(), self.columns());
        ensure!(
            found == expected,
            "the row has {found} values, but the model takes {expected}"
        );
        let mut sums = vec![[0.0]; self.classes];
        let kept = &mut sums[self.classes - self.width()..];
        for ((lookup, cell), name) in self.lookups.iter().zip(cells).zip(names) {
            let state = lookup.state(cell, name)?;
            for (index, [sum]) in kept.iter_mut().enumerate() {
                *sum += lookup.term(state, index);
            }
        }
        for ([sum], baseline) in kept.iter_mut().zip(&self.baseline) {
            *sum += baseline;
        }
        finish(
            &mut sums[self.classes - self.output_width(output)..],
            output,
            out,
        );
        Ok(())
    }

    /// Calls `work` with each tile's rows and its part of `out`, which has `row_size` to a row.
    fn for_each_tile<T: Send>(
        &self,
        table: &Table,
        out: &mut [T],
        row_size: usize,
        workers: &Workers,
        work: impl Fn(&mut Tile, Range<usize>, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        table.check_width(self.columns())?;
        assert_eq!(out.len(), table.rows() * row_size);
        if out.is_empty() {
            return Ok(());
        }
        let jobs = table
            .blocks()
            .zip(out.chunks_mut(table.block_rows() * row_size));
        workers.for_each(jobs, |(block, out)| {
            let mut tile = Tile::new(self, table);
            split(block, TILE)
                .zip(out.chunks_mut(TILE * row_size))
                .try_for_each(|(rows, out)| work(&mut tile, rows, out))
        })
    }
}

/// One thread's working memory.
struct Tile<'a> {
    scorer: &'a Scorer,
    tiles: Tiles<'a>,
    states: [[u32; TILE]; BATCH],
    /// By class, then row.
    sums: Vec<[f64; TILE]>,
    /// By group of classes, then row, then class: the order in which look-ups add fastest.
    grouped_sums: Vec<[[f64; GROUP]; TILE]>,
}

impl<'a> Tile<'a> {
    fn new(scorer: &'a Scorer, table: &'a Table) -> Self {
        let groups = match scorer.width() {
            1 => 0,
            width => width.div_ceil(GROUP),
        };
        Self {
            scorer,
            tiles: Tiles::new(table),
            states: [[0; TILE]; BATCH],
            sums: vec![[0.0; TILE]; scorer.classes],
            grouped_sums: vec![[[0.0; GROUP]; TILE]; groups],
        }
    }

    /// Each class's sums for `rows`. Log-odds are the second class's, against 0 for the first.
    fn sum(&mut self, rows: Range<usize>) -> Result<&mut [[f64; TILE]]> {
        let (scorer, count) = (self.scorer, rows.len());
        self.tiles.seek(rows);
        self.sums.as_flattened_mut().fill(0.0);
        self.grouped_sums.as_flattened_mut().fill([0.0; GROUP]);
        let kept = &mut self.sums[scorer.classes - scorer.width()..];
        for (first, lookups) in (0..).step_by(BATCH).zip(scorer.lookups.chunks(BATCH)) {
            for (column, (lookup, states)) in (first..).zip(lookups.iter().zip(&mut self.states)) {
                lookup.encode(&mut self.tiles, column, &mut states[..count])?;
            }
            if let [sums] = kept {
                add_terms::<1>(lookups, &self.states, 0, sums[..count].as_chunks_mut().0);
            }
            for (group, sums) in self.grouped_sums.iter_mut().enumerate() {
                add_terms(lookups, &self.states, group, &mut sums[..count]);
            }
        }
        for (classes, grouped) in kept.chunks_mut(GROUP).zip(&self.grouped_sums) {
            for (class, sums) in (0..GROUP).zip(classes) {
                sums.iter_mut()
                    .zip(grouped)
                    .for_each(|(sum, group)| *sum += group[class]);
            }
        }
        for (sums, baseline) in kept.iter_mut().zip(&scorer.baseline) {
            sums.iter_mut().for_each(|sum| *sum += baseline);
        }
        Ok(&mut self.sums)
    }
}
