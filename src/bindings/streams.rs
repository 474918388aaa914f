//! Arrow streams from and to Python.

use std::sync::Mutex;

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::frames::{PyFrame, capsule_of, reader_of, unreadable};
use crate::tables::streams::{Stream, for_databases};

#[pyclass(name = "Stream", module = "bayesift._core", frozen)]
struct PyStream(Mutex<Stream>);

#[pymethods]
impl PyStream {
    #[new]
    fn new(source: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(Stream::new(Box::new(reader_of(source)?)).into()))
    }

    #[getter]
    fn has_ended(&self) -> bool {
        self.0.lock().is_ok_and(|stream| stream.has_ended)
    }

    /// The next rows, of which there are none at the end.
    fn read(&self, py: Python, rows: usize) -> PyResult<PyFrame> {
        let batches = py.detach(|| {
            let mut stream = self.0.lock().map_err(|error| error.to_string())?;
            stream.read(rows).map_err(|error| error.to_string())
        });
        let batches = batches.map_err(PyOSError::new_err)?;
        let schema = batches[0].schema();
        Ok(PyFrame { schema, batches })
    }
}

/// A stream of the frames that `pull` gives until it gives `None`, with the columns of `like`.
#[pyfunction]
fn stream_frames<'py>(
    like: &Bound<'py, PyAny>,
    pull: Py<PyAny>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let empty = RecordBatch::new_empty(PyFrame::borrow(like)?.schema);
    let schema = for_databases(&empty).map_err(unreadable)?.schema();
    let next = move |py: Python| -> PyResult<Option<PyFrame>> {
        let frame = pull.bind(py).call0()?;
        (!frame.is_none())
            .then(|| PyFrame::borrow(&frame))
            .transpose()
    };
    let frames = std::iter::from_fn(move || Python::attach(&next).transpose());
    let batches = frames.flat_map(|frame| match frame {
        Ok(frame) => frame.batches.iter().map(for_databases).collect(),
        // The message travels as a C string.
        Err(error) => vec![Err(ArrowError::ExternalError(
            error.to_string().replace('\0', "").into(),
        ))],
    });
    capsule_of(like.py(), RecordBatchIterator::new(batches, schema))
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyStream>()?;
    module.add_function(wrap_pyfunction!(stream_frames, module)?)
}
