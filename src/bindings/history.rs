//! The recent arrivals of each group. Its methods keep the GIL, so no fork finds it locked.

use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::features::{Arrival, History};
use crate::hashes::hash_name;

#[pyclass(name = "History", module = "bayesift._core", frozen)]
struct PyHistory(Mutex<History>);

/// The id and then the keys.
type Names = Vec<Option<PyBackedStr>>;

#[pymethods]
impl PyHistory {
    #[new]
    fn new(windows: Vec<Vec<i64>>) -> Self {
        Self(History::new(windows).into())
    }

    fn __len__(&self) -> usize {
        self.lock().size()
    }

    #[getter]
    fn span(&self) -> i64 {
        self.lock().span()
    }

    fn add(&self, time: Option<i64>, names: Names) -> PyResult<()> {
        Ok(self.lock().add(&arrival(time, &hashes(&names)))?)
    }

    /// With a row of hashes in place of each account's names.
    fn extend(&self, times: PyReadonlyArray1<i64>, hashes: PyReadonlyArray2<u64>) -> PyResult<()> {
        let mut history = self.lock();
        for (&time, row) in times.as_array().iter().zip(hashes.as_array().rows()) {
            history.add(&arrival(Some(time), &row.to_vec()))?;
        }
        Ok(())
    }

    /// With whether they may be too low, for what has been forgotten.
    fn counts(&self, time: Option<i64>, names: Names) -> PyResult<(Vec<Option<usize>>, bool)> {
        let history = self.lock();
        let counts = history.counts(&arrival(time, &hashes(&names)))?;
        Ok((counts, time.is_some_and(|time| history.has_forgotten(time))))
    }
}

impl PyHistory {
    fn lock(&self) -> MutexGuard<'_, History> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn hashes(names: &Names) -> Vec<u64> {
    let hash = |name: &Option<PyBackedStr>| name.as_deref().map_or(0, hash_name);
    names.iter().map(hash).collect()
}

fn arrival(time: Option<i64>, hashes: &[u64]) -> Arrival<'_> {
    let (&id, keys) = hashes.split_first().unwrap_or((&0, &[]));
    Arrival { id, time, keys }
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("WITNESSES", crate::features::WITNESSES)?;
    module.add_class::<PyHistory>()
}
