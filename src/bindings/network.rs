//! Belief networks.

use std::iter::repeat_n;

use numpy::{
    IntoPyArray, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn,
};
use pyo3::prelude::*;

use super::cells::{as_cell, unsupported};
use super::runtime::{empty, run, run_into};
use crate::error::{Name, Result, ensure};
use crate::network::{
    Batch, Dirichlets, Drawn, Evidence, Network, Node, Observed, Query, Regression,
};

#[pyclass(name = "Network", module = "bayesift._core", frozen)]
pub struct PyNetwork(pub Network);

pub type PyFloats<'py> = Bound<'py, PyArray1<f64>>;

/// The name, the number of states, the discrete and continuous parents, and the table.
type PyNode<'py> = (
    Name,
    usize,
    Vec<usize>,
    Vec<usize>,
    PyReadonlyArrayDyn<'py, f64>,
);

/// Pairs of a node and its state, of a node and its value, and of a node and its likelihoods.
#[derive(FromPyObject)]
struct PyFindings(Vec<(usize, u16)>, Vec<(usize, f64)>, Vec<(usize, Vec<f64>)>);

impl PyFindings {
    /// In each of so many rows.
    fn with_evidence<T>(
        &self,
        network: &Network,
        rows: usize,
        work: impl FnOnce(Evidence) -> PyResult<T>,
    ) -> PyResult<T> {
        let states = Vec::from_iter(self.0.iter().flat_map(|one| repeat_n(one.1, rows)));
        let numbers = Vec::from_iter(self.1.iter().flat_map(|one| repeat_n(one.1, rows)));
        let states =
            (self.0.iter().map(|one| one.0)).zip(states.chunks(rows).map(Observed::States));
        let numbers =
            (self.1.iter().map(|one| one.0)).zip(numbers.chunks(rows).map(Observed::Numbers));
        let observed = states
            .chain(numbers)
            .filter(|(_, column)| !column.is_missing(0));
        let mut evidence = Evidence::new(network, rows, observed)?;
        for (node, weights) in &self.2 {
            evidence.add_likelihood(network, *node, weights)?;
        }
        work(evidence)
    }
}

/// Some numbers for each node, or for each set of nodes.
type Lists = Vec<Vec<f64>>;

/// The discrete nodes' states and the continuous nodes' values, each as (nodes, rows).
type PySample<'py> = (Bound<'py, PyArrayDyn<u16>>, Bound<'py, PyArrayDyn<f64>>);

/// Each row's mean, the variance, and whether no mean is NaN.
type PyRegressed<'py> = (Bound<'py, PyArrayDyn<f64>>, f64, bool);

#[derive(FromPyObject)]
pub enum PyColumn<'py> {
    States(PyReadonlyArray1<'py, u16>),
    Numbers(PyReadonlyArray1<'py, f64>),
}

impl PyColumn<'_> {
    pub fn borrow(&self) -> PyResult<Observed<'_>> {
        Ok(match self {
            Self::States(states) => Observed::States(states.as_slice()?),
            Self::Numbers(numbers) => Observed::Numbers(numbers.as_slice()?),
        })
    }
}

/// The number of rows, and pairs of a node and its column.
#[derive(FromPyObject)]
pub struct PyEvidence<'py>(pub usize, Vec<(usize, PyColumn<'py>)>);

impl PyEvidence<'_> {
    pub fn borrow(&self, network: &Network) -> PyResult<Evidence<'_>> {
        let columns = self
            .1
            .iter()
            .map(|(node, column)| Ok((*node, column.borrow()?)));
        Ok(Evidence::new(
            network,
            self.0,
            columns.collect::<PyResult<Vec<_>>>()?,
        )?)
    }
}

#[pymethods]
impl PyNetwork {
    #[new]
    fn new(nodes: Vec<PyNode>) -> PyResult<Self> {
        let node = |(name, states, parents, inputs, table): PyNode| Node {
            name,
            states,
            parents,
            inputs,
            table: table.as_array().iter().copied().collect(),
        };
        Ok(Self(Network::new(nodes.into_iter().map(node).collect())?))
    }

    /// The nodes, parents first.
    fn order(&self) -> &[usize] {
        self.0.order()
    }

    /// A value as evidence for a continuous node, with NaN for a blank.
    fn number(&self, node: usize, value: &Bound<PyAny>) -> PyResult<f64> {
        ensure!(node < self.0.nodes().len(), "there is no node {node}");
        let name = &self.0.nodes()[node].name;
        let cell = as_cell(value)?
            .ok_or_else(|| unsupported(value, &format!("node {name}"), Some(name), None))?;
        Ok(self.0.number(node, &cell)?)
    }

    fn posterior<'py>(
        &self,
        py: Python<'py>,
        targets: Vec<usize>,
        findings: PyFindings,
        budget: f64,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let cells = self.ask(py, findings, budget, |query| query.posterior(targets))?;
        Ok(cells.into_pyarray(py))
    }

    fn marginals(&self, py: Python, findings: PyFindings, budget: f64) -> PyResult<Vec<Vec<f64>>> {
        self.ask(py, findings, budget, |query| query.marginals())
    }

    /// With the number of sweeps, and whether they converged.
    fn loopy(&self, py: Python, findings: PyFindings) -> PyResult<(Lists, usize, bool)> {
        let (marginals, loopy) = self.ask(py, findings, 0.0, |query| query.loopy())?;
        Ok((marginals, loopy.sweeps, loopy.converged))
    }

    /// With their standard errors, and the effective number of draws.
    fn sampled(
        &self,
        py: Python,
        targets: Vec<Vec<usize>>,
        findings: PyFindings,
        draws: usize,
        seed: u64,
    ) -> PyResult<(Lists, Lists, f64)> {
        let found = self.ask(py, findings, 0.0, |query| {
            query.sampled(&targets, draws, seed)
        })?;
        Ok((found.values, found.errors, found.effective))
    }

    fn most_probable(
        &self,
        py: Python,
        targets: Vec<usize>,
        findings: PyFindings,
        budget: f64,
    ) -> PyResult<Vec<(usize, u16)>> {
        self.ask(py, findings, budget, |query| query.most_probable(targets))
    }

    fn information(
        &self,
        py: Python,
        target: usize,
        losses: Lists,
        findings: PyFindings,
        budget: f64,
    ) -> PyResult<Vec<f64>> {
        self.ask(py, findings, budget, |query| {
            query.information(target, &losses)
        })
    }

    fn sensitivity<'py>(
        &self,
        py: Python<'py>,
        target: usize,
        state: usize,
        findings: PyFindings,
        budget: f64,
    ) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
        let tables = self.ask(py, findings, budget, |query| {
            query.sensitivity(target, state)
        })?;
        Ok(tables.into_iter().map(|one| one.into_pyarray(py)).collect())
    }

    /// The target's posterior under each draw of the tables, with NaN where the evidence has none.
    fn drawn_posteriors<'py>(
        &self,
        py: Python<'py>,
        target: usize,
        findings: PyFindings,
        concentrations: Vec<PyReadonlyArray1<f64>>,
        draws_and_seed: (usize, u64),
        budget: f64,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let (draws, seed) = draws_and_seed;
        ensure!(draws > 0, "there must be a draw");
        let concentrations = concentrations.iter().map(PyReadonlyArray1::as_slice);
        let concentrations = &concentrations.collect::<Result<Vec<_>, _>>()?;
        findings.with_evidence(&self.0, draws, |evidence| {
            let mut evidence: Evidence = evidence;
            evidence.draw_tables(
                &self.0,
                Dirichlets {
                    concentrations,
                    seed,
                },
            )?;
            self.in_rows(py, target, (draws, &evidence), true, budget)
        })
    }

    fn log_probability(&self, py: Python, findings: PyFindings, budget: f64) -> PyResult<f64> {
        self.ask(py, findings, budget, |query| query.log_probability())
    }

    fn posteriors<'py>(
        &self,
        py: Python<'py>,
        target: usize,
        evidence: PyEvidence,
        marks_impossible: bool,
        budget: f64,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let (rows, evidence) = (evidence.0, evidence.borrow(&self.0)?);
        self.in_rows(py, target, (rows, &evidence), marks_impossible, budget)
    }

    /// `None` unless the target has a [`Regression`].
    fn regress<'py>(
        &self,
        py: Python<'py>,
        target: usize,
        evidence: PyEvidence,
        budget: f64,
    ) -> PyResult<Option<PyRegressed<'py>>> {
        let (rows, evidence) = (evidence.0, evidence.borrow(&self.0)?);
        let Some(found) = py.detach(|| Regression::of(&self.0, &evidence, target, budget)) else {
            return Ok(None);
        };
        let mut is_whole = false;
        let means = run_into(py, &[rows, 1], |means, workers| {
            found.write_means(means, workers).map(|all| is_whole = all)
        })?;
        Ok(Some((means, found.variance, is_whole)))
    }

    fn log_probabilities<'py>(
        &self,
        py: Python<'py>,
        evidence: PyEvidence,
        budget: f64,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let (rows, evidence) = (evidence.0, evidence.borrow(&self.0)?);
        run_into(py, &[rows], |out, workers| {
            Batch::write_log_probabilities(&self.0, &evidence, budget, out, workers)
        })
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        rows: usize,
        seed: u64,
        findings: PyFindings,
        budget: f64,
    ) -> PyResult<PySample<'py>> {
        let nodes = self.0.nodes();
        let continuous = nodes.iter().filter(|node| node.is_continuous()).count();
        let arrays = (
            empty(py, &[nodes.len() - continuous, rows])?,
            empty(py, &[continuous, rows])?,
        );
        let (mut states, mut numbers) = (arrays.0.readwrite(), arrays.1.readwrite());
        let (mut states, mut numbers) = (states.as_slice_mut()?, numbers.as_slice_mut()?);
        let columns = nodes.iter().filter_map(|node| match node.is_continuous() {
            true => numbers.split_off_mut(..rows).map(Drawn::Numbers),
            false => states.split_off_mut(..rows).map(Drawn::States),
        });
        let columns = columns.collect();
        self.ask(py, findings, budget, |query| {
            query.sample(rows, seed, columns)
        })?;
        Ok(arrays.clone())
    }
}

impl PyNetwork {
    fn in_rows<'py>(
        &self,
        py: Python<'py>,
        target: usize,
        (rows, evidence): (usize, &Evidence),
        marks_impossible: bool,
        budget: f64,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let batch = run(py, |workers| {
            Batch::for_target(&self.0, evidence, target, budget, workers)
        })?;
        run_into(py, &[rows, batch.width], |out, workers| {
            batch.write_posteriors(marks_impossible, out, workers)
        })
    }

    fn ask<T: Send>(
        &self,
        py: Python,
        findings: PyFindings,
        budget: f64,
        question: impl FnOnce(&Query) -> Result<T> + Send,
    ) -> PyResult<T> {
        findings.with_evidence(&self.0, 1, |evidence| {
            let (network, evidence) = (&self.0, &evidence);
            run(py, |workers| {
                question(&Query {
                    network,
                    evidence,
                    budget,
                    workers,
                })
            })
        })
    }
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyNetwork>()
}
