//! One cell, read by every kind in every notation. The shortcuts give what `Kind::read` gives.

#![no_main]

use bayesift::columns::kinds::{Decimal, Kind, UNREAD, is_own_name, short_counts, short_day};
use bayesift::columns::{Cell, Short, Value};
use bayesift_fuzz::{kinds, notations};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let cell = Cell::Text(text.into());
    let short = Short::new(format!("{text}999999999999").as_bytes(), 0..text.len());
    let mut count = [0.0];
    short_counts(&[short], UNREAD, &mut count);
    for notation in notations() {
        for kind in kinds() {
            let shortcut = match kind {
                Kind::Number | Kind::Flag { .. } if count != [UNREAD] => {
                    Some(Value::Number(count[0]))
                }
                Kind::Date { .. } => short_day(short).map(Value::Time),
                Kind::Category {
                    is_yes_or_no: false,
                    ..
                } if text.is_ascii() && is_own_name(short) => Some(Value::Text(text.into())),
                _ => None,
            };
            let value = kind.read(&cell, notation);
            if let Some(shortcut) = shortcut {
                assert_eq!(value, Ok(shortcut), "{kind:?}");
            }
            // A number that is saved as text comes back the same.
            if let Ok(Value::Number(number)) = value {
                let stored = Cell::from_float(number);
                let Ok(Value::Text(saved)) = Kind::Text.read(&stored, notation) else {
                    panic!("a number has no text");
                };
                let saved = Cell::Text(saved);
                let again = kind.read(&saved, notation);
                assert!(
                    again == value || again.is_err() && notation.decimal == Decimal::PointsInDoubt
                );
            }
        }
        notation.settled(kinds().into_iter().map(|kind| (kind, text)));
    }
});
