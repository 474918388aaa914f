//! One date, time or duration. Where jiff's own parsers take it too, the two agree.

#![no_main]

use bayesift::columns::kinds::Kind;
use bayesift::columns::{Cell, MICROSECONDS_A_DAY, Value};
use bayesift_fuzz::notations;
use jiff::{SignedDuration, Timestamp};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let cell = Cell::Text(text.into());
    for notation in notations() {
        let read = |keeps_time| (Kind::Date { keeps_time }).read(&cell, notation);
        if let Ok(Value::Time(time)) = read(true) {
            let Ok(Value::Time(day)) = read(false) else {
                panic!("a time has no day");
            };
            assert_eq!(day % MICROSECONDS_A_DAY, 0);
            assert!((-MICROSECONDS_A_DAY..2 * MICROSECONDS_A_DAY).contains(&(time - day)));
            // jiff takes a leap second for the second before it, and passes over what is in brackets.
            if let Ok(instant) = text.parse::<Timestamp>()
                && !text.contains(":60")
                && !text.contains('[')
            {
                assert_eq!(i128::from(time), instant.as_nanosecond().div_euclid(1000));
            }
        }
        if let Ok(Value::Number(seconds)) = Kind::Number.read(&cell, notation)
            && let Ok(duration) = text.parse::<SignedDuration>()
            && text.contains([':', 'P'])
        {
            assert!((seconds - duration.as_secs_f64()).abs() <= 2e-6 * seconds.abs().max(1.0));
        }
    }
});
