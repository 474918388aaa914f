//! Questions about a single set of evidence.

use super::answer::{Answer, check_targets};
use super::arithmetic::Arithmetic;
use super::elimination::Request;
use super::evidence::Role;
use super::plan::{Plan, Source};
use super::program::{Block, Program};
use super::relevance::Goal;
use super::{Evidence, Network, Node};
use crate::error::{Error, Result};
use crate::parallel::Workers;

/// The evidence has one row, which misses no cell.
pub struct Query<'a> {
    pub network: &'a Network,
    pub evidence: &'a Evidence<'a>,
    /// In bytes.
    pub budget: f64,
    pub workers: &'a Workers<'a>,
}

impl Query<'_> {
    /// The joint probabilities of discrete targets, the last varying fastest; or, for a continuous
    /// one, the weight, mean and variance of each part of its mixture.
    pub fn posterior(&self, targets: Vec<usize>) -> Result<Vec<f64>> {
        check_targets(self.network, &targets)?;
        let mut roles = self.evidence.roles();
        for &target in &targets {
            if roles[target] == Role::Known {
                roles[target] = Role::Partly;
            }
        }
        let first = targets[0];
        let program = self.program(self.plan(&roles, Goal::Posterior(targets))?, &[])?;
        let answer = Answer::new(&program.plan, first);
        let cells = answer.width() as f64;
        if 8.0 * cells > self.budget {
            return Err(Error::over_budget(8.0 * cells, cells, self.budget));
        }
        let mut out = vec![0.0; answer.width()];
        let read = |block: &mut Block, lanes: &[usize]| {
            answer.write(block, lanes, (0, answer.width()), &mut out)
        };
        check_possible(program.run(&[0], self.workers, read)?)?;
        Ok(out)
    }

    /// Each node's probabilities; none for a continuous node.
    pub fn marginals(&self) -> Result<Vec<Vec<f64>>> {
        let mut plan = self.plan(&self.evidence.roles(), Goal::Everything)?;
        // A variable's posterior is cheapest from the smallest factor that has it.
        let mut smallest = vec![(f64::INFINITY, 0); plan.variables.len()];
        for (index, factor) in plan.factors.iter().enumerate() {
            for &variable in &factor.scope {
                if factor.cells <= smallest[variable].0 {
                    smallest[variable] = (factor.cells, index);
                }
            }
        }
        let wanted = smallest
            .iter()
            .enumerate()
            .map(|(variable, &(_, factor))| (factor, vec![variable]));
        let posteriors = plan.add_posteriors(&wanted.collect::<Vec<_>>());
        let program = self.program(plan, &posteriors)?;
        let certain = |(index, node): (usize, &Node)| {
            let is_observed = |state| self.evidence.states(index) == [state as u16];
            (0..node.states).map(is_observed).map(f64::from).collect()
        };
        let mut marginals: Vec<Vec<f64>> =
            self.network.nodes.iter().enumerate().map(certain).collect();
        let read = |block: &mut Block, _: &[usize]| {
            for (variable, &posterior) in block.plan().variables.iter().zip(&posteriors) {
                let shares = marginals[variable.node].iter_mut();
                (block.arithmetic).normalise(block.cells(posterior).of(0), shares);
            }
            Ok(())
        };
        check_possible(program.run(&[0], self.workers, read)?)?;
        Ok(marginals)
    }

    /// The most probable joint state of the hidden discrete nodes, as (node, state).
    pub fn most_probable(&self) -> Result<Vec<(usize, usize)>> {
        let plan = self.plan(&self.evidence.roles(), Goal::Everything)?;
        let all: Vec<usize> = (0..plan.factors.len()).collect();
        let program = self.program(plan, &all)?;
        let mut states = Vec::new();
        let mut read = |block: &mut Block, _: &[usize]| {
            states = trace_back(block);
            Ok(())
        };
        check_possible(program.run_in(Arithmetic::Maxima, &[0], self.workers, &mut read)?)?;
        Ok(program
            .plan
            .variables
            .iter()
            .map(|variable| variable.node)
            .zip(states)
            .collect())
    }

    /// Minus infinity for impossible evidence.
    pub fn log_probability(&self) -> Result<f64> {
        let program = self.program(self.plan(&self.evidence.roles(), Goal::Probability)?, &[])?;
        let mut log = f64::NEG_INFINITY;
        program.run(&[0], self.workers, |block, lanes| {
            if let &[lane] = lanes {
                log = block.log_probabilities()[lane];
            }
            Ok(())
        })?;
        Ok(log)
    }

    fn plan(&self, roles: &[Role], goal: Goal) -> Result<Plan> {
        let Self {
            network, budget, ..
        } = *self;
        Request {
            network,
            roles,
            goal: &goal,
            has_rows: false,
            budget,
        }
        .plan(self.workers)
    }

    fn program(&self, plan: Plan, outputs: &[usize]) -> Result<Program<'_>> {
        Program::new(self.network, self.evidence, plan, outputs, self.budget)
    }
}

fn check_possible(impossible_rows: Vec<usize>) -> Result<()> {
    if impossible_rows.is_empty() {
        Ok(())
    } else {
        Err(Error::Impossible(None))
    }
}

/// Undoes the products, last first, giving the variables that each maximised over their best states.
fn trace_back(block: &Block) -> Vec<usize> {
    let plan = block.plan();
    let mut states = vec![0; plan.variables.len()];
    for factor in plan.factors.iter().rev() {
        let Source::Product(left, right) = factor.source else {
            continue;
        };
        let free: Vec<usize> = plan
            .union(left, right)
            .filter(|variable| !factor.scope.contains(variable))
            .collect();
        let assign = |states: &mut [usize], mut combination: usize| {
            for &variable in free.iter().rev() {
                states[variable] = combination % plan.variables[variable].states;
                combination /= plan.variables[variable].states;
            }
        };
        let mut best = (f64::NEG_INFINITY, 0);
        for combination in 0..plan.cells(free.iter().copied()) as usize {
            assign(&mut states, combination);
            let log = |operand: usize| {
                let cell: usize = plan
                    .strides(operand)
                    .map(|(variable, stride)| states[variable] * stride)
                    .sum();
                block.cells(operand).cells[cell]
            };
            if log(left) + log(right) > best.0 {
                best = (log(left) + log(right), combination);
            }
        }
        assign(&mut states, best.1);
    }
    states
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::Observed;

    #[test]
    fn odds_that_swing_past_the_range_of_a_float_come_back() {
        let mut nodes = vec![Node::binary("cause", &[], &[0.1])];
        let sign = |index| {
            if index < 400 {
                [0.001, 0.9]
            } else {
                [0.9, 0.001]
            }
        };
        nodes.extend((0..800).map(|index| Node::binary("sign", &[0], &sign(index))));
        let network = &Network::new(nodes).unwrap();
        let observed = (1..=800).map(|node| (node, Observed::States(&[1])));
        let evidence = &Evidence::new(network, 1, observed).unwrap();
        let query = Query {
            network,
            evidence,
            budget: 1e6,
            workers: &Workers::new(1),
        };
        assert!((query.posterior(vec![0]).unwrap()[1] - 0.1).abs() < 1e-10);
        assert!((query.marginals().unwrap()[0][1] - 0.1).abs() < 1e-10);
        assert!((query.log_probability().unwrap() / 0.0009f64.ln() - 400.0).abs() < 1e-10);
        assert_eq!(query.most_probable().unwrap(), [(0, 0)]);
    }
}
