//! Rewriting an expression for polars, so that it keeps the rules of native ones.

use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator as Op, CastKind, Expr, Function, UnaryOperator, Value, VisitMut, VisitorMut,
    visit_expressions_mut,
};

use super::syntax::{Syntax, arguments_mut, name_of, verbatim, with_stack};
use crate::features::Variable;

pub struct PolarsSql {
    pub sql: String,
    /// For each function that can lengthen text, from the inside out: terms of SQL that add up to
    /// the bytes that it makes.
    pub sizes: Vec<Vec<String>>,
}

impl PolarsSql {
    /// `is_float` says whether polars takes a piece of SQL for a float, which can be NaN.
    pub fn new(
        syntax: &Syntax,
        variables: &[Variable],
        has_format_1_arithmetic: bool,
        is_float: &mut dyn FnMut(&str) -> bool,
    ) -> Self {
        let mut rewrite = |mut tree: Expr| {
            let mut rewriter = Rewriter {
                has_format_1_arithmetic,
                is_float: &mut *is_float,
                // The result as a whole has its NaN made blank afterwards.
                enclosing: vec![Role::Arithmetic],
                sizes: Vec::new(),
            };
            let _ = tree.visit(&mut rewriter);
            (tree.to_string(), rewriter.sizes)
        };
        let mut tree = with_stack(|| syntax.with_days(variables));
        let (sql, mut sizes) = rewrite(with_stack(|| tree.clone()));
        if !sizes.is_empty() {
            // A size is also found for the rows that a CASE keeps from a failing CAST.
            let _ = visit_expressions_mut(&mut tree, |expr| {
                if let Expr::Cast { kind, .. } = expr {
                    *kind = CastKind::TryCast;
                }
                ControlFlow::<()>::Continue(())
            });
            sizes = rewrite(tree).1;
        }
        Self { sql, sizes }
    }
}

struct Rewriter<'a> {
    has_format_1_arithmetic: bool,
    is_float: &'a mut dyn FnMut(&str) -> bool,
    enclosing: Vec<Role>,
    sizes: Vec<Vec<String>>,
}

/// A chain of nodes with one of the first two roles is dealt with once, at its top.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It gives NaN for NaN.
    Arithmetic,
    Concatenation,
    Other,
}

const ARITHMETIC: [&str; 13] = [
    "abs", "cbrt", "cos", "exp", "ln", "log10", "log1p", "log2", "mod", "round", "sign", "sin",
    "sqrt",
];

fn role(expr: &Expr) -> Role {
    match expr {
        Expr::BinaryOp { op, .. } => match op {
            Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo => Role::Arithmetic,
            Op::StringConcat => Role::Concatenation,
            _ => Role::Other,
        },
        Expr::Function(function) if ARITHMETIC.contains(&name_of(function).as_str()) => {
            Role::Arithmetic
        }
        _ => Role::Other,
    }
}

impl VisitorMut for Rewriter<'_> {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        self.enclosing.push(match expr {
            Expr::Nested(_) if self.enclosing.last() == Some(&Role::Arithmetic) => Role::Arithmetic,
            _ => role(expr),
        });
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        self.enclosing.pop();
        let (own, parent) = (role(expr), self.enclosing.last().copied());
        if own == Role::Concatenation && parent != Some(own) {
            self.sizes.push(part_sizes(expr));
        }
        let can_make_nan = match expr {
            // Quotes are doubled here, since sqlparser takes two in a row for one that is escaped.
            Expr::Identifier(name) => {
                *expr = verbatim(format!("\"{}\"", name.value.replace('"', "\"\"")));
                false
            }
            Expr::Value(literal) => {
                match &mut literal.value {
                    Value::SingleQuotedString(text) => {
                        *expr = verbatim(format!("'{}'", text.replace('\'', "''")));
                    }
                    Value::Number(digits, _) if !self.has_format_1_arithmetic => {
                        let is_decimal = digits.contains('.') && !digits.contains(['e', 'E']);
                        digits.push_str(if is_decimal { "e0" } else { "" });
                    }
                    _ => {}
                }
                false
            }
            // Without the space, two minus signs would print as the start of a comment.
            Expr::UnaryOp {
                op: UnaryOperator::Minus | UnaryOperator::Plus,
                expr: operand,
            } => {
                **operand = verbatim(format!(" {operand}"));
                false
            }
            Expr::Function(function) => {
                self.sizes.extend(size(function));
                let choices = ["coalesce", "greatest", "if", "ifnull", "least", "nullif"];
                !choices.contains(&name_of(function).as_str())
            }
            Expr::Cast { .. } => true,
            _ => own == Role::Arithmetic,
        };
        if can_make_nan && parent != Some(Role::Arithmetic) {
            let sql = expr.to_string();
            if (self.is_float)(&sql) {
                *expr = verbatim(nan_as_null(&sql));
            }
        }
        ControlFlow::Continue(())
    }
}

fn nan_as_null(sql: &str) -> String {
    // NULLIF is quicker, but polars repeats its operand, so each level of it would double the work.
    match sql.contains("'NaN'") {
        false => format!("NULLIF({sql}, 'NaN'::DOUBLE)"),
        true => format!("TRY_CAST(REPLACE(({sql})::TEXT, 'NaN', '') AS DOUBLE)"),
    }
}

fn bytes(text: &str) -> String {
    format!("OCTET_LENGTH(({text})::TEXT)::DOUBLE")
}

fn part_sizes(expr: &Expr) -> Vec<String> {
    match expr {
        Expr::BinaryOp { left, right, .. } if role(expr) == Role::Concatenation => {
            [part_sizes(left), part_sizes(right)].concat()
        }
        part => vec![bytes(&part.to_string())],
    }
}

/// About how many bytes a call makes, in terms that themselves make little.
fn size(function: &mut Function) -> Option<Vec<String>> {
    let name = name_of(function);
    let arguments: Vec<String> = arguments_mut(function).map(|one| one.to_string()).collect();
    Some(match (name.as_str(), arguments.as_slice()) {
        ("lpad" | "rpad", [_, width, ..]) => vec![width.clone()],
        ("repeat", [text, times]) => vec![format!("{} * ({times})::DOUBLE", bytes(text))],
        ("concat" | "format", parts) => parts.iter().map(|part| bytes(part)).collect(),
        ("concat_ws", [separator, parts @ ..]) => {
            let with_separators = parts.iter().flat_map(|part| [part, separator]);
            with_separators.map(|part| bytes(part)).collect()
        }
        ("printf", [format, parts @ ..]) => {
            let fields = format.split("%%").flat_map(|text| text.split('%').skip(1));
            let options = fields.filter_map(|field| field.split(char::is_alphabetic).next());
            let widths = options.flat_map(|one| one.split(|c: char| !c.is_ascii_digit()));
            let widths = widths.filter(|width| !width.is_empty());
            (widths.map(|width| format!("{width}e0")))
                .chain(parts.iter().map(|part| bytes(part)))
                .collect()
        }
        ("range" | "generate_series", [end]) => vec![end.clone()],
        ("range" | "generate_series", [start, end, step]) if step.contains("INTERVAL") => {
            let start = format!("({start})::TIMESTAMP");
            let since = |time: &str| format!("(({time})::TIMESTAMP - {start})::BIGINT");
            vec![format!(
                "{} / {}",
                since(end),
                since(&format!("{start} + {step}"))
            )]
        }
        ("range" | "generate_series", [start, end, step @ ..]) => {
            let step = step.first().map_or("1", String::as_str);
            vec![format!("(({end})::DOUBLE - ({start})::DOUBLE) / ({step})")]
        }
        ("array_to_string", [array, fillers @ ..]) => (fillers.iter())
            .map(|filler| format!("ARRAY_LENGTH({array}) * {}", bytes(filler)))
            .collect(),
        ("replace" | "regexp_replace", [text, old, new, flags @ ..]) => {
            let flags: String = flags.iter().map(|flags| format!(", {flags}")).collect();
            let after = |new: &str| bytes(&format!("{name}({text}, {old}, '{new}'{flags})"));
            let (kept, marked) = (after(""), after("x"));
            let mut terms = vec![format!("({marked} - {kept}) * {}", bytes(new))];
            // Each backslash may stand for as much as the whole match.
            if let ("regexp_replace", groups @ 1..) = (name.as_str(), new.matches('\\').count()) {
                terms.push(format!("{groups} * ({} - {kept})", bytes(text)));
            }
            terms.push(kept);
            terms
        }
        _ => return None,
    })
}
