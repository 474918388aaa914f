//! Moments by class.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::columns::PyTable;
use super::runtime::run;
use super::stats::{PyLabels, as_optional_slice};
use crate::stats::{self, Scatter, Shape};

/// Flat arrays by class (total weights, column weights, means, scatter), and the rows left out.
#[pyfunction]
pub fn moments<'py>(
    py: Python<'py>,
    table: &PyTable,
    labels: Option<PyLabels>,
    is_full: bool,
    centres: Option<PyReadonlyArray1<f64>>,
) -> PyResult<([Bound<'py, PyArray1<f64>>; 4], usize)> {
    let labels = labels
        .as_ref()
        .map(|labels| labels.borrow(table.0.rows()))
        .transpose()?;
    let shape = if is_full {
        Shape::Full
    } else {
        Shape::Diagonal
    };
    let centres = as_optional_slice(&centres)?;
    let found = run(py, |workers| {
        stats::moments(&table.0, labels, shape, centres, workers)
    })?;

    let [mut totals, mut weights, mut means, mut scatter] = [const { Vec::new() }; 4];
    for class in found.classes {
        let class = class.unwrap_or_else(|| Scatter::new(shape, found.width));
        totals.push(class.total);
        weights.extend(&class.weights);
        means.extend(class.means(0.0));
        class.write_scatter(&mut scatter);
    }
    let arrays = [totals, weights, means, scatter].map(|values| values.into_pyarray(py));
    Ok((arrays, found.incomplete_rows))
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(moments, module)?)
}
