//! Summing a scorer's terms over one tile of rows.

use std::ops::Range;

use super::terms::{BATCH, GROUP, TermTable, add_coded_terms, add_terms};
use super::{Interaction, Lookup, Scorer};
use crate::columns::{Cell, TILE, Table, Tiles};
use crate::error::Result;
use crate::simd::vectorised;
use crate::stats::locate;

/// One thread's working memory.
pub struct Tile<'a> {
    scorer: &'a Scorer,
    tiles: Tiles<'a>,
    /// Each row's cell in the tables being added.
    cells: [[u32; TILE]; BATCH],
    /// By column, each row's place on the axes of interactions.
    places: Vec<[u32; TILE]>,
    /// By class, then row. Log-odds are the second class's sum, against 0 for the first.
    sums: Vec<[f64; TILE]>,
    /// By group of classes, then row, then class: the order in which look-ups add fastest.
    grouped_sums: Vec<[[f64; GROUP]; TILE]>,
    joint_columns: Vec<[f64; TILE]>,
    panel: Vec<f64>,
    converted_rows: Vec<f64>,
}

impl<'a> Tile<'a> {
    pub fn new(scorer: &'a Scorer, table: &'a Table) -> Self {
        let is_grouped = scorer.baseline.width() > 1 && !scorer.terms.lookups.is_empty();
        let groups = if is_grouped {
            scorer.baseline.width().div_ceil(GROUP)
        } else {
            0
        };
        Self {
            scorer,
            tiles: Tiles::new(table),
            cells: [[0; TILE]; BATCH],
            places: vec![[0; TILE]; scorer.placed_columns()],
            sums: vec![[0.0; TILE]; scorer.baseline.classes],
            grouped_sums: vec![[[0.0; GROUP]; TILE]; groups],
            joint_columns: Vec::new(),
            panel: Vec::new(),
            converted_rows: Vec::new(),
        }
    }

    /// Each class's sums for `rows`.
    pub fn sum(&mut self, rows: Range<usize>) -> Result<&mut [[f64; TILE]]> {
        let scorer = self.scorer;
        self.tiles.seek(rows.clone());
        self.sums.as_flattened_mut().fill(0.0);
        self.add_lookups(rows.len())?;
        self.add_curves()?;
        self.add_joint(rows.len())?;
        self.redo_unfinished(rows)?;
        let summed = scorer.baseline.summed(&mut self.sums);
        for (sums, baseline) in summed.iter_mut().zip(&scorer.baseline.terms) {
            sums.iter_mut().for_each(|sum| *sum += baseline);
        }
        Ok(&mut self.sums)
    }

    /// Writes the terms by row, then column, then sum. Columns share an interaction equally.
    pub fn explain(&mut self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let (terms, width) = (&self.scorer.terms, self.scorer.baseline.width());
        let row_size = self.scorer.columns() * width;
        if !terms.curves.is_empty() {
            // Summing finds the cells that no curve can take.
            self.sum(rows.clone())?;
        }
        let count = rows.len();
        self.tiles.seek(rows);
        for (column, lookup) in &terms.lookups {
            self.encode(*column, lookup, 0, count)?;
            for (&state, row) in self.cells[0].iter().zip(out.chunks_exact_mut(row_size)) {
                for (sum, term) in row[column * width..][..width].iter_mut().enumerate() {
                    *term = lookup.table.term(state, sum);
                }
            }
        }
        for Interaction { axes, table } in &terms.interactions {
            locate(axes, &self.places, &mut self.cells[0]);
            let (share, mut shares) = (1.0 / axes.len() as f64, [0.0; TILE]);
            for sum in 0..width {
                for (part, &cell) in shares.iter_mut().zip(&self.cells[0][..count]) {
                    *part = share * table.term(cell, sum);
                }
                for (column, _) in axes {
                    for (part, row) in shares.iter().zip(out.chunks_exact_mut(row_size)) {
                        row[column * width + sum] += part;
                    }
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

    /// Writes a column's states into one slot of `cells`, and keeps their places.
    fn encode(&mut self, column: usize, lookup: &Lookup, slot: usize, count: usize) -> Result<()> {
        let states = &mut self.cells[slot][..count];
        lookup.encode(&mut self.tiles, column, states)?;
        if let Some(places) = self.places.get_mut(column)
            && !lookup.places.is_empty()
        {
            for (place, &state) in places.iter_mut().zip(&*states) {
                *place = lookup.places[state as usize];
            }
        }
        Ok(())
    }

    fn add_tables<'t>(
        &mut self,
        tables: impl ExactSizeIterator<Item = &'t TermTable> + Clone,
        count: usize,
    ) {
        for (group, sums) in self.grouped_sums.iter_mut().enumerate() {
            add_terms(tables.clone(), &self.cells, group, &mut sums[..count]);
        }
        if let [sums] = self.scorer.baseline.summed(&mut self.sums) {
            add_terms::<1>(tables, &self.cells, 0, sums[..count].as_chunks_mut().0);
        }
    }

    /// Sweeps along the rows, if they are stored so and hold only small codes.
    fn add_codes(&mut self) -> Option<()> {
        let scorer = Some(self.scorer).filter(|scorer| scorer.is_coded)?;
        let matrix = self.tiles.small_codes()?;
        let tables = scorer.terms.lookups.iter().map(|(_, lookup)| &lookup.table);
        for (group, sums) in self.grouped_sums.iter_mut().enumerate() {
            add_coded_terms(tables.clone(), matrix, group, sums);
        }
        if let [sums] = scorer.baseline.summed(&mut self.sums) {
            add_coded_terms::<1>(tables, matrix, 0, sums.as_chunks_mut().0);
        }
        Some(())
    }

    fn add_columns(&mut self, count: usize) -> Result<()> {
        let terms = &self.scorer.terms;
        for lookups in terms.lookups.chunks(BATCH) {
            for (slot, (column, lookup)) in lookups.iter().enumerate() {
                self.encode(*column, lookup, slot, count)?;
            }
            self.add_tables(lookups.iter().map(|(_, lookup)| &lookup.table), count);
        }
        for interactions in terms.interactions.chunks(BATCH) {
            for (interaction, cells) in interactions.iter().zip(&mut self.cells) {
                locate(&interaction.axes, &self.places, cells);
            }
            self.add_tables(interactions.iter().map(|one| &one.table), count);
        }
        Ok(())
    }

    fn add_lookups(&mut self, count: usize) -> Result<()> {
        self.grouped_sums.as_flattened_mut().fill([0.0; GROUP]);
        if self.add_codes().is_none() {
            self.add_columns(count)?;
        }
        let kept = self.scorer.baseline.summed(&mut self.sums);
        for (classes, grouped) in kept.chunks_mut(GROUP).zip(&self.grouped_sums) {
            for (class, sums) in (0..GROUP).zip(classes) {
                sums.iter_mut()
                    .zip(grouped)
                    .for_each(|(sum, group)| *sum += group[class]);
            }
        }
        Ok(())
    }

    fn add_curves(&mut self) -> Result<()> {
        let scorer = self.scorer;
        let kept = scorer.baseline.summed(&mut self.sums);
        if let Some(parabolas) = &scorer.parabolas
            && self.tiles.is_flat()
        {
            parabolas.sum(self.tiles.matrix(&mut self.converted_rows)?, &mut kept[0]);
            return Ok(());
        }
        for (column, curves) in &scorer.terms.curves {
            let numbers = self.tiles.numbers(*column)?;
            for (curve, sums) in curves.iter().zip(&mut *kept) {
                curve.add(numbers, sums);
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
        let kept = scorer.baseline.summed(&mut self.sums);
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
