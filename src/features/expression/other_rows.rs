//! The forms of SQL, besides aggregates and subqueries, whose value depends on other rows.

use std::ops::ControlFlow;

use sqlparser::ast::{
    DataType, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, visit_expressions,
};

use super::syntax::{name_of, plain_arguments};

pub fn reads_other_rows(expr: &Expr) -> bool {
    match expr {
        Expr::Function(function) => {
            let name = name_of(function);
            // Given no format, polars takes that of the first row.
            let guesses_format = ["date", "datetime", "time", "timestamp"].contains(&&*name)
                && matches!(plain_arguments(function).as_deref(), Some([text]) if has_column(text));
            let is_star = |one: &_| matches!(one, FunctionArg::Unnamed(FunctionArgExpr::Wildcard));
            let has_star = matches!(&function.args, FunctionArguments::List(list) if list.args.iter().any(is_star));
            function.over.is_some() || name == "unnest" || guesses_format || has_star
        }
        // Where there is no list to search, polars searches the column.
        Expr::AnyOp { right, .. } | Expr::AllOp { right, .. } => {
            has_column(right) && !is_list(right)
        }
        _ => false,
    }
}

fn has_column(expr: &Expr) -> bool {
    let check = |part: &Expr| match part {
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    visit_expressions(expr, check).is_break()
}

fn is_list(expr: &Expr) -> bool {
    match expr {
        Expr::Nested(inner) => is_list(inner),
        Expr::Case { conditions, .. } => conditions.iter().any(|one| is_list(&one.result)),
        Expr::Cast { data_type, .. } => matches!(data_type, DataType::Array(_)),
        Expr::Function(function) => match &*name_of(function) {
            "array_reverse" | "array_unique" | "generate_series" | "range" | "string_to_array" => {
                true
            }
            "coalesce" | "if" | "ifnull" | "nullif" => {
                plain_arguments(function).is_some_and(|all| all.into_iter().any(is_list))
            }
            _ => false,
        },
        other => matches!(other, Expr::Array(_)),
    }
}
