//! A lone account: its cells read and its features derived, with no frame and no thread.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::cells::to_cell;
use super::features::PyFeature;
use super::frames::PyFrame;
use crate::columns::kinds::{Complaint, Kind, Notation};
use crate::columns::{Cell, MICROSECONDS_A_DAY, Value};
use crate::error::ensure;
use crate::features::{Account, Feature};

#[pyclass(name = "Recipe", module = "bayesift._core", frozen)]
struct PyRecipe {
    names: Vec<String>,
    kinds: Vec<Kind>,
    /// Each with the positions of its inputs among the columns.
    features: Vec<(Arc<dyn Feature>, Vec<usize>)>,
}

#[pymethods]
impl PyRecipe {
    #[new]
    fn new(
        names: Vec<String>,
        kinds: Vec<Kind>,
        features: Vec<(PyRef<PyFeature>, Vec<usize>)>,
    ) -> PyResult<Self> {
        let fits = |(feature, inputs): &(PyRef<PyFeature>, Vec<usize>)| {
            feature.0.inputs() <= inputs.len() && inputs.iter().all(|&at| at < kinds.len())
        };
        ensure!(
            names.len() == kinds.len() && features.iter().all(fits),
            "the features do not fit the columns"
        );
        let features = features
            .into_iter()
            .map(|(feature, inputs)| (feature.0.clone(), inputs));
        Ok(Self {
            names,
            kinds,
            features: features.collect(),
        })
    }

    /// The values of these cells, as a frame of one row.
    fn read(&self, cells: &Bound<PyTuple>) -> PyResult<PyFrame> {
        self.with_values(cells, |values| {
            let arrays = self.kinds.iter().zip(values).map(|(kind, value)| {
                let mut column = kind.values(1);
                column.push(value);
                column.finish()
            });
            PyFrame::of(&self.names, vec![arrays.collect()])
        })
    }

    /// The features, and the columns whose date is after `as_of`, which is in days since 1970.
    fn derive<'py>(
        &self,
        cells: &Bound<'py, PyTuple>,
        as_of: i64,
    ) -> PyResult<(Bound<'py, PyList>, Vec<&str>)> {
        let py = cells.py();
        self.with_values(cells, |values| {
            let features = self.features.iter().map(|(feature, inputs)| {
                match feature.value(&Lone { values: &values, inputs, as_of })? {
                    Value::Number(number) => number.into_bound_py_any(py),
                    Value::Text(text) => text.into_bound_py_any(py),
                    _ => py.None().into_bound_py_any(py),
                }
            });
            let is_late = |value: &Value| matches!(value, Value::Time(time) if time.div_euclid(MICROSECONDS_A_DAY) > as_of);
            let late = (self.names.iter().zip(&values)).filter(|(_, value)| is_late(value));
            let features = PyList::new(py, features.collect::<PyResult<Vec<_>>>()?)?;
            Ok((features, late.map(|(name, _)| name.as_str()).collect()))
        })
    }
}

impl PyRecipe {
    fn with_values<T>(
        &self,
        objects: &Bound<PyTuple>,
        work: impl FnOnce(Vec<Value>) -> PyResult<T>,
    ) -> PyResult<T> {
        ensure!(
            objects.len() == self.kinds.len(),
            "each column needs one cell"
        );
        let held: Vec<Bound<PyAny>> = objects.iter().collect();
        let cells = (held.iter().zip(&self.kinds)).map(|(object, &kind)| cell_of(object, kind));
        let cells = cells.collect::<PyResult<Vec<Cell>>>()?;
        // As in a table of this one row, its own cells may settle the notation.
        let settled = || {
            Notation::default().settled(self.kinds.iter().zip(&cells).filter_map(
                |pair| match pair {
                    (&kind, Cell::Text(text)) => Some((kind, &**text)),
                    _ => None,
                },
            ))
        };
        match self
            .values(&cells, Notation::default())
            .or_else(|_| self.values(&cells, settled()))
        {
            Ok(values) => work(values),
            Err((column, complaint)) => {
                let flaw = (&self.names[column], &held[column], complaint);
                let errors = objects.py().import("bayesift._base._errors")?;
                Err(PyErr::from_value(errors.call_method1("bad_cell", flaw)?))
            }
        }
    }

    fn values<'a>(
        &self,
        cells: &'a [Cell],
        notation: Notation,
    ) -> Result<Vec<Value<'a>>, (usize, Complaint)> {
        let mut values = Vec::with_capacity(cells.len());
        for (column, (kind, cell)) in self.kinds.iter().zip(cells).enumerate() {
            values.push(
                kind.read(cell, notation)
                    .map_err(|complaint| (column, complaint))?,
            );
        }
        Ok(values)
    }
}

/// A mapping's values, and under dotted names those of the mappings within it.
#[pyfunction]
fn flattened<'py>(record: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
    let cells = PyDict::new(record.py());
    add_fields(record, "", crate::tables::MAX_DEPTH, &cells)?;
    Ok(cells)
}

fn add_fields(
    record: &Bound<PyDict>,
    prefix: &str,
    levels: usize,
    cells: &Bound<PyDict>,
) -> PyResult<()> {
    // A copy, since another thread may change the mapping while a key is spelt.
    for (key, value) in record.iter().collect::<Vec<_>>() {
        let mut name = key.str()?;
        if !prefix.is_empty() {
            name = PyString::new(key.py(), &[prefix, &name.to_string_lossy()].concat());
        }
        cells.set_item(&name, &value)?;
        if let (Ok(fields), 1..) = (value.cast::<PyDict>(), levels) {
            add_fields(
                fields,
                &[&name.to_string_lossy(), "."].concat(),
                levels - 1,
                cells,
            )?;
        }
    }
    Ok(())
}

/// Like a column of objects, any other object is read from its text.
fn cell_of<'a>(object: &'a Bound<PyAny>, kind: Kind) -> PyResult<Cell<'a>> {
    if let Ok(text) = object.cast::<PyString>() {
        return match text.to_str() {
            Ok(text) => Ok(Cell::Text(text.into())),
            // Half of an emoji becomes a question mark.
            Err(_) => spelt(
                &text
                    .call_method1("encode", ("utf-8", "replace"))?
                    .call_method0("decode")?,
            ),
        };
    }
    let is_plain = matches!(kind, Kind::Number | Kind::Flag { .. })
        || object.is_none()
        || object.is_instance_of::<PyInt>()
        || object.is_instance_of::<PyFloat>();
    match is_plain.then(|| to_cell(object, String::new)) {
        Some(Ok(cell)) => Ok(cell),
        _ => spelt(object),
    }
}

fn spelt(object: &Bound<PyAny>) -> PyResult<Cell<'static>> {
    Ok(Cell::Text(
        object.str()?.to_string_lossy().into_owned().into(),
    ))
}

struct Lone<'a> {
    values: &'a [Value<'a>],
    inputs: &'a [usize],
    as_of: i64,
}

impl Account for Lone<'_> {
    fn number(&self, input: usize) -> f64 {
        match self.values[self.inputs[input]] {
            Value::Number(number) => number,
            Value::Time(time) => time as f64,
            _ => f64::NAN,
        }
    }

    fn text(&self, input: usize) -> Option<&str> {
        match &self.values[self.inputs[input]] {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    fn as_of(&self) -> i64 {
        self.as_of
    }
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(flattened, module)?)?;
    module.add_class::<PyRecipe>()
}
