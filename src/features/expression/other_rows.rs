//! The forms of SQL, besides aggregates and subqueries, whose value depends on other rows.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, FunctionArg, FunctionArgExpr, FunctionArguments, visit_expressions};

use super::syntax::{name_of, plain_arguments};

pub fn reads_other_rows(expr: &Expr) -> bool {
    match expr {
        Expr::Function(function) => {
            let name = name_of(function);
            // Given no format, polars takes that of the first row.
            let guesses_format = ["date", "datetime", "time", "timestamp"].contains(&&*name)
                && matches!(plain_arguments(function).as_deref(), Some([text]) if has(text, is_column));
            let is_star = |one: &_| matches!(one, FunctionArg::Unnamed(FunctionArgExpr::Wildcard));
            let has_star = matches!(&function.args, FunctionArguments::List(list) if list.args.iter().any(is_star));
            function.over.is_some() || name == "unnest" || guesses_format || has_star
        }
        // Where there is no list to search, polars searches the column.
        Expr::AnyOp { right, .. } | Expr::AllOp { right, .. } => {
            has(right, is_column) && !has(right, makes_list)
        }
        _ => false,
    }
}

fn has(expr: &Expr, test: fn(&Expr) -> bool) -> bool {
    let check = |part: &Expr| match test(part) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    visit_expressions(expr, check).is_break()
}

fn is_column(expr: &Expr) -> bool {
    matches!(expr, Expr::Identifier(_) | Expr::CompoundIdentifier(_))
}

fn makes_list(expr: &Expr) -> bool {
    match expr {
        Expr::Function(function) => {
            ["string_to_array", "generate_series", "range"].contains(&&*name_of(function))
        }
        Expr::Cast { data_type, .. } => matches!(data_type, sqlparser::ast::DataType::Array(_)),
        other => matches!(other, Expr::Array(_)),
    }
}
