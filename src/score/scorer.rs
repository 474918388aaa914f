//! What a scorer sums: a baseline, terms of one or several columns, and perhaps a joint density.

use super::parabolas::Parabolas;
use super::{Baseline, Curve, Density, Interaction, Lookup};
use crate::columns::{Cell, Ratio};
use crate::error::{Error, Name, Result, ensure};

pub struct Scorer {
    pub baseline: Baseline,
    /// How messages about a lone row refer to the columns.
    pub names: Vec<Name>,
    pub(super) terms: Terms,
    /// The curves once more, if they can be summed along the rows.
    pub(super) parabolas: Option<Parabolas>,
    /// Whether the terms are one look-up of codes for each column, in order.
    pub(super) is_coded: bool,
}

/// Each term comes with the position of its column.
#[derive(Default)]
pub struct Terms {
    pub lookups: Vec<(usize, Lookup)>,
    pub interactions: Vec<Interaction>,
    /// A curve for each sum.
    pub curves: Vec<(usize, Vec<Curve>)>,
    pub joint: Option<Joint>,
    /// The last columns are these ratios of the others, which are all that a caller gives.
    pub ratios: Vec<Ratio>,
}

/// A density over several columns for each class.
pub struct Joint {
    pub columns: Vec<usize>,
    pub densities: Vec<Density>,
    /// Whether the curves stand in for it, so that it scores only the rows that they hand over.
    pub is_fallback: bool,
}

impl Scorer {
    pub fn new(baseline: Baseline, names: Vec<Name>, terms: Terms) -> Result<Self> {
        let (classes, width, columns) = (baseline.classes, baseline.width(), names.len());
        let lookups = terms
            .lookups
            .iter()
            .map(|(column, lookup)| (*column, lookup.table.width()));
        let curves = terms
            .curves
            .iter()
            .map(|(column, curves)| (*column, curves.len()));
        ensure!(
            lookups
                .chain(curves)
                .all(|(column, sums)| column < columns && sums == width),
            "the terms and the baseline differ in their classes or columns"
        );
        let fits = |one: &Interaction| one.table.width() == width && one.fits(&terms.lookups);
        ensure!(
            terms.interactions.iter().all(fits),
            "a table over several columns does not fit the classes or those columns"
        );
        ensure!(
            terms.joint.is_some() || terms.lookups.len() + terms.curves.len() == columns,
            "each column needs one term"
        );
        let is_of_inputs =
            |&(above, below): &Ratio| above.max(below).saturating_add(terms.ratios.len()) < columns;
        ensure!(
            terms.ratios.iter().all(is_of_inputs),
            "a ratio is of two of the columns"
        );
        if let Some(joint) = &terms.joint {
            ensure!(
                joint.densities.len() == classes
                    && (width == classes || joint.is_fallback)
                    && terms.lookups.is_empty()
                    && joint.columns.iter().all(|&column| column < columns)
                    && joint
                        .densities
                        .iter()
                        .all(|one| one.dimensions() == joint.columns.len()),
                "the joint densities do not fit the classes or columns"
            );
        }
        let is_coded = |(at, (column, lookup)): (usize, &(usize, Lookup))| {
            at == *column && lookup.takes_any_code()
        };
        Ok(Self {
            is_coded: terms.lookups.len() == columns
                && terms.interactions.is_empty()
                && terms.lookups.iter().enumerate().all(is_coded),
            baseline,
            names,
            parabolas: Parabolas::new(&terms.curves, columns),
            terms,
        })
    }

    pub fn columns(&self) -> usize {
        self.names.len()
    }

    pub fn inputs(&self) -> usize {
        self.columns() - self.terms.ratios.len()
    }

    /// The columns for which places on the axes of interactions must be kept.
    pub(super) fn placed_columns(&self) -> usize {
        if self.terms.interactions.is_empty() {
            0
        } else {
            self.columns()
        }
    }

    /// Writes a lone row's sums of terms, without the baseline. `row` is for messages.
    pub(super) fn sum_row(&self, cells: &[Cell], row: usize, sums: &mut [f64]) -> Result<()> {
        let number = |column: usize| {
            let (cell, name) = (&cells[column], &self.names[column]);
            match cell.number() {
                Some(number) if number.is_infinite() => Err(Error::out_of_range(name, row, cell)),
                Some(number) => Ok(number),
                None => Err(Error::not_a_number(name, row, cell)),
            }
        };
        sums.fill(0.0);
        let mut places = vec![0; self.placed_columns()];
        for (column, lookup) in &self.terms.lookups {
            let state = lookup.state(&cells[*column], &self.names[*column])?;
            lookup.table.add_to(state, sums);
            if let Some(place) = places.get_mut(*column) {
                *place = lookup.places.get(state as usize).copied().unwrap_or(0);
            }
        }
        for Interaction { axes, table } in &self.terms.interactions {
            let descend = |cell, &(column, length): &(usize, u32)| cell * length + places[column];
            table.add_to(axes.iter().fold(0, descend), sums);
        }
        for (column, curves) in &self.terms.curves {
            let number = number(*column)?;
            sums.iter_mut()
                .zip(curves)
                .for_each(|(sum, curve)| *sum += curve.at(number));
        }
        if let Some(joint) = &self.terms.joint
            && (!joint.is_fallback || sums[0].is_nan())
        {
            let numbers = joint.columns.iter().map(|&column| number(column));
            let numbers = numbers.collect::<Result<Vec<f64>>>()?;
            match (&joint.densities[..], &mut *sums) {
                ([first, second], [log_odds]) => {
                    *log_odds = second.at(&numbers) - first.at(&numbers)
                }
                (densities, sums) => {
                    sums.iter_mut()
                        .zip(densities)
                        .for_each(|(sum, one)| *sum = one.at(&numbers));
                }
            }
        }
        if sums.iter().all(|sum| sum.is_finite()) {
            return Ok(());
        }
        // A distance overflowed. A lone density is then 0, but classes cannot be compared.
        if self.baseline.classes == 1 {
            sums.fill(f64::NEG_INFINITY);
            return Ok(());
        }
        let by_size = |a: &usize, b: &usize| cells[*a].size().total_cmp(&cells[*b].size());
        let largest = (0..cells.len()).max_by(by_size).unwrap_or(0);
        Err(Error::out_of_range(
            &self.names[largest],
            row,
            &cells[largest],
        ))
    }
}
