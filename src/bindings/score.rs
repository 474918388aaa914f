//! The compiled scorer.

use numpy::{IntoPyArray, PyArray1, PyArrayDyn, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::cells::to_cell;
use super::columns::PyTable;
use super::runtime::{InputError, run_into};
use super::stats::PyEncoder;
use crate::score::{Lookup, Output, Scorer};

#[pyclass(name = "Scorer", module = "bayesift._core", frozen)]
pub struct PyScorer {
    scorer: Scorer,
    /// How messages about a lone row refer to its columns.
    names: Vec<String>,
}

#[pymethods]
impl PyScorer {
    #[new]
    fn new(
        classes: usize,
        baseline: Vec<f64>,
        columns: Vec<(String, PyRef<PyEncoder>, PyReadonlyArray2<f64>)>,
        is_strict: bool,
    ) -> PyResult<Self> {
        let (mut names, mut lookups) = (Vec::new(), Vec::new());
        for (name, encoder, table) in columns {
            let terms: Vec<f64> = table.as_array().iter().copied().collect();
            lookups.push(Lookup::new(
                encoder.0.clone(),
                &terms,
                table.shape()[1],
                is_strict,
            )?);
            names.push(name);
        }
        let scorer = Scorer::new(classes, baseline, lookups)?;
        Ok(Self { scorer, names })
    }

    fn score<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        output: &str,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let output = parse_output(output)?;
        let shape = [table.0.rows(), self.scorer.output_width(output)];
        run_into(py, &shape, |out, workers| {
            self.scorer.score(&table.0, output, out, workers)
        })
    }

    fn classify<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
    ) -> PyResult<Bound<'py, PyArrayDyn<u32>>> {
        run_into(py, &[table.0.rows()], |out, workers| {
            self.scorer.classify(&table.0, out, workers)
        })
    }

    fn explain<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let shape = [table.0.rows(), self.scorer.columns(), self.scorer.width()];
        run_into(py, &shape, |out, workers| {
            self.scorer.explain(&table.0, out, workers)
        })
    }

    fn score_one<'py>(
        &self,
        py: Python<'py>,
        values: Vec<Bound<PyAny>>,
        output: &str,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let output = parse_output(output)?;
        let mut cells = Vec::with_capacity(values.len());
        for (position, value) in values.iter().enumerate() {
            cells.push(to_cell(value, || format!("value {position} of the row"))?);
        }
        let mut out = vec![0.0; self.scorer.output_width(output)];
        self.scorer
            .score_one(&cells, &self.names, output, &mut out)?;
        Ok(out.into_pyarray(py))
    }
}

pub fn parse_output(name: &str) -> PyResult<Output> {
    match name {
        "sums" => Ok(Output::Sums),
        "proba" => Ok(Output::Probabilities),
        "log_proba" => Ok(Output::LogProbabilities),
        _ => Err(InputError::new_err(format!(
            "there is no output called '{name}'"
        ))),
    }
}
