//! Single values, between Python objects and cells.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString};

use crate::columns::Cell;

pyo3::import_exception!(bayesift._errors, UnsupportedValue);

/// Reads a number, string, boolean or missing value. `place` says where it stood, for an error.
#[inline]
pub fn to_cell<'a>(value: &'a Bound<PyAny>, place: impl Fn() -> String) -> PyResult<Cell<'a>> {
    if let Ok(float) = value.cast::<PyFloat>() {
        Ok(Cell::from_float(float.value()))
    } else if let Ok(text) = value.cast::<PyString>() {
        Ok(Cell::Text(text.to_string_lossy()))
    } else if let Ok(flag) = value.cast::<PyBool>() {
        Ok(Cell::Flag(flag.is_true()))
    } else if value.is_none() {
        Ok(Cell::Missing)
    } else if value.is_instance_of::<PyInt>()
        && let Ok(whole) = value.extract::<i64>()
    {
        Ok(Cell::Whole(whole.into()))
    } else {
        to_rare_cell(value)?.ok_or_else(|| {
            UnsupportedValue::new_err(format!(
                "{}: {value:?} cannot be used; each argument must be a string, a number, \
                 a boolean or missing",
                place()
            ))
        })
    }
}

/// NumPy's scalars, pandas's missing values, decimals, huge integers and bytes.
fn to_rare_cell(value: &Bound<PyAny>) -> PyResult<Option<Cell<'static>>> {
    let type_name = value.get_type().name()?;
    Ok(match type_name.to_str()? {
        "NAType" | "NaTType" => Some(Cell::Missing),
        "bool" => Some(Cell::Flag(value.is_truthy()?)),
        "datetime64" | "timedelta64" | "complex64" | "complex128" | "ndarray" => None,
        _ => {
            if let Ok(bytes) = value.cast::<PyBytes>() {
                Some(Cell::Text(String::from_utf8_lossy(bytes.as_bytes())).into_owned())
            } else if let Ok(whole) = value.extract() {
                Some(Cell::Whole(whole))
            } else {
                value.extract().ok().map(Cell::from_float)
            }
        }
    })
}

pub fn to_python<'py>(py: Python<'py>, cell: &Cell) -> PyResult<Bound<'py, PyAny>> {
    match cell {
        Cell::Missing => py.None().into_bound_py_any(py),
        Cell::Flag(flag) => flag.into_bound_py_any(py),
        Cell::Whole(whole) => whole.into_bound_py_any(py),
        Cell::Real(real) => real.into_bound_py_any(py),
        Cell::Text(text) => text.into_bound_py_any(py),
    }
}
