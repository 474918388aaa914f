//! Joining each node's declaration to its table, which a file may give in any order.

use foldhash::{HashMap, HashSet};

use super::refusal::Result;
use super::scanner::{Name, Scanner};

/// In all tables together. BIF's `default` row lets a few bytes ask for any number of cells.
pub const MOST_CELLS: usize = 1 << 26;

/// A node as a file states it. Whether it makes sense is checked when the network is built.
pub struct Declared {
    pub name: String,
    /// `None` for a continuous node.
    pub states: Option<Vec<String>>,
    pub parents: Vec<String>,
    /// As in [`crate::network::Node`].
    pub table: Vec<f64>,
    /// Then the table has the leak, and a row for each state of each parent in turn.
    pub is_noisy_max: bool,
    /// The line and column of the table.
    pub place: (usize, usize),
}

pub struct Variable<'t> {
    pub name: Name<'t>,
    pub states: Option<Vec<Name<'t>>>,
}

impl<'t> Variable<'t> {
    pub fn new(
        scanner: &mut Scanner,
        name: Name<'t>,
        states: Option<Vec<Name<'t>>>,
    ) -> Result<Self> {
        scanner.declare(1 + states.as_ref().map_or(0, Vec::len))?;
        Ok(Self { name, states })
    }
}

/// The table of one node, in a form that depends on the format.
pub struct Family<'t, T> {
    pub child: Name<'t>,
    pub parents: Vec<Name<'t>>,
    pub is_noisy_max: bool,
    pub body: T,
}

impl<'t> Family<'t, ()> {
    /// Reads `(child | parents)`, in which the bar may be left out if `needs_no_bar`.
    pub fn read_head(scanner: &mut Scanner<'t>, needs_no_bar: bool) -> Result<Self> {
        scanner.expect(b'(')?;
        let child = scanner.name("a node's name")?;
        if !scanner.take(b'|') && !needs_no_bar && scanner.peek() != Some(b')') {
            return Err(scanner.unexpected("'|' or ')'"));
        }
        let parents = scanner.names("a parent's name or ')'", b')')?;
        scanner.declare(1 + parents.len())?;
        Ok(Self {
            child,
            parents,
            is_noisy_max: false,
            body: (),
        })
    }

    pub fn with<T>(self, body: T) -> Family<'t, T> {
        Family {
            child: self.child,
            parents: self.parents,
            is_noisy_max: self.is_noisy_max,
            body,
        }
    }
}

/// `table` is given a family, its child's declaration, those of its parents, and its table's cells.
pub fn join<'t, T>(
    scanner: &Scanner,
    variables: &[Variable<'t>],
    families: &[Family<'t, T>],
    mut table: impl FnMut(&Family<'t, T>, &Variable, &[&Variable], usize) -> Result<Vec<f64>>,
) -> Result<Vec<Declared>> {
    let mut positions = HashMap::default();
    for (position, Variable { name, .. }) in variables.iter().enumerate() {
        if positions.insert(&*name.text, position).is_some() {
            return Err(scanner.error(name.at, format!("node {name} is declared twice")));
        }
    }
    let find = |name: &Name| {
        let position = positions.get(&*name.text).copied();
        position.ok_or_else(|| scanner.error(name.at, format!("node {name} is not declared")))
    };
    let texts = |names: &[Name]| names.iter().map(|name| name.text.to_string()).collect();
    let mut declared: Vec<Option<Declared>> = variables.iter().map(|_| None).collect();
    let mut room = MOST_CELLS;
    for family in families {
        let (child, position) = (&family.child, find(&family.child)?);
        if declared[position].is_some() {
            return Err(scanner.error(child.at, format!("node {child} has a second table")));
        }
        let parents = family
            .parents
            .iter()
            .map(|parent| Ok(&variables[find(parent)?]));
        let parents = parents.collect::<Result<Vec<_>>>()?;
        let cells = cells_of(&variables[position], &parents, family.is_noisy_max);
        room = room.checked_sub(cells).ok_or_else(|| {
            let message =
                format!("with node {child}, the tables pass the limit of {MOST_CELLS} cells");
            scanner.too_large(child.at, message)
        })?;
        declared[position] = Some(Declared {
            name: child.text.to_string(),
            states: variables[position].states.as_deref().map(texts),
            parents: texts(&family.parents),
            is_noisy_max: family.is_noisy_max,
            place: scanner.place(child.at),
            table: table(family, &variables[position], &parents, cells)?,
        });
    }
    // The diagnostic tools that write noisy-max tables leave none for a node without any edge.
    let has_noisy_max = families.iter().any(|family| family.is_noisy_max);
    let parents = families.iter().flat_map(|family| &family.parents);
    let parents: HashSet<&str> = parents.map(|parent| &*parent.text).collect();
    let may_lack = |name: &Name| has_noisy_max && !parents.contains(&*name.text);
    let complete = |(node, Variable { name, states }): (Option<Declared>, &Variable)| match node {
        None if may_lack(name) => Ok(Declared {
            name: name.text.to_string(),
            states: states.as_deref().map(texts),
            parents: Vec::new(),
            table: Vec::new(),
            is_noisy_max: true,
            place: scanner.place(name.at),
        }),
        _ => node.ok_or_else(|| scanner.error(name.at, format!("node {name} has no table"))),
    };
    declared.into_iter().zip(variables).map(complete).collect()
}

fn cells_of(child: &Variable, parents: &[&Variable], is_noisy_max: bool) -> usize {
    let inputs = parents.iter().filter(|parent| parent.states.is_none());
    let width = child.states.as_ref().map_or(inputs.count() + 2, Vec::len);
    let axes = parents.iter().filter_map(|parent| parent.states.as_ref());
    match is_noisy_max {
        true => width.saturating_mul(1 + axes.map(Vec::len).sum::<usize>()),
        false => axes.map(Vec::len).fold(width, usize::saturating_mul),
    }
}
