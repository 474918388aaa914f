//! Arithmetic, and the functions of numbers. NaN is a blank, so most of it needs no test for one.

use std::f64::consts::PI;

use sqlparser::ast::BinaryOperator;

use super::term::{Number, Term, Type};

fn unary(sql_type: Type, x: Number, f: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Term {
    match sql_type {
        // Adding 0 turns -0 into 0, as no whole number is -0.
        Type::Whole => Term::number(sql_type, move |row| f(x(row)) + 0.0),
        _ => Term::number(sql_type, move |row| f(x(row))),
    }
}

fn binary(
    sql_type: Type,
    [x, y]: [Number; 2],
    f: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Term {
    match sql_type {
        Type::Whole => Term::number(sql_type, move |row| f(x(row), y(row)) + 0.0),
        _ => Term::number(sql_type, move |row| f(x(row), y(row))),
    }
}

/// The operands and their common type. A decimal is only taken where a float makes it one too.
fn operands(left: Term, right: Term) -> Option<(Type, [Number; 2])> {
    let types = [Type::Truth, Type::Whole, Type::Decimal, Type::Float];
    let common = left.sql_type.max(right.sql_type).max(Type::Whole);
    let pair = [left.into_number(&types)?, right.into_number(&types)?];
    (common != Type::Decimal).then_some((common, pair))
}

pub fn signed(sign: f64, term: Term) -> Option<Term> {
    let sql_type = term.sql_type.max(Type::Whole);
    let x = term.into_number(&[Type::Truth, Type::Whole, Type::Decimal, Type::Float])?;
    Some(unary(sql_type, x, move |x| sign * x))
}

pub fn arithmetic(left: Term, op: &BinaryOperator, right: Term, is_format_1: bool) -> Option<Term> {
    let (common, pair) = operands(left, right)?;
    Some(match op {
        BinaryOperator::Plus => binary(common, pair, |x, y| x + y),
        BinaryOperator::Minus => binary(common, pair, |x, y| x - y),
        BinaryOperator::Multiply => binary(common, pair, |x, y| x * y),
        BinaryOperator::Divide => binary(Type::Float, pair, |x, y| x / y),
        BinaryOperator::Modulo if common == Type::Whole || !is_format_1 => {
            binary(common, pair, |x, y| x % y)
        }
        _ => return None,
    })
}

/// How polars divides by a constant, which makes 3 / 10 a little more than 0.3.
pub fn times_reciprocal(left: Term, right: Term) -> Option<Term> {
    let (_, pair) = operands(left, right)?;
    Some(binary(Type::Float, pair, |x, y| x * (1.0 / y)))
}

/// A half goes to the even neighbour.
pub fn round(term: Term, digits: u8) -> Option<Term> {
    let (sql_type, scale) = (term.sql_type, 10f64.powi(digits.into()));
    let rounded = move |x: f64| match (x * scale).round_ties_even() / scale {
        rounded if rounded.is_finite() && sql_type == Type::Float => rounded,
        _ => x,
    };
    let x = term.into_number(&[Type::Whole, Type::Float])?;
    Some(unary(sql_type, x, rounded))
}

pub fn call(name: &str, mut terms: Vec<Term>, is_format_1: bool) -> Option<Term> {
    let Some(last) = terms.pop() else {
        return (name == "pi").then(|| Term::constant(Type::Float, PI));
    };
    match (terms.pop(), terms.is_empty()) {
        (None, _) => of_one(name, last, is_format_1),
        (Some(first), true) => of_two(name, first, last, is_format_1),
        _ => None,
    }
}

fn of_one(name: &str, term: Term, is_format_1: bool) -> Option<Term> {
    let (same, float) = (term.sql_type, Type::Float);
    let (sql_type, f): (Type, fn(f64) -> f64) = match name {
        "abs" => (same, f64::abs),
        "ceil" | "ceiling" => (same, f64::ceil),
        "floor" => (same, f64::floor),
        "round" => (same, f64::round_ties_even),
        "trunc" => (same, f64::trunc),
        "sign" => (same, |x| if x == 0.0 { x } else { x.signum() }),
        "sqrt" => (float, f64::sqrt),
        "cbrt" => (float, f64::cbrt),
        "exp" => (float, f64::exp),
        "ln" => (float, f64::ln),
        "log1p" => (float, f64::ln_1p),
        "log2" if is_format_1 => (float, |x| x.ln() / 2f64.ln()),
        "log10" if is_format_1 => (float, |x| x.ln() / 10f64.ln()),
        "log2" => (float, f64::log2),
        "log10" => (float, f64::log10),
        "sin" => (float, f64::sin),
        "cos" => (float, f64::cos),
        "tan" => (float, f64::tan),
        "asin" => (float, f64::asin),
        "acos" => (float, f64::acos),
        "atan" => (float, f64::atan),
        "degrees" => (float, f64::to_degrees),
        "radians" => (float, f64::to_radians),
        _ => return None,
    };
    let x = term.into_number(&[Type::Whole, Type::Float])?;
    Some(unary(sql_type, x, f))
}

fn of_two(name: &str, first: Term, second: Term, is_format_1: bool) -> Option<Term> {
    let (common, pair) = operands(first, second)?;
    // A blank to the power of 0, or 1 to the power of a blank, is not 1.
    let power = |x: f64, y: f64| match x.is_nan() || y.is_nan() {
        true => f64::NAN,
        false => x.powf(y),
    };
    Some(match name {
        _ if is_format_1 => return None,
        "pow" | "power" => binary(common, pair, power),
        "log" => binary(Type::Float, pair, f64::log),
        "atan2" => binary(Type::Float, pair, f64::atan2),
        _ => return None,
    })
}
