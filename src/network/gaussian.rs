//! Continuous nodes. Given their discrete parents they are jointly Gaussian, so conditioning is
//! least squares.
//!
//! Each node's residual, (x - intercept - slopes . inputs) / deviation, is standard normal. With
//! the hidden values u, the residuals are A u - y, where only y depends on the observed values.
//! Givens rotations make A triangular once for each pattern of hidden nodes and parents' states.

use std::cell::OnceCell;
use std::f64::consts::TAU;

use foldhash::HashMap;

use super::evidence::Role;
use super::relevance::Pieces;
use super::{Evidence, Network, Node};

/// The cache of triangular systems is emptied when it holds about this many numbers.
const CACHE_CELLS: usize = 1 << 21;

/// Continuous nodes that hang together through values that may be hidden.
#[derive(Default)]
pub struct Group {
    /// Parents first.
    pub members: Vec<usize>,
    /// Their discrete parents, other than known ones.
    pub switches: Vec<usize>,
    /// For each member's inputs, their places among the members.
    pub input_places: Vec<Vec<Option<usize>>>,
    /// The most members that can be hidden.
    pub most_hidden: usize,
}

impl Group {
    pub fn find_all(network: &Network, roles: &[Role], is_relevant: &[bool]) -> Vec<Self> {
        let is_member = |node: &usize| is_relevant[*node] && network.nodes[*node].is_continuous();
        let members: Vec<usize> = network.order.iter().copied().filter(is_member).collect();
        if members.is_empty() {
            return Vec::new();
        }
        let is_free = |node: &&usize| roles[**node] != Role::Known;
        let mut pieces = Pieces::new(roles.len());
        for &node in &members {
            for &input in network.nodes[node].inputs.iter().filter(is_free) {
                pieces.join(node, input);
            }
        }
        let mut groups: Vec<Self> = Vec::new();
        let (mut group_of, mut place_of) = (vec![None; roles.len()], vec![None; roles.len()]);
        for node in members {
            let index = *group_of[pieces.leader(node)].get_or_insert_with(|| {
                groups.push(Self::default());
                groups.len() - 1
            });
            let group = &mut groups[index];
            if is_free(&&node) {
                place_of[node] = Some(group.members.len());
                group.most_hidden += 1;
            }
            group.members.push(node);
            group
                .switches
                .extend(network.nodes[node].parents.iter().filter(is_free));
            group.input_places.push(
                network.nodes[node]
                    .inputs
                    .iter()
                    .map(|&input| place_of[input])
                    .collect(),
            );
        }
        for group in &mut groups {
            group.switches.sort_unstable();
            group.switches.dedup();
        }
        groups
    }
}

/// Conditions the groups of one plan, row by row.
pub struct Conditioner<'a> {
    network: &'a Network,
    evidence: &'a Evidence<'a>,
    /// By the group's first member, then each member's table row and whether it is hidden.
    known_systems: HashMap<Vec<usize>, usize>,
    systems: Vec<System>,
    cells: usize,
    key: Vec<usize>,
    rows: Vec<usize>,
    sides: Vec<f64>,
}

impl<'a> Conditioner<'a> {
    pub fn new(network: &'a Network, evidence: &'a Evidence<'a>) -> Self {
        let (known_systems, systems, key, rows, sides) = Default::default();
        Self {
            network,
            evidence,
            known_systems,
            systems,
            cells: 0,
            key,
            rows,
            sides,
        }
    }

    /// `switch` gives the state of a discrete parent, unless it is known.
    pub fn condition(
        &mut self,
        group: &Group,
        row: usize,
        switch: impl Fn(usize) -> Option<usize>,
    ) -> Conditioned<'_> {
        let (network, evidence) = (self.network, self.evidence);
        let state = |node| switch(node).unwrap_or_else(|| evidence.states(node)[row].into());
        self.key.clear();
        self.key.push(group.members[0]);
        self.rows.clear();
        self.sides.clear();
        for &member in &group.members {
            let (node, index) = (&network.nodes[member], network.row_index(member, state));
            let (line, value) = (node.row(index), evidence.number(member, row));
            self.sides.push(side(node, line, line[0], value, |input| {
                evidence.number(input, row)
            }));
            self.rows.push(index);
            self.key.push(2 * index + usize::from(value.is_nan()));
        }
        let index = self
            .known_systems
            .get(&self.key)
            .copied()
            .unwrap_or_else(|| self.add_system(group));
        let system = &self.systems[index];
        system.rotate(&mut self.sides);
        Conditioned {
            system,
            sides: &mut self.sides,
            rows: &self.rows,
        }
    }

    fn add_system(&mut self, group: &Group) -> usize {
        if self.cells > CACHE_CELLS {
            self.known_systems.clear();
            self.systems.clear();
            self.cells = 0;
        }
        let is_hidden: Vec<bool> = self.key[1..].iter().map(|code| code % 2 == 1).collect();
        self.systems
            .push(System::new(self.network, group, &self.rows, &is_hidden));
        self.cells += 8 * group.members.len() * (4 + group.most_hidden);
        self.known_systems
            .insert(self.key.clone(), self.systems.len() - 1);
        self.systems.len() - 1
    }
}

/// A node's residual, negated, if its hidden values were zero. `line` is a row of its table.
#[inline]
fn side(
    node: &Node,
    line: &[f64],
    intercept: f64,
    value: f64,
    number: impl Fn(usize) -> f64,
) -> f64 {
    let inputs = node.inputs.iter().zip(&line[1..]);
    let explained: f64 = inputs
        .map(|(&input, slope)| slope * or_zero(number(input)))
        .sum();
    (intercept + explained - or_zero(value)) / line[line.len() - 1].sqrt()
}

fn or_zero(number: f64) -> f64 {
    if number.is_nan() { 0.0 } else { number }
}

struct Rotation {
    pivot: usize,
    other: usize,
    cos: f64,
    sin: f64,
}

/// The entries that are not zero, as (member, entry), ascending.
type Row = Vec<(usize, f64)>;

/// Turns two rows in their plane.
fn rotated(top: &Row, bottom: &Row, cos: f64, sin: f64) -> [Row; 2] {
    let (mut top, mut bottom) = (&top[..], &bottom[..]);
    let mut rows = [(); 2].map(|()| Row::with_capacity(1 + top.len().max(bottom.len())));
    while let Some(column) = top
        .first()
        .into_iter()
        .chain(bottom.first())
        .map(|first| first.0)
        .min()
    {
        let [upper, lower] = [&mut top, &mut bottom].map(|row| match row.first() {
            Some(&(first, entry)) if first == column => {
                *row = &row[1..];
                entry
            }
            _ => 0.0,
        });
        for (row, entry) in rows
            .iter_mut()
            .zip([cos * upper + sin * lower, cos * lower - sin * upper])
        {
            row.extend((entry != 0.0).then_some((column, entry)));
        }
    }
    rows
}

/// All indices are places among the members.
struct System {
    /// A hidden member's row ends with its own entry. That of an observed member is empty.
    triangle: Vec<Row>,
    rotations: Vec<Rotation>,
    log_constant: f64,
    /// For each member, a vector whose dot product with another's is their covariance.
    roots: Vec<OnceCell<Vec<f64>>>,
}

impl System {
    fn new(network: &Network, group: &Group, rows: &[usize], is_hidden: &[bool]) -> Self {
        let (mut triangle, mut rotations, mut log_constant) = (Vec::<Row>::new(), Vec::new(), 0.0);
        for (place, &member) in group.members.iter().enumerate() {
            let line = network.nodes[member].row(rows[place]);
            let deviation = line[line.len() - 1].sqrt();
            log_constant -= deviation.ln();
            let mut entries = Row::new();
            for (input, &slope) in group.input_places[place].iter().zip(&line[1..]) {
                if let Some(input) = input.filter(|&input| is_hidden[input] && slope != 0.0) {
                    entries.push((input, -slope / deviation));
                }
            }
            entries.sort_unstable_by_key(|&(input, _)| input);
            if is_hidden[place] {
                // Parents come first, so a hidden member's own row is triangular as it stands.
                entries.push((place, 1.0 / deviation));
                triangle.push(entries);
                continue;
            }
            log_constant -= 0.5 * TAU.ln();
            while let Some((pivot, entry)) = entries.pop() {
                let (_, own) = triangle[pivot]
                    .pop()
                    .expect("a hidden member has its own entry");
                let length = own.hypot(entry);
                let (cos, sin) = (own / length, entry / length);
                [triangle[pivot], entries] = rotated(&triangle[pivot], &entries, cos, sin);
                triangle[pivot].push((pivot, length));
                rotations.push(Rotation {
                    pivot,
                    other: place,
                    cos,
                    sin,
                });
            }
            triangle.push(Vec::new());
        }
        log_constant -= triangle
            .iter()
            .filter_map(|row| row.last())
            .map(|(_, own)| own.ln())
            .sum::<f64>();
        Self {
            roots: vec![OnceCell::new(); triangle.len()],
            triangle,
            rotations,
            log_constant,
        }
    }

    #[inline]
    fn rotate(&self, sides: &mut [f64]) {
        for &Rotation {
            pivot,
            other,
            cos,
            sin,
        } in &self.rotations
        {
            let (top, bottom) = (sides[pivot], sides[other]);
            (sides[pivot], sides[other]) = (cos * top + sin * bottom, cos * bottom - sin * top);
        }
    }

    /// Solves R' g = e for the triangle R, since the covariance is the inverse of R' R.
    fn root(&self, place: usize) -> &[f64] {
        self.roots[place].get_or_init(|| {
            let mut root = vec![0.0; place + 1];
            root[place] = f64::from(!self.triangle[place].is_empty());
            for row in (0..=place).rev() {
                if let Some((&(_, own), earlier)) = self.triangle[row].split_last() {
                    root[row] /= own;
                    for &(column, entry) in earlier {
                        root[column] -= entry * root[row];
                    }
                }
            }
            root
        })
    }
}

/// A group given one row's evidence and one combination of its discrete parents.
pub struct Conditioned<'a> {
    system: &'a System,
    sides: &'a mut [f64],
    /// The row of each member's table that applied.
    pub rows: &'a [usize],
}

/// One combination of the discrete parents, kept so that others can be compared with it.
pub struct Baseline {
    sides: Vec<f64>,
    rows: Vec<usize>,
    log_constant: f64,
}

impl Conditioned<'_> {
    pub fn baseline(&self) -> Baseline {
        Baseline {
            sides: self.sides.to_vec(),
            rows: self.rows.to_vec(),
            log_constant: self.system.log_constant,
        }
    }

    /// The log density less the baseline's, for evidence so far out that the residuals round away
    /// the gaps between intercepts. A residual r + d adds -d (r + d / 2), and where only the
    /// intercepts differ, d comes from them alone. `number` gives a node's observed value.
    pub fn log_ratio(
        &self,
        baseline: &Baseline,
        network: &Network,
        group: &Group,
        number: impl Fn(usize) -> f64,
    ) -> f64 {
        let parts = group.members.iter().enumerate().map(|(place, &member)| {
            let node = &network.nodes[member];
            let (line, intercept) = (
                node.row(self.rows[place]),
                node.row(baseline.rows[place])[0],
            );
            let shift = (line[0] - intercept) / line[line.len() - 1].sqrt();
            (side(node, line, intercept, number(member), &number), shift)
        });
        let (mut unshifted, mut shifts): (Vec<f64>, Vec<f64>) = parts.unzip();
        self.system.rotate(&mut unshifted);
        self.system.rotate(&mut shifts);
        let mut log = self.system.log_constant - baseline.log_constant;
        for (place, &residual) in baseline.sides.iter().enumerate() {
            if self.system.triangle[place].is_empty() {
                let gap = match unshifted[place] == residual {
                    true => shifts[place],
                    false => self.sides[place] - residual,
                };
                log -= gap * (residual + 0.5 * gap);
            }
        }
        log.max(f64::NEG_INFINITY)
    }

    /// Of the observed members.
    pub fn log_density(&self) -> f64 {
        let residuals = self
            .sides
            .iter()
            .zip(&self.system.triangle)
            .filter(|(_, row)| row.is_empty());
        let log = self.system.log_constant
            - 0.5
                * residuals
                    .map(|(residual, _)| residual * residual)
                    .sum::<f64>();
        // Overflow, which may show as NaN, means a density of zero.
        log.max(f64::NEG_INFINITY)
    }

    /// Turns the right-hand sides into the hidden members' means, which [`Self::mean`] then reads.
    pub fn solved(self) -> Self {
        for (place, row) in self.system.triangle.iter().enumerate() {
            if let Some((&(_, own), earlier)) = row.split_last() {
                let rest: f64 = earlier
                    .iter()
                    .map(|&(column, entry)| entry * self.sides[column])
                    .sum();
                self.sides[place] = (self.sides[place] - rest) / own;
            }
        }
        self
    }

    /// `None` for an observed member.
    pub fn mean(&self, place: usize) -> Option<f64> {
        (!self.system.triangle[place].is_empty()).then(|| self.sides[place])
    }

    pub fn covariance(&self, one: usize, other: usize) -> f64 {
        self.system
            .root(one)
            .iter()
            .zip(self.system.root(other))
            .map(|(a, b)| a * b)
            .sum()
    }
}
