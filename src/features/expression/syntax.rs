//! Parsing an expression, and finding the names in it.

use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, Value,
    VisitMut, VisitorMut,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::{Parser, ParserError, ParserOptions};
use sqlparser::tokenizer::Token;

use super::other_rows::reads_other_rows;
use crate::error::{Error, Result, ensure};

/// Compiling and running recurse, so this bounds their stack.
const MAX_DEPTH: usize = 256;
/// So does dropping a tree that is too deep, with less stack for each link of a chain like `a+b+c`.
const MAX_SYMBOLS: usize = 2_000;
const TOO_DEEP: &str = "it is nested too deeply; make it a column of the table";
pub const OTHER_ROWS: &str = "it must give each row a value from that row alone";

pub struct Syntax {
    /// Each column in it is an `Expr::Identifier`, and nothing else is.
    pub(super) tree: Expr,
    /// The names of columns, each once, in order of appearance.
    pub names: Vec<String>,
}

impl Syntax {
    /// Reads the dialect that polars reads. An error is the cause alone.
    pub fn parse(sql: &str) -> Result<Self> {
        let options = ParserOptions::new().with_trailing_commas(true);
        let parser = Parser::new(&GenericDialect).with_options(options);
        let mut parser = parser.try_with_sql(sql).map_err(cause)?;
        let tokens = (0..).map(|at| &parser.token_at(at).token);
        let tokens = tokens.take_while(|&token| *token != Token::EOF);
        let symbols = tokens.filter(|token| is_symbol(token)).count();
        ensure!(symbols <= MAX_SYMBOLS, "{TOO_DEEP}");
        let mut tree = parser.parse_expr().map_err(cause)?;
        let is_whole = parser.peek_token().token == Token::EOF;
        ensure!(is_whole, "its end is left over; is an operator missing?");
        let mut finder = NameFinder::default();
        if let ControlFlow::Break(cause) = tree.visit(&mut finder) {
            return Err(Error::Invalid(cause));
        }
        let names = finder.names;
        ensure!(!names.is_empty(), "it names no column");
        Ok(Self { tree, names })
    }
}

/// Copying and compiling a deep tree take more stack than a small thread has.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(2 << 20, 4 << 20, work)
}

fn is_symbol(token: &Token) -> bool {
    use Token::{Comma, Number, Period, SingleQuotedString, Whitespace, Word};
    !matches!(
        token,
        Comma | Number(..) | Period | SingleQuotedString(_) | Whitespace(_) | Word(_)
    )
}

fn cause(error: ParserError) -> Error {
    Error::Invalid(match error {
        ParserError::TokenizerError(cause) | ParserError::ParserError(cause) => cause,
        ParserError::RecursionLimitExceeded => TOO_DEEP.into(),
    })
}

#[derive(Default)]
struct NameFinder {
    names: Vec<String>,
    depth: usize,
}

impl VisitorMut for NameFinder {
    type Break = String;

    fn pre_visit_query(&mut self, _: &mut sqlparser::ast::Query) -> ControlFlow<String> {
        ControlFlow::Break("a subquery would make a score depend on other rows".into())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return ControlFlow::Break(TOO_DEEP.into());
        }
        if reads_other_rows(expr) {
            return ControlFlow::Break(OTHER_ROWS.into());
        }
        if let Some(field) = arrow_field(expr) {
            let remedy = format!("a nested field is a column with dots in its name; write {field}");
            return ControlFlow::Break(remedy);
        }
        match expr {
            Expr::CompoundIdentifier(parts) => {
                let parts: Vec<&str> = parts.iter().map(|part| part.value.as_str()).collect();
                *expr = Expr::Identifier(Ident::new(parts.join(".")));
            }
            // The second argument is a keyword, such as NFC.
            Expr::Function(function) if name_of(function) == "normalize" => {
                if let Some(form @ Expr::Identifier(_)) = arguments_mut(function).nth(1) {
                    *form = verbatim(form.to_string());
                }
            }
            _ => {}
        }
        if let Expr::Identifier(name) = expr
            && !self.names.contains(&name.value)
        {
            self.names.push(name.value.clone());
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, _: &mut Expr) -> ControlFlow<String> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }
}

/// `client.os` for `client->>'os'`.
fn arrow_field(expr: &Expr) -> Option<String> {
    let Expr::BinaryOp {
        left,
        op: BinaryOperator::Arrow | BinaryOperator::LongArrow,
        right,
    } = expr
    else {
        return None;
    };
    // An arrow binds more loosely than a comparison, which may thus be on its right.
    let mut key = &**right;
    while let Expr::BinaryOp { left, .. } = key {
        key = left;
    }
    let parent = match &**left {
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) => left.to_string(),
        other => arrow_field(other)?,
    };
    Some(format!("{parent}.{}", text_literal(key)?))
}

/// A node that prints as this SQL.
pub fn verbatim(sql: String) -> Expr {
    Expr::value(Value::Placeholder(sql))
}

pub fn text_literal(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Value(literal) => match &literal.value {
            Value::SingleQuotedString(text) => Some(text),
            _ => None,
        },
        _ => None,
    }
}

pub fn name_of(function: &Function) -> String {
    let name = function.name.0.first().and_then(|part| part.as_ident());
    name.map_or_else(String::new, |name| name.value.to_lowercase())
}

/// The arguments of a call that has no names, filter, window or other clause.
pub fn plain_arguments(function: &Function) -> Option<Vec<&Expr>> {
    let FunctionArguments::List(list) = &function.args else {
        return None;
    };
    let is_plain = function.name.0.len() == 1
        && function.parameters == FunctionArguments::None
        && function.within_group.is_empty()
        && function.filter.is_none()
        && function.null_treatment.is_none()
        && function.over.is_none()
        && list.duplicate_treatment.is_none()
        && list.clauses.is_empty();
    let arguments = list.args.iter().map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    is_plain.then(|| arguments.collect())?
}

pub fn arguments_mut(function: &mut Function) -> impl Iterator<Item = &mut Expr> {
    let arguments = match &mut function.args {
        FunctionArguments::List(list) => list.args.as_mut_slice(),
        _ => &mut [],
    };
    arguments.iter_mut().filter_map(|argument| {
        let (FunctionArg::Unnamed(arg)
        | FunctionArg::Named { arg, .. }
        | FunctionArg::ExprNamed { arg, .. }) = argument;
        match arg {
            FunctionArgExpr::Expr(expr) => Some(expr),
            _ => None,
        }
    })
}
