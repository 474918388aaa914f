//! The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it.

use foldhash::HashMap;

use super::declarations::{Declared, Family, Variable, join};
use super::scanner::{Dialect, Name, Scanner};
use crate::error::Result;

const DIALECT: Dialect = Dialect {
    line_comment: "//",
    punctuation: b",;(){}[]|",
    has_escapes: false,
};

/// In all tables together. A `default` row lets a few bytes ask for any number of cells.
const MOST_CELLS: usize = 1 << 26;

enum Covers<'t> {
    Table,
    Default,
    Row(Vec<Name<'t>>),
}

struct Entry<'t> {
    covers: Covers<'t>,
    numbers: Vec<f64>,
    at: usize,
}

pub fn read_bif(text: &str) -> Result<Vec<Declared>> {
    let scanner = &mut Scanner::new(text, &DIALECT);
    let (mut variables, mut families) = (Vec::new(), Vec::new());
    while scanner.peek().is_some() {
        const WANTED: &str = "'network', 'variable' or 'probability'";
        let keyword = scanner.name(WANTED)?;
        match &*keyword.text {
            "network" => {
                scanner.names("'{'", b'{')?;
                while !scanner.take(b'}') {
                    let keyword = scanner.name("'property' or '}'")?;
                    skip_property(scanner, &keyword)?;
                }
            }
            "variable" => variables.push(read_variable(scanner)?),
            "probability" => {
                let head = Family::read_head(scanner, true)?;
                let entries = read_entries(scanner, head.parents.len())?;
                families.push(head.with(entries));
            }
            _ => {
                return Err(scanner.error(
                    keyword.at,
                    format!("expected {WANTED}, but found {keyword}"),
                ));
            }
        }
    }
    let mut room = MOST_CELLS;
    join(scanner, &variables, &families, |family, child, parents| {
        let cells = parents
            .iter()
            .map(|parent| states(parent).len())
            .fold(states(child).len(), usize::saturating_mul);
        room = room.checked_sub(cells).ok_or_else(|| {
            let message = format!(
                "with node {}, the tables pass the limit of {MOST_CELLS} cells",
                child.name
            );
            scanner.error(family.child.at, message)
        })?;
        fill_table(scanner, family, parents, states(child).len(), cells)
    })
}

fn states<'a, 't>(variable: &'a Variable<'t>) -> &'a [Name<'t>] {
    variable.states.as_deref().unwrap_or_default()
}

fn skip_property(scanner: &mut Scanner, keyword: &Name) -> Result<()> {
    if keyword.text != "property" {
        return Err(scanner.error(keyword.at, format!("{keyword} is not supported here")));
    }
    scanner.skip_free_text()
}

fn read_variable<'t>(scanner: &mut Scanner<'t>) -> Result<Variable<'t>> {
    let (name, mut states) = (scanner.name("a node's name")?, None);
    scanner.expect(b'{')?;
    while !scanner.take(b'}') {
        let keyword = scanner.name("'type', 'property' or '}'")?;
        if keyword.text != "type" || states.is_some() {
            skip_property(scanner, &keyword)?;
            continue;
        }
        let kind = scanner.name("'discrete'")?;
        if kind.text != "discrete" {
            return Err(scanner.error(
                kind.at,
                format!("variables of type {kind} are not supported"),
            ));
        }
        scanner.expect(b'[')?;
        let (at, count) = (scanner.position(), scanner.number()?);
        scanner.expect(b']')?;
        scanner.expect(b'{')?;
        let names = scanner.counted_names("a state's name or '}'", b'}', count as usize)?;
        if names.is_empty() || names.len() as f64 != count {
            return Err(scanner.error(
                at,
                format!(
                    "node {name} declares {count} states, but lists {}",
                    names.len()
                ),
            ));
        }
        scanner.take(b';');
        states = Some(names);
    }
    if states.is_none() {
        return Err(scanner.error(name.at, format!("node {name} has no type")));
    }
    Ok(Variable { name, states })
}

fn read_entries<'t>(scanner: &mut Scanner<'t>, parents: usize) -> Result<Vec<Entry<'t>>> {
    let mut entries = Vec::new();
    scanner.expect(b'{')?;
    while !scanner.take(b'}') {
        let at = scanner.position();
        let covers = if scanner.take(b'(') {
            Covers::Row(scanner.counted_names("a state's name or ')'", b')', parents)?)
        } else {
            let keyword = scanner.name("a row, 'table', 'default' or '}'")?;
            match &*keyword.text {
                "table" => Covers::Table,
                "default" => Covers::Default,
                "property" if scanner.take_word("function") => {
                    scanner.take(b'=');
                    let function = scanner.name("a function's name")?;
                    let message = format!(
                        "noisy-{} tables are not supported; save the network with full tables",
                        function.text.escape_debug()
                    );
                    return Err(scanner.error(at, message));
                }
                _ => {
                    skip_property(scanner, &keyword)?;
                    continue;
                }
            }
        };
        let mut numbers = Vec::new();
        while !scanner.take(b';') {
            numbers.push(scanner.number()?);
            scanner.take(b',');
        }
        entries.push(Entry {
            covers,
            numbers,
            at,
        });
    }
    Ok(entries)
}

fn fill_table(
    scanner: &Scanner,
    family: &Family<Vec<Entry>>,
    parents: &[&Variable],
    width: usize,
    cells: usize,
) -> Result<Vec<f64>> {
    let (child, count) = (&family.child, cells / width);
    let positions = |parent: &&Variable| -> HashMap<String, usize> {
        states(parent)
            .iter()
            .map(|state| state.text.to_string())
            .zip(0..)
            .collect()
    };
    let positions: Vec<_> = parents.iter().map(positions).collect();
    let (mut table, mut is_given, mut default) = (vec![0.0; cells], vec![false; count], None);
    for Entry {
        covers,
        numbers,
        at,
    } in &family.body
    {
        let refuse = |message: String| Err(scanner.error(*at, message));
        let expected = if let Covers::Table = covers {
            cells
        } else {
            width
        };
        if numbers.len() != expected {
            return refuse(format!(
                "node {child} needs {expected} numbers here, not {}",
                numbers.len()
            ));
        }
        let rows = match covers {
            Covers::Default if default.replace(numbers).is_some() => {
                return refuse(format!("node {child} has two default rows"));
            }
            Covers::Default => continue,
            Covers::Table => 0..count,
            Covers::Row(names) if names.len() != parents.len() => {
                return refuse(format!(
                    "node {child} has {} parents, but this row names {} states",
                    parents.len(),
                    names.len()
                ));
            }
            Covers::Row(names) => {
                let mut row = 0;
                for ((name, parent), positions) in names.iter().zip(parents).zip(&positions) {
                    let Some(state) = positions.get(&*name.text) else {
                        return Err(scanner
                            .error(name.at, format!("node {} has no state {name}", parent.name)));
                    };
                    row = row * states(parent).len() + state;
                }
                row..row + 1
            }
        };
        for (offset, row) in rows.clone().enumerate() {
            if std::mem::replace(&mut is_given[row], true) {
                return refuse(format!(
                    "row {} is given twice for node {child}",
                    row_name(parents, row)
                ));
            }
            // In a `table`, the node's own state varies slowest.
            for (state, cell) in table[row * width..][..width].iter_mut().enumerate() {
                *cell = numbers[state * rows.len() + offset];
            }
        }
    }
    for row in (0..count).filter(|&row| !is_given[row]) {
        let missing = || {
            scanner.error(
                child.at,
                format!("row {} is missing for node {child}", row_name(parents, row)),
            )
        };
        table[row * width..][..width].copy_from_slice(default.ok_or_else(missing)?);
    }
    Ok(table)
}

fn row_name(parents: &[&Variable], mut row: usize) -> String {
    let mut names = Vec::new();
    for states in parents.iter().rev().map(|parent| states(parent)) {
        names.insert(
            0,
            states[row % states.len()].text.escape_debug().to_string(),
        );
        row /= states.len();
    }
    format!("({})", names.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_lists_the_nodes_own_state_slowest() {
        let text = "variable a { type discrete [3] { x y z }; } probability (a) { table .2 .3 .5; }
                    probability (b a) { table .1 .2 .3 .9 .8 .7; }
                    variable b { type discrete[2] {n, y}; }";
        let nodes = read_bif(text).unwrap();
        assert_eq!(nodes[1].table, [0.1, 0.9, 0.2, 0.8, 0.3, 0.7]);
        assert_eq!(nodes[1].place, (2, 34));
    }
}
