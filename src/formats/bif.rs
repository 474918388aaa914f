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
    /// Nothing, but it says that the rows are those of a noisy-max.
    NoisyMax,
}

struct Entry<'t> {
    covers: Covers<'t>,
    numbers: Vec<f64>,
    at: usize,
}

/// The position of every state, by the byte at which its node is declared and its own name.
struct Positions<'a>(HashMap<(usize, &'a str), usize>);

impl<'a> Positions<'a> {
    fn new(variables: &'a [Variable]) -> Self {
        let of_node = |node: &'a Variable| {
            let keys = states(node)
                .iter()
                .map(|state| (node.name.at, &*state.text));
            keys.zip(0..)
        };
        Self(variables.iter().flat_map(of_node).collect())
    }

    fn find(&self, scanner: &Scanner, node: &Variable, state: &Name) -> Result<usize> {
        let position = self.0.get(&(node.name.at, &*state.text)).copied();
        position.ok_or_else(|| {
            scanner.error(state.at, format!("node {} has no state {state}", node.name))
        })
    }
}

pub fn read_bif(text: &str) -> Result<Vec<Declared>> {
    const WANTED: &str = "'network', 'variable' or 'probability'";
    let scanner = &mut Scanner::new(text, &DIALECT);
    let (mut variables, mut families, mut stray) = (Vec::new(), Vec::new(), None::<Name>);
    while scanner.peek().is_some() {
        // Any text may stand between blocks. A brace in it is that of a block with a misspelt name.
        if b",;()[]|".iter().any(|&sign| scanner.take(sign)) {
            continue;
        }
        if let (Some(b'{' | b'}'), Some(word)) = (scanner.peek(), &stray) {
            return Err(scanner.error(word.at, format!("expected {WANTED}, but found {word}")));
        }
        let keyword = scanner.name(WANTED)?;
        if matches!(&*keyword.text, "network" | "variable" | "probability") {
            stray = None;
        }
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
                let mut head = Family::read_head(scanner, true)?;
                scanner.expect(b'{')?;
                // Rows name states that may be declared later. They are read again then, since
                // keeping them would take forty times the memory of their text.
                let start = scanner.position();
                while let Some(entry) = read_entry(scanner, head.parents.len())? {
                    head.is_noisy_max |=
                        matches!(entry.covers, Covers::NoisyMax) && !head.parents.is_empty();
                }
                families.push(head.with(start));
            }
            _ => stray = stray.or(Some(keyword)),
        }
    }
    if let (Some(word), true) = (&stray, variables.is_empty()) {
        return Err(scanner.error(word.at, format!("expected {WANTED}, but found {word}")));
    }
    let positions = Positions::new(&variables);
    join(
        scanner,
        &variables,
        &families,
        |family, child, parents, cells| {
            let fill = if family.is_noisy_max {
                fill_noisy_max
            } else {
                fill_table
            };
            fill(
                &mut scanner.rewound(family.body),
                &family.child,
                parents,
                &positions,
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
                    if function.text.eq_ignore_ascii_case("max") {
                        scanner.expect(b';')?;
                        let (covers, numbers) = (Covers::NoisyMax, Vec::new());
                        return Ok(Some(Entry {
                            covers,
                            numbers,
                            at,
                        }));
                    }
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
    positions: &Positions,
    width: usize,
    cells: usize,
) -> Result<Vec<f64>> {
    let count = cells / width;
    let (mut table, mut is_given, mut default) = (vec![0.0; cells], vec![false; count], None);
    while let Some(Entry {
        covers,
        numbers,
        at,
    }) = read_entry(scanner, parents.len())?
    {
        let refuse = |message: String| Err(scanner.error(at, message));
        let expected = match covers {
            Covers::Table => cells,
            Covers::NoisyMax => 0,
            _ => width,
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
            Covers::Default | Covers::NoisyMax => continue,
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
                for (name, parent) in names.iter().zip(parents) {
                    row = row * states(parent).len() + positions.find(scanner, parent, name)?;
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

/// The row in which every parent has its first state is the leak. In each other row one parent has
/// a later state, and the numbers are what that causes alone.
fn fill_noisy_max(
    scanner: &mut Scanner,
    child: &Name,
    parents: &[&Variable],
    positions: &Positions,
    width: usize,
    cells: usize,
) -> Result<Vec<f64>> {
    let (mut table, mut is_given) = (vec![0.0; cells], vec![false; cells / width]);
    let (mut starts, mut start) = (Vec::new(), 1);
    for parent in parents {
        (table[start * width], is_given[start]) = (1.0, true);
        starts.push(start);
        start += states(parent).len();
    }
    let rule = format!(
        "the noisy-max node {child} needs a row of {width} numbers with every parent in its first \
         state, and one for each later state of each parent alone"
    );
    while let Some(Entry {
        covers,
        numbers,
        at,
    }) = read_entry(scanner, parents.len())?
    {
        let names = match covers {
            Covers::NoisyMax => continue,
            Covers::Row(names) if names.len() == parents.len() && numbers.len() == width => names,
            _ => return Err(scanner.error(at, rule)),
        };
        let mut row = 0;
        for ((name, parent), start) in names.iter().zip(parents).zip(&starts) {
            match positions.find(scanner, parent, name)? {
                0 => {}
                state if row == 0 => row = start + state,
                _ => return Err(scanner.error(at, rule)),
            }
        }
        if std::mem::replace(&mut is_given[row], true) {
            return Err(scanner.error(at, format!("this row is given twice for node {child}")));
        }
        table[row * width..][..width].copy_from_slice(&numbers);
    }
    match is_given.contains(&false) {
        true => Err(scanner.error(child.at, rule)),
        false => Ok(table),
    }
}

fn row_name(parents: &[&Variable], mut row: usize) -> String {
    let mut names = Vec::new();
    for states in parents.iter().rev().map(|parent| states(parent)) {
        names.push(states[row % states.len()].shown());
        row /= states.len();
    }
    names.reverse();
    format!("({})", names.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::Refusal;

    #[test]
    fn a_table_lists_the_nodes_own_state_slowest() {
        let text = "variable a { type discrete [3] { x y z }; } probability (a) { table .2 .3 .5; }
                    probability (b a) { table .1 .2 .3 .9 .8 .7; }
                    variable b { type discrete[2] {n, y}; }";
        let nodes = read_bif(text).unwrap();
        assert_eq!(nodes[1].table, [0.1, 0.9, 0.2, 0.8, 0.3, 0.7]);
        assert_eq!(nodes[1].place, (2, 34));
    }

    /// Node `a` with these states, and `b` with one state, these parents and these rows.
    fn family(states: &[String], parents: &str, rows: &str) -> String {
        let (count, states) = (states.len(), states.join(", "));
        let ones = "1 ".repeat(count);
        format!(
            "variable a {{ type discrete [{count}] {{ {states} }}; }}
             variable b {{ type discrete [1] {{ n }}; }}
             probability (a) {{ table {ones}; }} probability (b | {parents}) {{ {rows} }}"
        )
    }

    /// Many states, and a row for each that holds its position.
    fn many_rows(suffix: &str) -> (Vec<String>, String, Vec<f64>) {
        let states: Vec<_> = (0..40_000).map(|at| format!("s{at}{suffix}")).collect();
        let rows = (states.iter().enumerate()).map(|(at, state)| format!("({state}) {at}; "));
        let rows = rows.collect();
        (states, rows, (0..40_000).map(f64::from).collect())
    }

    #[test]
    fn a_long_state_is_not_copied_for_each_mention_of_its_node() {
        let (states, parents) = (["x".repeat(50_000)], "a ".repeat(50_000));
        let nodes = read_bif(&family(&states, &parents, "default 1;")).unwrap();
        assert_eq!(nodes[1].table, [1.0]);
        let Err(Refusal::Malformed(message)) = read_bif(&family(&states, &parents, "")) else {
            panic!("a row is missing");
        };
        let row = vec!["x".repeat(60); 50_000].join(", ");
        assert!(message.ends_with(&format!("row ({row}) is missing for node 'b'")));
    }

    #[test]
    fn a_noisy_max_takes_time_in_proportion_to_its_rows() {
        let (states, rows, mut table) = many_rows("");
        let text = family(&states, "a", &format!("property function = max; {rows}"));
        table.insert(1, 1.0);
        assert_eq!(read_bif(&text).unwrap()[1].table, table);
    }

    #[test]
    fn states_like_open_comments_take_time_in_proportion() {
        let (states, rows, table) = many_rows("/*");
        assert_eq!(
            read_bif(&family(&states, "a", &rows)).unwrap()[1].table,
            table
        );
    }

    #[test]
    fn states_like_long_comments_are_refused_past_a_limit() {
        let (states, rows, _) = many_rows("//");
        let outcome = read_bif(&family(&states, "a", &rows));
        assert!(matches!(outcome, Err(Refusal::TooLarge(_))));
        let nodes = read_bif(&family(&states[..1], "a", "(s0//) 0.5;")).unwrap();
        assert_eq!(nodes[1].table, [0.5]);
    }
}
