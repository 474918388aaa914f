//! The class and weight of each training row.

use std::ops::Range;

use crate::columns::TILE;
use crate::error::{Result, ensure};

#[derive(Clone, Copy)]
pub struct Labels<'a> {
    pub classes: usize,
    /// Each row's class, below `classes`.
    pub codes: &'a [u32],
    /// Frequencies: finite and not negative. `None` means 1 for every row.
    pub weights: Option<&'a [f64]>,
}

impl<'a> Labels<'a> {
    pub fn new(
        rows: usize,
        codes: &'a [u32],
        classes: usize,
        weights: Option<&'a [f64]>,
    ) -> Result<Self> {
        ensure!(
            codes.len() == rows && weights.is_none_or(|weights| weights.len() == rows),
            "each of the {rows} rows needs one label and one weight"
        );
        let highest = codes.iter().copied().max().unwrap_or(0) as usize;
        ensure!(highest < classes, "class codes must be below {classes}");
        Ok(Self {
            classes,
            codes,
            weights,
        })
    }

    /// The classes and weights of at most [`TILE`] rows.
    pub fn tile(self, rows: Range<usize>) -> (&'a [u32], &'a [f64]) {
        let weights = self
            .weights
            .map_or(&[1.0; TILE][..rows.len()], |all| &all[rows.clone()]);
        (&self.codes[rows], weights)
    }
}
