//! A plan: the factors of a query, each a leaf or the product of two earlier ones.

use super::gaussian::Group;

#[derive(Clone, Copy)]
pub struct Variable {
    pub node: usize,
    pub states: usize,
}

#[derive(Clone, Copy)]
pub enum Source {
    One,
    /// A discrete node's table, sliced at the known nodes.
    Table(usize),
    /// 1 for the states of this node that the evidence allows.
    Indicator(usize),
    /// The density of what is observed in this group of continuous nodes.
    Gaussians(usize),
    /// Of two factors, summed over the variables that are not in the result.
    Product(usize, usize),
    /// The reciprocal of a factor without variables.
    Reciprocal(usize),
}

impl Source {
    pub fn operands(self) -> impl Iterator<Item = usize> {
        let (operands, count) = match self {
            Self::Product(left, right) => ([left, right], 2),
            Self::Reciprocal(only) => ([only, only], 1),
            _ => ([0, 0], 0),
        };
        operands.into_iter().take(count)
    }
}

/// Its cells lie in the order of its scope, with the last variable varying fastest. If it varies
/// by row, each cell is a run of values, one for each row of a block.
pub struct Factor {
    pub source: Source,
    /// Ascending.
    pub scope: Vec<usize>,
    /// A float, since a plan may be too large to count in words.
    pub cells: f64,
    pub varies: bool,
}

#[derive(Default)]
pub struct Plan {
    /// In the order of their elimination, and then the targets.
    pub variables: Vec<Variable>,
    pub groups: Vec<Group>,
    pub factors: Vec<Factor>,
    /// The probability of the evidence is the product of the totals of these factors. The first is
    /// over the targets; the others have no variables.
    pub roots: Vec<usize>,
    /// So many of the first factors take sums, even in a plan that is run for maxima.
    pub summed: usize,
}

impl Plan {
    pub fn push(&mut self, source: Source, scope: Vec<usize>, varies: bool) -> usize {
        let cells = self.cells(scope.iter().copied());
        self.factors.push(Factor {
            source,
            scope,
            cells,
            varies,
        });
        self.factors.len() - 1
    }

    pub fn cells(&self, scope: impl Iterator<Item = usize>) -> f64 {
        scope
            .map(|variable| self.variables[variable].states as f64)
            .product()
    }

    /// The variables of either factor, ascending.
    pub fn union(&self, left: usize, right: usize) -> impl Iterator<Item = usize> {
        let (mut left, mut right) = (
            &self.factors[left].scope[..],
            &self.factors[right].scope[..],
        );
        std::iter::from_fn(move || {
            let next = *left.first().into_iter().chain(right.first()).min()?;
            left = left.strip_prefix(&[next]).unwrap_or(left);
            right = right.strip_prefix(&[next]).unwrap_or(right);
            Some(next)
        })
    }

    pub fn multiply(
        &mut self,
        left: usize,
        right: usize,
        is_kept: impl Fn(&Self, usize) -> bool,
    ) -> usize {
        let scope = self
            .union(left, right)
            .filter(|&variable| is_kept(self, variable))
            .collect();
        let varies = self.factors[left].varies || self.factors[right].varies;
        self.push(Source::Product(left, right), scope, varies)
    }

    /// Each variable of a factor's scope with its stride, last first.
    pub fn strides(&self, factor: usize) -> impl Iterator<Item = (usize, usize)> {
        self.factors[factor]
            .scope
            .iter()
            .rev()
            .scan(1, |stride, &variable| {
                Some((
                    variable,
                    std::mem::replace(stride, *stride * self.variables[variable].states),
                ))
            })
    }

    /// Those of the nodes that have one.
    pub fn variables_of(&self, nodes: &[usize]) -> Vec<usize> {
        let variable = |&node: &usize| self.variables.iter().position(|one| one.node == node);
        nodes.iter().filter_map(variable).collect()
    }

    /// For each combination of the states of some variables, its cell in a factor.
    pub fn places(&self, factor: usize, variables: &[usize]) -> Vec<usize> {
        let stride = |variable| self.strides(factor).find(|axis| axis.0 == variable);
        let mut places = Vec::new();
        self.write_offsets(variables, |at| stride(at).map(|axis| axis.1), &mut places);
        places
    }

    /// For each combination of the states of some variables, the last varying fastest, its offset
    /// in a table where they have these strides.
    #[inline]
    pub fn write_offsets(
        &self,
        variables: &[usize],
        stride: impl Fn(usize) -> Option<usize>,
        offsets: &mut Vec<usize>,
    ) {
        offsets.clear();
        offsets.push(0);
        for &variable in variables.iter().rev() {
            let stride = stride(variable).unwrap_or(0);
            for earlier in 0..offsets.len() * (self.variables[variable].states - 1) {
                offsets.push(offsets[earlier] + stride);
            }
        }
    }

    /// Adds the backward pass. For each wanted factor and part of its scope, gives the factor that
    /// holds the posterior of those variables.
    ///
    /// The probability of the evidence, Z, is linear in every factor f, so the posterior of its
    /// variables is f d(ln Z)/df. The chain rule gives those derivatives as further products.
    pub fn add_posteriors(&mut self, wanted: &[(usize, Vec<usize>)]) -> Vec<usize> {
        self.add_backward(wanted, |_, factor| factor)
    }

    /// The same, but gives d(ln Z)/df itself for each wanted factor f.
    pub fn add_slopes(&mut self, wanted: impl Iterator<Item = usize>) -> Vec<usize> {
        let wanted = Vec::from_iter(wanted.map(|one| (one, self.factors[one].scope.clone())));
        self.add_backward(&wanted, |plan, factor| {
            plan.push(Source::One, plan.factors[factor].scope.clone(), false)
        })
    }

    /// Each wanted factor's derivative is multiplied by its `partner`.
    fn add_backward(
        &mut self,
        wanted: &[(usize, Vec<usize>)],
        partner: fn(&mut Self, usize) -> usize,
    ) -> Vec<usize> {
        let forward = self.factors.len();
        let mut is_needed = vec![false; forward];
        wanted
            .iter()
            .for_each(|&(factor, _)| is_needed[factor] = true);
        for index in 0..forward {
            is_needed[index] |= self.factors[index]
                .source
                .operands()
                .any(|operand| is_needed[operand]);
        }
        let mut slopes = vec![0; forward];
        for root in self.roots.clone() {
            slopes[root] = self.push(
                Source::Reciprocal(root),
                Vec::new(),
                self.factors[root].varies,
            );
        }
        let mut requests: Vec<usize> = (0..wanted.len()).collect();
        requests.sort_by_key(|&request| wanted[request].0);
        let mut posteriors = vec![0; wanted.len()];
        for index in (0..forward).rev().filter(|&index| is_needed[index]) {
            while let Some(request) = requests.pop_if(|request| wanted[*request].0 == index) {
                let (scope, partner) = (&wanted[request].1, partner(self, index));
                posteriors[request] = self.multiply(partner, slopes[index], |_, variable| {
                    scope.contains(&variable)
                });
            }
            if let Source::Product(left, right) = self.factors[index].source {
                for (operand, other) in [(left, right), (right, left)] {
                    if is_needed[operand] {
                        slopes[operand] = self.multiply(slopes[index], other, |plan, variable| {
                            plan.factors[operand].scope.contains(&variable)
                        });
                    }
                }
            }
        }
        posteriors
    }
}
