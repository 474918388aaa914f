//! An expression is parsed, compiled, run on some accounts, and rewritten for polars.

#![no_main]

use bayesift::columns::Value;
use bayesift::features::{Account, Expression, Feature, InputType, PolarsSql, Syntax, Variable};

/// Every input has this number or this text.
struct Uniform(f64, Option<&'static str>);

const ACCOUNTS: [Uniform; 5] = [
    Uniform(f64::NAN, None),
    Uniform(0.0, Some("")),
    Uniform(-2.5, Some("true")),
    Uniform(1.7e15, Some(" Zoë_ß42@example.org")),
    Uniform(f64::NEG_INFINITY, Some("12")),
];

impl Account for Uniform {
    fn number(&self, _: usize) -> f64 {
        self.0
    }

    fn text(&self, _: usize) -> Option<&str> {
        self.1
    }

    fn as_of(&self) -> i64 {
        20_000
    }
}

/// A name's first letter gives its type.
fn variable((input, name): (usize, &String)) -> Variable {
    let input_type = match name.bytes().next() {
        Some(b'b') => InputType::Truth,
        Some(b's') => InputType::Text,
        Some(b'a' | b'd') => InputType::Date,
        Some(b't') => InputType::Time,
        _ => InputType::Number,
    };
    Variable {
        input,
        input_type,
        is_age: name.starts_with('a'),
    }
}

libfuzzer_sys::fuzz_target!(|sql: &str| {
    // As near as is simple to the limits in `screening/features/_expression.py`.
    let signs = sql.matches(|sign| "-+*/%|&^~<>=!:([".contains(sign));
    if sql.len() > 20_000 || signs.count() > 200 {
        return;
    }
    let Ok(syntax) = Syntax::parse(sql) else {
        return;
    };
    let variables: Vec<_> = syntax.names.iter().enumerate().map(variable).collect();
    for is_format_1 in [false, true] {
        let rewritten = PolarsSql::new(&syntax, &variables, is_format_1, &mut |_| false);
        PolarsSql::new(&syntax, &variables, is_format_1, &mut |_| true);
        let compile = |syntax| Expression::compile(String::new(), syntax, &variables, is_format_1);
        let Some(expression) = compile(&syntax) else {
            continue;
        };
        // The rewrite keeps the meaning.
        let reread = Syntax::parse(&rewritten.sql).unwrap();
        assert_eq!(reread.names, syntax.names);
        let twin = compile(&reread).unwrap();
        for account in &ACCOUNTS {
            let value = expression.value(account).ok();
            assert_eq!(value, twin.value(account).ok(), "{}", rewritten.sql);
            match value {
                Some(Value::Text(_)) => assert!(expression.is_text()),
                Some(Value::Number(_)) => assert!(!expression.is_text()),
                _ => {}
            }
        }
    }
});
