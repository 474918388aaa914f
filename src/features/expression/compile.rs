//! From a syntax tree to a term. Throughout, `None` means that polars must take over.

use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator as Op, CastKind, CeilFloorKind, DateTimeField, Expr, InTarget, TrimWhereField,
    UnaryOperator, Value, visit_expressions,
};

use super::choices::{self, Comparison};
use super::outline::Outline;
use super::syntax::{name_of, plain_arguments, text_literal};
use super::term::{Term, Text, Type};
use super::{casts, dates, numbers, patterns, text};
use crate::features::age::age_of;
use crate::features::{InputType, Variable};

/// polars makes the nearest float of a decimal that has no more digits than this.
const EXACT_DIGITS: usize = 15;

pub struct Compiler<'a> {
    pub names: &'a [String],
    pub variables: &'a [Variable],
    /// Whether each result must be the one that polars gives, to the bit.
    pub has_format_1_arithmetic: bool,
    pub literals: Vec<String>,
    /// Of the terms that are not yet operands of another.
    pub outlines: Vec<Outline>,
}

impl Compiler<'_> {
    pub fn term(&mut self, expr: &Expr) -> Option<Term> {
        let first = self.outlines.len();
        let term = match expr {
            Expr::Nested(inner) => return self.term(inner),
            Expr::BinaryOp { left, op, right } => self.binary(left, op, right)?,
            other => self.other(other)?,
        };
        let operands = self.outlines.split_off(first);
        self.outlines.push(Outline::of(expr, &term, operands));
        Some(term)
    }

    fn terms<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Vec<Term>> {
        exprs.into_iter().map(|expr| self.term(expr)).collect()
    }

    fn text(&mut self, expr: &Expr) -> Option<Text> {
        self.term(expr)?.into_text()
    }

    /// Apart from `term`, so that a long chain of operators does not repeat this large frame.
    #[inline(never)]
    fn other(&mut self, expr: &Expr) -> Option<Term> {
        const WHOLE: CeilFloorKind = CeilFloorKind::DateTimeField(DateTimeField::NoDateTime);
        match expr {
            Expr::Identifier(name) => self.variable(&name.value),
            Expr::Value(literal) => self.literal(&literal.value),
            Expr::TypedString(literal) => {
                let text = literal.value.clone().into_string()?;
                dates::literal(&text, &literal.data_type)
            }
            Expr::UnaryOp { op, expr } => match op {
                UnaryOperator::Not => choices::not_if(true, self.term(expr)?),
                UnaryOperator::Minus => numbers::signed(-1.0, self.term(expr)?),
                UnaryOperator::Plus => numbers::signed(1.0, self.term(expr)?),
                _ => None,
            },
            Expr::IsNull(one) => self.is(one, Value::Null, Comparison::Same),
            Expr::IsNotNull(one) => self.is(one, Value::Null, Comparison::Distinct),
            Expr::IsTrue(one) => self.is(one, Value::Boolean(true), Comparison::Same),
            Expr::IsNotTrue(one) => self.is(one, Value::Boolean(true), Comparison::Distinct),
            Expr::IsFalse(one) => self.is(one, Value::Boolean(false), Comparison::Same),
            Expr::IsNotFalse(one) => self.is(one, Value::Boolean(false), Comparison::Distinct),
            Expr::IsDistinctFrom(left, right) => self.compare(left, Comparison::Distinct, right),
            Expr::IsNotDistinctFrom(left, right) => self.compare(left, Comparison::Same, right),
            Expr::In {
                expr,
                target: InTarget::List(list),
                negated,
                global: false,
            } => {
                let terms = self.terms([&**expr].into_iter().chain(list))?;
                choices::not_if(*negated, choices::is_in(terms)?)
            }
            Expr::Between {
                expr,
                negated,
                low,
                high,
            } => {
                let terms = self.terms([&**expr, low, high])?;
                choices::not_if(*negated, choices::between(terms)?)
            }
            Expr::Like {
                negated,
                any: false,
                expr: subject,
                pattern,
                escape_char: None,
            }
            | Expr::ILike {
                negated,
                any: false,
                expr: subject,
                pattern,
                escape_char: None,
            } => {
                let ignores_case = matches!(expr, Expr::ILike { .. });
                let is_like = patterns::like(self.text(subject)?, pattern, ignores_case)?;
                choices::not_if(*negated, is_like)
            }
            Expr::RLike {
                negated,
                expr,
                pattern,
                ..
            } => choices::not_if(*negated, self.call("regexp_like", &[expr, pattern])?),
            Expr::Case {
                operand,
                conditions,
                else_result,
                ..
            } => {
                let tests = conditions.iter().map(|when| &when.condition);
                let tests = self.terms(operand.as_deref().into_iter().chain(tests))?;
                let results = conditions.iter().map(|when| &when.result);
                let results = self.terms(results.chain(else_result.as_deref()))?;
                choices::case(operand.is_some(), tests, results)
            }
            Expr::Cast {
                kind,
                expr,
                data_type,
                format: None,
            } => {
                if let Some(date) = text_literal(expr).and_then(|at| dates::literal(at, data_type))
                {
                    return Some(date);
                }
                let is_strict = matches!(kind, CastKind::Cast | CastKind::DoubleColon);
                let is_format_1 = self.has_format_1_arithmetic;
                casts::cast(self.term(expr)?, data_type, is_strict, is_format_1)
            }
            Expr::Extract { field, expr, .. } => dates::part(&field.to_string(), self.term(expr)?),
            Expr::Ceil { expr, field } if *field == WHOLE => self.call("ceil", &[expr]),
            Expr::Floor { expr, field } if *field == WHOLE => self.call("floor", &[expr]),
            Expr::Position { expr, r#in } => self.call("strpos", &[r#in, expr]),
            Expr::Substring {
                expr,
                substring_from: Some(start),
                substring_for: length,
                ..
            } => {
                let arguments = [&**expr, start].into_iter().chain(length.as_deref());
                self.call("substr", &arguments.collect::<Vec<_>>())
            }
            Expr::Trim {
                trim_where,
                trim_what,
                expr,
                trim_characters: None,
            } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    Some(TrimWhereField::Both) | None => "trim",
                };
                let arguments = [&**expr].into_iter().chain(trim_what.as_deref());
                self.call(name, &arguments.collect::<Vec<_>>())
            }
            Expr::Function(function) => self.call(&name_of(function), &plain_arguments(function)?),
            _ => None,
        }
    }

    fn variable(&self, name: &str) -> Option<Term> {
        let position = self.names.iter().position(|one| one == name)?;
        let Variable {
            input,
            input_type,
            is_age,
        } = *self.variables.get(position)?;
        let number = |sql_type| Term::number(sql_type, move |row| row.account.number(input));
        Some(match input_type {
            _ if is_age => Term::number(Type::Float, move |row| age_of(row.account, input)),
            InputType::Number => number(Type::Float),
            InputType::Date => number(Type::Date),
            InputType::Time => number(Type::Time),
            InputType::Truth => Term::truth(move |row| row.account.text(input)?.parse().ok()),
            InputType::Text => Term::text(move |row| Some(row.account.text(input)?.into())),
        })
    }

    fn literal(&mut self, literal: &Value) -> Option<Term> {
        Some(match literal {
            Value::Null => Term::constant(Type::Null, f64::NAN),
            Value::Boolean(truth) => Term::constant(Type::Truth, f64::from(*truth)),
            Value::SingleQuotedString(text) => {
                let position = self.literals.len();
                self.literals.push(text.clone());
                Term::text(move |row| Some(row.literals[position].as_str().into()))
            }
            Value::Number(digits, false) => {
                let sql_type = match digits {
                    _ if digits.contains(['e', 'E']) => Type::Float,
                    _ if self.has_format_1_arithmetic && digits.len() > EXACT_DIGITS => {
                        return None;
                    }
                    _ if !digits.contains('.') => Type::Whole,
                    _ if self.has_format_1_arithmetic => Type::Decimal,
                    _ => Type::Float,
                };
                Term::constant(sql_type, digits.parse().ok()?)
            }
            _ => return None,
        })
    }

    fn is(&mut self, left: &Expr, right: Value, comparison: Comparison) -> Option<Term> {
        comparison.of(vec![self.term(left)?, self.literal(&right)?])
    }

    fn compare(&mut self, left: &Expr, comparison: Comparison, right: &Expr) -> Option<Term> {
        comparison.of(vec![self.term(left)?, self.term(right)?])
    }

    fn binary(&mut self, left: &Expr, op: &Op, right: &Expr) -> Option<Term> {
        match op {
            Op::Eq => self.compare(left, Comparison::Equal, right),
            Op::NotEq => self.compare(left, Comparison::Unequal, right),
            Op::Lt => self.compare(left, Comparison::Less, right),
            Op::LtEq => self.compare(left, Comparison::AtMost, right),
            Op::Gt => self.compare(left, Comparison::Greater, right),
            Op::GtEq => self.compare(left, Comparison::AtLeast, right),
            Op::Spaceship => self.compare(left, Comparison::Same, right),
            Op::And | Op::Or | Op::Xor => choices::logic(self.term(left)?, op, self.term(right)?),
            Op::StringConcat => text::append(self.term(left)?, self.term(right)?),
            Op::PGStartsWith => self.call("starts_with", &[left, right]),
            Op::PGRegexMatch | Op::PGRegexIMatch | Op::PGRegexNotMatch | Op::PGRegexNotIMatch => {
                let ignores_case = matches!(op, Op::PGRegexIMatch | Op::PGRegexNotIMatch);
                let is_negated = matches!(op, Op::PGRegexNotMatch | Op::PGRegexNotIMatch);
                let flags = if ignores_case { "i" } else { "" };
                let is_found = patterns::search(self.text(left)?, text_literal(right)?, flags)?;
                choices::not_if(is_negated, is_found)
            }
            Op::Divide if self.has_format_1_arithmetic && is_constant(right) => {
                (!is_constant(left)).then_some(())?;
                numbers::times_reciprocal(self.term(left)?, self.term(right)?)
            }
            _ => {
                let is_format_1 = self.has_format_1_arithmetic;
                numbers::arithmetic(self.term(left)?, op, self.term(right)?, is_format_1)
            }
        }
    }

    fn call(&mut self, name: &str, arguments: &[&Expr]) -> Option<Term> {
        match (name, arguments) {
            ("mod", [left, right]) => return self.binary(left, &Op::Modulo, right),
            ("date_part", [part, time]) => {
                return dates::part(text_literal(part)?, self.term(time)?);
            }
            ("date", [date]) => {
                return dates::literal(text_literal(date)?, &sqlparser::ast::DataType::Date);
            }
            ("round", [number, digits]) => {
                return numbers::round(self.term(number)?, digits.to_string().parse().ok()?);
            }
            ("regexp_like" | "regexp_replace", [subject, rest @ ..]) => {
                let literals: Option<Vec<&str>> =
                    rest.iter().map(|one| text_literal(one)).collect();
                return patterns::call(name, self.text(subject)?, &literals?);
            }
            _ => {}
        }
        let mut terms = self.terms(arguments.iter().copied())?;
        match (name, terms.len()) {
            ("if", 3) => choices::case(false, vec![terms.remove(0)], terms),
            ("coalesce", 1..) | ("ifnull", 2) => choices::coalesce(terms),
            ("nullif", 2) => choices::null_if(terms),
            ("least" | "greatest", 1..) => choices::extreme(terms, name == "greatest"),
            ("concat", 1..) => text::join(Box::new(|_| Some("".into())), terms),
            ("concat_ws", 2..) => text::join(terms.remove(0).into_text()?, terms),
            _ => match terms.first().map(|first| first.sql_type) {
                Some(Type::Text) => text::call(name, terms),
                Some(Type::Date | Type::Time) => dates::call(name, terms),
                _ => numbers::call(name, terms, self.has_format_1_arithmetic),
            },
        }
    }
}

fn is_constant(expr: &Expr) -> bool {
    let find_name = |one: &Expr| match one {
        Expr::Identifier(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    visit_expressions(expr, find_name).is_continue()
}
