//! CAST and TRY_CAST, and spelling a value as text.

use sqlparser::ast::{DataType, ExactNumberInfo, TimezoneInfo};

use super::dates;
use super::term::{Code, Row, Term, Text, Type, present};
use crate::columns::{Cell, MICROSECONDS_A_DAY};
use crate::features::age::day_of;

const INT_LIMIT: f64 = (1u64 << 31) as f64;
const BIGINT_LIMIT: f64 = (1u64 << 63) as f64;

pub fn cast(term: Term, target: &DataType, is_strict: bool, is_format_1: bool) -> Option<Term> {
    use DataType as To;
    let fail = move |row: &Row, value: Cell| {
        if is_strict {
            let complaint = "cannot be cast to that type of number; TRY_CAST makes it a blank";
            row.fail(value.into_owned(), complaint);
        }
        f64::NAN
    };
    let (sql_type, limit) = match target {
        To::Text | To::Varchar(_) | To::Char(_) | To::String(_) => {
            return Some(Term::text(spelt(term)?));
        }
        To::Bool | To::Boolean => {
            let number = term.into_float()?;
            return Some(Term::truth(move |row| Some(present(number(row))? != 0.0)));
        }
        To::Date => {
            let time = term.into_number(&[Type::Date, Type::Time])?;
            return Some(Term::number(Type::Date, move |row| {
                day_of(time(row)) * MICROSECONDS_A_DAY as f64
            }));
        }
        To::Timestamp(None, TimezoneInfo::None) | To::Datetime(None) => {
            let time = term.into_number(&[Type::Date, Type::Time])?;
            return Some(Term::number(Type::Time, time));
        }
        To::Double(_) | To::DoublePrecision | To::Float8 | To::Float(ExactNumberInfo::None) => {
            (Type::Float, f64::INFINITY)
        }
        To::Int(_) | To::Integer(_) => (Type::Whole, INT_LIMIT),
        // A float would lose the last digits of a long id, which polars keeps.
        To::BigInt(_) if term.sql_type != Type::Text && !is_format_1 => (Type::Whole, BIGINT_LIMIT),
        _ => return None,
    };
    let number = match term.code {
        Code::Text(text) => {
            return Some(Term::number(sql_type, move |row| {
                text(row).map_or(f64::NAN, |text| {
                    let number = match sql_type {
                        Type::Whole => text.parse::<i32>().ok().map(f64::from),
                        _ => text.parse().ok(),
                    };
                    number.unwrap_or_else(|| fail(row, Cell::Text(text)))
                })
            }));
        }
        Code::Number(date) if term.sql_type == Type::Date => {
            Box::new(move |row: &Row| day_of(date(row)))
        }
        Code::Number(_) if term.sql_type == Type::Time => return None,
        Code::Number(_) => term.into_float()?,
    };
    Some(match sql_type {
        Type::Whole => Term::number(sql_type, move |row| {
            let number = number(row);
            match number.trunc() {
                whole if whole < -limit || whole >= limit => fail(row, Cell::Real(number)),
                whole => whole + 0.0,
            }
        }),
        _ => Term::number(sql_type, number),
    })
}

/// As polars spells it, so that a category is the same on either path.
pub fn spelt(term: Term) -> Option<Text> {
    let number = match term.code {
        Code::Text(text) => return Some(text),
        Code::Number(number) => number,
    };
    let spell: fn(f64) -> Option<String> = match term.sql_type {
        Type::Truth => |truth| Some((truth == 1.0).to_string()),
        Type::Whole => |whole| Some(whole.to_string()),
        Type::Float => |float| {
            let finite = serde_json::Number::from_f64(float);
            Some(finite.map_or_else(|| float.to_string(), |finite| finite.to_string()))
        },
        Type::Date => |date| Some(dates::civil(date)?.date().to_string()),
        Type::Time => |time| Some(format!("{:.6}", dates::civil(time)?).replace('T', " ")),
        Type::Null => |_| None,
        Type::Decimal | Type::Text => return None,
    };
    Some(Box::new(move |row| {
        Some(spell(present(number(row))?)?.into())
    }))
}
