//! The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it.

use foldhash::HashMap;

use super::declarations::{Declared, Family, Variable, join};
use super::refusal::Result;
use super::scanner::{Dialect, Name, Scanner};

const DIALECT: Dialect = Dialect {
    line_comment: "//",
    punctuation: b",;(){}[]|",
    has_escapes: false,
};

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
                    property(scanner, &keyword)?;
                }
            }
            "variable" => variables.push(read_variable(scanner)?),
            "probability" => {
                let head = Family::read_head(scanner, true)?;
                scanner.expect(b'{')?;
                // Rows name states that may be declared later. They are read again then, since
                // keeping them would take forty times the memory of their text.
                let start = scanner.position();
                while read_entry(scanner, head.parents.len())?.is_some() {}
                families.push(head.with(start));
            }
            _ => {
                return Err(scanner.error(
                    keyword.at,
                    format!("expected {WANTED}, but found {keyword}"),
                ));
            }
        }
    }
    join(
        scanner,
        &variables,
        &families,
        |family, child, parents, cells| {
            fill_table(
                &mut scanner.rewound(family.body),
                &family.child,
                parents,
                states(child).len(),
                cells,
            )
        },
    )
}

fn states<'a, 't>(variable: &'a Variable<'t>) -> &'a [Name<'t>] {
    variable.states.as_deref().unwrap_or_default()
}

fn property<'t>(scanner: &mut Scanner<'t>, keyword: &Name) -> Result<&'t str> {
    if keyword.text != "property" {
        return Err(scanner.error(keyword.at, format!("{keyword} is not supported here")));
    }
    scanner.free_text()
}

/// Whether a property in a table lacks its semicolon, and so runs on over something that counts.
/// The loss would go unnoticed, since a `default` stands in for a row.
fn hides_entry(property: &str) -> bool {
    let is_probability = |word: &str| word.parse().is_ok_and(|p: f64| (0.0..=1.0).contains(&p));
    let ends_in_row = property.rsplit_once(')').is_some_and(|(_, tail)| {
        let mut words = tail.split(',').flat_map(str::split_whitespace);
        words.next().is_some_and(is_probability)
    });
    let after_keyword = property
        .rsplit_once("property")
        .map_or("", |(_, tail)| tail);
    (ends_in_row || after_keyword.trim_start().starts_with("function"))
        && !property.trim_end().ends_with('"')
}

fn read_variable<'t>(scanner: &mut Scanner<'t>) -> Result<Variable<'t>> {
    let (name, mut states) = (scanner.name("a node's name")?, None);
    scanner.expect(b'{')?;
    while !scanner.take(b'}') {
        let keyword = scanner.name("'type', 'property' or '}'")?;
        if keyword.text != "type" || states.is_some() {
            property(scanner, &keyword)?;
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
    Variable::new(scanner, name, states)
}

/// The next entry of a table, or `None` past its closing brace.
fn read_entry<'t>(scanner: &mut Scanner<'t>, parents: usize) -> Result<Option<Entry<'t>>> {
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
                _ if hides_entry(property(scanner, &keyword)?) => {
                    return Err(scanner.error(at, "this property has no ';' at its end"));
                }
                _ => continue,
            }
        };
        let mut numbers = Vec::new();
        while !scanner.take(b';') {
            numbers.push(scanner.number()?);
            scanner.take(b',');
        }
        return Ok(Some(Entry {
            covers,
            numbers,
            at,
        }));
    }
    Ok(None)
}

fn fill_table(
    scanner: &mut Scanner,
    child: &Name,
    parents: &[&Variable],
    width: usize,
    cells: usize,
) -> Result<Vec<f64>> {
    let count = cells / width;
    let positions = |parent: &&Variable| -> HashMap<String, usize> {
        states(parent)
            .iter()
            .map(|state| state.text.to_string())
            .zip(0..)
            .collect()
    };
    let positions: Vec<_> = parents.iter().map(positions).collect();
    let (mut table, mut is_given, mut default) = (vec![0.0; cells], vec![false; count], None);
    while let Some(Entry {
        covers,
        numbers,
        at,
    }) = read_entry(scanner, parents.len())?
    {
        let refuse = |message: String| Err(scanner.error(at, message));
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
        let rows = match &covers {
            Covers::Default if default.replace(numbers.clone()).is_some() => {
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
        table[row * width..][..width].copy_from_slice(default.as_ref().ok_or_else(missing)?);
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
