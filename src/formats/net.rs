//! Hugin's NET language: discrete and continuous chance nodes.

use super::declarations::{Declared, Family, Variable, join};
use super::scanner::{Dialect, Name, Scanner};
use crate::error::Result;

const DIALECT: Dialect = Dialect {
    line_comment: "%",
    punctuation: b",;(){}|=*+-",
    has_escapes: true,
};

/// aGrUM writes states without quotation marks, even `-1` or `5-12`.
const STATES_DIALECT: Dialect = Dialect {
    punctuation: b",;(){}",
    ..DIALECT
};

#[derive(Default)]
struct Data<'t> {
    probabilities: Vec<f64>,
    normals: Vec<Normal<'t>>,
}

struct Normal<'t> {
    /// The mean is their sum. A term without a name is the intercept.
    terms: Vec<(f64, Option<Name<'t>>)>,
    variance: f64,
}

pub fn read_net(text: &str) -> Result<Vec<Declared>> {
    let scanner = &mut Scanner::new(text, &DIALECT);
    let (mut variables, mut families) = (Vec::new(), Vec::new());
    // A class with no instances in it is a plain network in braces.
    let is_class = scanner.take_word("class");
    if is_class {
        scanner.names("'{'", b'{')?;
    }
    while if is_class {
        !scanner.take(b'}')
    } else {
        scanner.peek().is_some()
    } {
        const WANTED: &str = "'net', 'node' or 'potential'";
        let is_continuous = !scanner.take_word("discrete") && scanner.take_word("continuous");
        let keyword = scanner.name(WANTED)?;
        match &*keyword.text {
            _ if is_class && scanner.take(b'=') => scanner.skip_statement()?,
            "net" => read_attributes(scanner, |scanner, _| scanner.skip_statement())?,
            "node" => variables.push(read_node(scanner, is_continuous)?),
            "potential" => {
                families.push(Family::read_head(scanner, false)?.with(read_potential(scanner)?))
            }
            kind @ ("decision" | "utility" | "function" | "instance" | "temporal") => {
                return Err(scanner.error(keyword.at, format!("{kind} nodes are not supported")));
            }
            _ => {
                return Err(scanner.error(
                    keyword.at,
                    format!("expected {WANTED}, but found {keyword}"),
                ));
            }
        }
    }
    if scanner.peek().is_some() {
        return Err(scanner.unexpected("the end of the file (several classes are not supported)"));
    }
    join(
        scanner,
        &variables,
        &families,
        |family, child, parents| match (&child.states, &family.body) {
            (
                Some(_),
                Data {
                    probabilities,
                    normals,
                },
            ) if normals.is_empty() => Ok(probabilities.clone()),
            (
                None,
                Data {
                    probabilities,
                    normals,
                },
            ) if probabilities.is_empty() => regressions(scanner, normals, parents),
            _ => Err(scanner.error(
                family.child.at,
                "a discrete node takes numbers, and a continuous node normal(mean, variance)",
            )),
        },
    )
}

/// Reads `{ name = ...; ... }`, where `read_value` moves past each semicolon.
fn read_attributes<'t>(
    scanner: &mut Scanner<'t>,
    mut read_value: impl FnMut(&mut Scanner<'t>, &Name) -> Result<()>,
) -> Result<()> {
    scanner.expect(b'{')?;
    while !scanner.take(b'}') {
        let attribute = scanner.name("an attribute or '}'")?;
        scanner.expect(b'=')?;
        read_value(scanner, &attribute)?;
    }
    Ok(())
}

fn read_node<'t>(scanner: &mut Scanner<'t>, is_continuous: bool) -> Result<Variable<'t>> {
    let (name, mut states) = (scanner.name("a node's name")?, Vec::new());
    read_attributes(scanner, |scanner, attribute| {
        if attribute.text != "states" {
            return scanner.skip_statement();
        }
        scanner.expect(b'(')?;
        states = scanner.names_in(
            &STATES_DIALECT,
            "a state's name in quotation marks, or ')'",
            b')',
        )?;
        scanner.expect(b';')
    })?;
    if states.is_empty() && !is_continuous {
        return Err(scanner.error(name.at, format!("node {name} has no states")));
    }
    Ok(Variable {
        name,
        states: (!is_continuous).then_some(states),
    })
}

fn read_potential<'t>(scanner: &mut Scanner<'t>) -> Result<Data<'t>> {
    let mut data = Data::default();
    read_attributes(scanner, |scanner, attribute| match &*attribute.text {
        "data" => read_data(scanner, &mut data),
        "model_data" => Err(scanner.error(
            attribute.at,
            "tables given by expressions (model_data) are not supported",
        )),
        _ => scanner.skip_statement(),
    })?;
    Ok(data)
}

/// The brackets only group what comes in order anyway.
fn read_data<'t>(scanner: &mut Scanner<'t>, data: &mut Data<'t>) -> Result<()> {
    let mut depth = 0usize;
    while depth > 0 || !scanner.take(b';') {
        if scanner.take(b'(') {
            depth += 1;
        } else if depth > 0 && scanner.take(b')') {
            depth -= 1;
        } else if scanner.take_word("normal") {
            data.normals.push(read_normal(scanner)?);
        } else if scanner.has_number() {
            data.probabilities.push(scanner.number()?);
        } else {
            return Err(scanner.unexpected(if depth > 0 { "a number or ')'" } else { "';'" }));
        }
    }
    Ok(())
}

fn read_normal<'t>(scanner: &mut Scanner<'t>) -> Result<Normal<'t>> {
    scanner.expect(b'(')?;
    let mut terms = Vec::new();
    while terms.is_empty() || !scanner.take(b',') {
        let sign = if scanner.take(b'-') { -1.0 } else { 1.0 };
        if sign > 0.0 && !scanner.take(b'+') && !terms.is_empty() {
            return Err(scanner.unexpected("'+', '-' or ','"));
        }
        let (factor, has_name) = match scanner.has_number() {
            true => (scanner.number()?, scanner.take(b'*')),
            false => (1.0, true),
        };
        let name = has_name.then(|| scanner.name("a number or a parent's name"));
        terms.push((sign * factor, name.transpose()?));
    }
    let variance = scanner.number()?;
    scanner.expect(b')')?;
    Ok(Normal { terms, variance })
}

fn regressions(scanner: &Scanner, normals: &[Normal], parents: &[&Variable]) -> Result<Vec<f64>> {
    let inputs: Vec<&Name> = parents
        .iter()
        .filter(|parent| parent.states.is_none())
        .map(|parent| &parent.name)
        .collect();
    let mut table = vec![0.0; normals.len() * (inputs.len() + 2)];
    for (row, normal) in table.chunks_exact_mut(inputs.len() + 2).zip(normals) {
        row[inputs.len() + 1] = normal.variance;
        for (factor, name) in &normal.terms {
            let place = name.as_ref().map(|name| {
                let place = inputs.iter().position(|input| input.text == name.text);
                place.ok_or_else(|| {
                    scanner.error(
                        name.at,
                        format!("{name} is not a continuous parent of this node"),
                    )
                })
            });
            row[place.transpose()?.map_or(0, |place| place + 1)] += factor;
        }
    }
    Ok(table)
}
