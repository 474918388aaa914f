//! Derived features.

use std::sync::Arc;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::frames::PyFrame;
use super::runtime::run;
use crate::error::Result;
use crate::features::{
    self, Age, Column, Expression, Feature, Outline, PolarsSql, Ratio, Syntax, Variable,
};

#[pyclass(name = "Feature", module = "bayesift._core", frozen)]
pub struct PyFeature(pub Arc<dyn Feature>);

#[pymethods]
impl PyFeature {
    #[staticmethod]
    fn column(is_text: bool) -> Self {
        Self(Arc::new(Column { is_text }))
    }

    #[staticmethod]
    fn key(style: &str) -> PyResult<Self> {
        Ok(Self(Arc::new(style.parse::<features::Key>()?)))
    }

    #[staticmethod]
    fn age() -> Self {
        Self(Arc::new(Age))
    }

    #[staticmethod]
    fn ratio(above: PyVariable, below: PyVariable) -> PyResult<Self> {
        Ok(Self(Arc::new(Ratio([variable(above)?, variable(below)?]))))
    }

    /// A frame of one column, `name`, from a frame of the feature's inputs.
    fn compute(
        &self,
        name: &str,
        inputs: &Bound<PyAny>,
        as_of: PyReadonlyArray1<i64>,
    ) -> PyResult<PyFrame> {
        let as_of = as_of.as_slice()?;
        let batches = PyFrame::borrow(inputs)?.batches;
        let arrays = run(inputs.py(), |workers| {
            features::compute(&*self.0, &batches, as_of, workers)
        })?;
        PyFrame::of(&[name], arrays.into_iter().map(|one| vec![one]).collect())
    }
}

/// The position of a name's input, that input's type, and whether the name is of its age.
type PyVariable = (usize, String, bool);
type Variables = Vec<PyVariable>;

fn variable((input, input_type, is_age): PyVariable) -> Result<Variable> {
    Ok(Variable {
        input,
        input_type: input_type.parse()?,
        is_age,
    })
}

fn variables(given: Variables) -> Result<Vec<Variable>> {
    given.into_iter().map(variable).collect()
}

/// A parsed expression.
#[pyclass(name = "Syntax", module = "bayesift._core", frozen)]
struct PySyntax(Syntax);

#[pymethods]
impl PySyntax {
    #[new]
    fn new(sql: &str) -> PyResult<Self> {
        Ok(Self(Syntax::parse(sql)?))
    }

    #[getter]
    fn names(&self) -> Vec<String> {
        self.0.names.clone()
    }

    /// `None` if it needs polars. `label` is how errors refer to it.
    fn compile(
        &self,
        label: String,
        variables: Variables,
        has_format_1_arithmetic: bool,
    ) -> PyResult<Option<PyFeature>> {
        let variables = self::variables(variables)?;
        let compiled = Expression::compile(label, &self.0, &variables, has_format_1_arithmetic);
        Ok(compiled.map(|expression| PyFeature(Arc::new(expression))))
    }

    /// `None` if it needs polars. A node is its operation, type, settings and operands.
    fn outline<'py>(
        &self,
        py: Python<'py>,
        variables: Variables,
        has_format_1_arithmetic: bool,
    ) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let variables = self::variables(variables)?;
        Expression::compile(String::new(), &self.0, &variables, has_format_1_arithmetic)
            .map(|expression| as_tuple(py, &expression.outline))
            .transpose()
    }

    /// The SQL to give to polars, and SQL for the size of each text that it makes.
    fn for_polars(
        &self,
        variables: Variables,
        has_format_1_arithmetic: bool,
        is_float: &Bound<PyAny>,
    ) -> PyResult<(String, Vec<Vec<String>>)> {
        let (variables, mut raised) = (self::variables(variables)?, None);
        let mut ask = |sql: &str| {
            let answer = is_float.call1((sql,)).and_then(|answer| answer.is_truthy());
            answer.map_err(|error| raised = Some(error)) == Ok(true)
        };
        let rewritten = PolarsSql::new(&self.0, &variables, has_format_1_arithmetic, &mut ask);
        raised.map_or(Ok((rewritten.sql, rewritten.sizes)), Err)
    }
}

fn as_tuple<'py>(py: Python<'py>, node: &Outline) -> PyResult<Bound<'py, PyTuple>> {
    let operands = node.operands.iter().map(|one| as_tuple(py, one));
    let operands = operands.collect::<PyResult<Vec<_>>>()?;
    let sql_type = format!("{:?}", node.sql_type).to_lowercase();
    (&node.operation, sql_type, &node.settings, operands).into_pyobject(py)
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("MAX_TEXT_BYTES", features::MAX_TEXT_BYTES)?;
    module.add("OTHER_ROWS", features::OTHER_ROWS)?;
    module.add("MAX_GROWTH", features::MAX_GROWTH)?;
    module.add_class::<PyFeature>()?;
    module.add_class::<PySyntax>()
}
