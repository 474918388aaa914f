//! Summing a scorer's terms over one tile of rows.

use std::ops::Range;

use super::Scorer;
use super::lookup::{BATCH, GROUP, add_terms};
use crate::columns::{Cell, TILE, Table, Tiles};
use crate::error::Result;
use crate::simd::vectorised;

/// One thread's working memory.
pub struct Tile<'a> {
    scorer: &'a Scorer,
    tiles: Tiles<'a>,
    states: [[u32; TILE]; BATCH],
    /// By class, then row. Log-odds are the second class's sum, against 0 for the first.
    sums: Vec<[f64; TILE]>,
    /// By group of classes, then row, then class: the order in which look-ups add fastest.
    grouped_sums: Vec<[[f64; GROUP]; TILE]>,
    joint_columns: Vec<[f64; TILE]>,
    panel: Vec<f64>,
}

impl<'a> Tile<'a> {
    pub fn new(scorer: &'a Scorer, table: &'a Table) -> Self {
        let is_grouped = scorer.width() > 1 && !scorer.terms.lookups.is_empty();
        let groups = if is_grouped {
            scorer.width().div_ceil(GROUP)
        } else {
            0
        };
        Self {
            scorer,
            tiles: Tiles::new(table),
            states: [[0; TILE]; BATCH],
            sums: vec![[0.0; TILE]; scorer.classes],
            grouped_sums: vec![[[0.0; GROUP]; TILE]; groups],
            joint_columns: Vec::new(),
            panel: Vec::new(),
        }
    }

    /// Each class's sums for `rows`.
    pub fn sum(&mut self, rows: Range<usize>) -> Result<&mut [[f64; TILE]]> {
        let scorer = self.scorer;
        self.tiles.seek(rows.clone());
        self.sums.as_flattened_mut().fill(0.0);
        self.add_lookups(rows.len())?;
        let first = scorer.classes - scorer.width();
        for (column, curves) in &scorer.terms.curves {
            let numbers = self.tiles.numbers(*column)?;
            for (curve, sums) in curves.iter().zip(&mut self.sums[first..]) {
                curve.add(numbers, sums);
            }
        }
        self.add_joint(rows.len())?;
        self.redo_unfinished(rows)?;
        for (sums, baseline) in self.sums[first..].iter_mut().zip(&scorer.baseline) {
            sums.iter_mut().for_each(|sum| *sum += baseline);
        }
        Ok(&mut self.sums)
    }

    /// Writes the terms of single columns: by row, then column, then sum.
    pub fn explain(&mut self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let (terms, width) = (&self.scorer.terms, self.scorer.width());
        let row_size = self.scorer.columns() * width;
        if !terms.curves.is_empty() {
            // Summing finds the cells that no curve can take.
            self.sum(rows.clone())?;
        }
        let states = &mut self.states[0][..rows.len()];
        self.tiles.seek(rows);
        for (column, lookup) in &terms.lookups {
            lookup.encode(&mut self.tiles, *column, states)?;
            for (&state, row) in states.iter().zip(out.chunks_exact_mut(row_size)) {
                for (sum, term) in row[column * width..][..width].iter_mut().enumerate() {
                    *term = lookup.term(state, sum);
                }
            }
        }
        for (column, curves) in &terms.curves {
            let numbers = self.tiles.numbers(*column)?;
            for (&number, row) in numbers.iter().zip(out.chunks_exact_mut(row_size)) {
                for (term, curve) in row[column * width..].iter_mut().zip(curves) {
                    *term = curve.at(number);
                }
            }
        }
        Ok(())
    }

    fn add_lookups(&mut self, count: usize) -> Result<()> {
        let kept = &mut self.sums[self.scorer.classes - self.scorer.width()..];
        self.grouped_sums.as_flattened_mut().fill([0.0; GROUP]);
        for lookups in self.scorer.terms.lookups.chunks(BATCH) {
            for ((column, lookup), states) in lookups.iter().zip(&mut self.states) {
                lookup.encode(&mut self.tiles, *column, &mut states[..count])?;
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
        Ok(())
    }

    fn add_joint(&mut self, count: usize) -> Result<()> {
        let Some(joint) = self
            .scorer
            .terms
            .joint
            .as_ref()
            .filter(|joint| !joint.is_fallback)
        else {
            return Ok(());
        };
        self.joint_columns.resize(joint.columns.len(), [0.0; TILE]);
        for (&column, copy) in joint.columns.iter().zip(&mut self.joint_columns) {
            copy[..count].copy_from_slice(self.tiles.numbers(column)?);
        }
        for (density, sums) in joint.densities.iter().zip(&mut self.sums) {
            density.add(&self.joint_columns, &mut sums[..count], &mut self.panel);
        }
        Ok(())
    }

    /// A sum that is not finite marks a row with a missing cell to integrate out, or an infinite
    /// cell to report. Such rows take the slow path one by one.
    fn redo_unfinished(&mut self, rows: Range<usize>) -> Result<()> {
        let (scorer, count) = (self.scorer, rows.len());
        let kept = &mut self.sums[scorer.classes - scorer.width()..];
        let are_finite = |sums: &[f64; TILE]| {
            vectorised(
                #[inline(always)]
                || {
                    sums[..count]
                        .iter()
                        .fold(true, |all, sum| all & sum.is_finite())
                },
            )
        };
        if kept.iter().all(are_finite) {
            return Ok(());
        }
        let mut redone = vec![0.0; kept.len()];
        for (offset, row) in rows.enumerate() {
            if kept.iter().any(|sums| !sums[offset].is_finite()) {
                let cell = |column| self.tiles.column(column).cell(row);
                let cells: Vec<Cell> = (0..scorer.columns()).map(cell).collect();
                scorer.sum_row(&cells, row, &mut redone)?;
                kept.iter_mut()
                    .zip(&redone)
                    .for_each(|(sums, &sum)| sums[offset] = sum);
            }
        }
        Ok(())
    }
}
