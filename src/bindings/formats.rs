//! Network files.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::runtime::{InputError, TooLarge, run};
use crate::formats::{self, Declared, Refusal};

/// The name, the states or `None`, the parents, the flat table, its line and column, and whether
/// it is that of a noisy-max.
type PyDeclared<'py> = (
    String,
    Option<Vec<String>>,
    Vec<String>,
    Bound<'py, PyArray1<f64>>,
    (usize, usize),
    bool,
);

#[pyfunction]
pub fn read_bif<'py>(py: Python<'py>, text: &str) -> PyResult<Vec<PyDeclared<'py>>> {
    read(py, || formats::read_bif(text))
}

#[pyfunction]
pub fn read_net<'py>(py: Python<'py>, text: &str) -> PyResult<Vec<PyDeclared<'py>>> {
    read(py, || formats::read_net(text))
}

fn read(
    py: Python,
    parse: impl FnOnce() -> Result<Vec<Declared>, Refusal> + Send,
) -> PyResult<Vec<PyDeclared>> {
    let convert = |node: Declared| {
        (
            node.name,
            node.states,
            node.parents,
            node.table.into_pyarray(py),
            node.place,
            node.is_noisy_max,
        )
    };
    match run(py, |_| Ok(parse()))? {
        Ok(nodes) => Ok(nodes.into_iter().map(convert).collect()),
        Err(Refusal::Malformed(message)) => Err(InputError::new_err(message)),
        Err(Refusal::TooLarge(message)) => Err(TooLarge::new_err(message)),
    }
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("MAX_TABLE_CELLS", crate::formats::MOST_CELLS)?;
    module.add_function(wrap_pyfunction!(read_bif, module)?)?;
    module.add_function(wrap_pyfunction!(read_net, module)?)
}
