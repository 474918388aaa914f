//! What several targets share.

use bayesift::columns::kinds::{DateOrder, Decimal, Kind, Notation};
use bayesift::formats::{Declared, Refusal};

pub fn kinds() -> Vec<Kind> {
    let mut kinds = vec![Kind::Number, Kind::Text];
    for setting in [false, true] {
        kinds.push(Kind::Flag {
            blank_is_false: setting,
        });
        kinds.push(Kind::Date {
            keeps_time: setting,
        });
        kinds.extend([false, true].map(|has_na| Kind::Category {
            is_yes_or_no: setting,
            has_na,
        }));
    }
    kinds
}

/// No kind heeds both settings, so these few stand for every notation.
pub fn notations() -> [Notation; 4] {
    [
        (Decimal::Unsettled, None),
        (Decimal::PointsInDoubt, None),
        (Decimal::Point, Some(DateOrder::MonthFirst)),
        (Decimal::Comma, Some(DateOrder::DayFirst)),
    ]
    .map(|(decimal, date_order)| Notation {
        decimal,
        date_order,
    })
}

/// A network's parents are among its nodes, and every place is in its file.
pub fn check_network(text: &str, outcome: &Result<Vec<Declared>, Refusal>) {
    let check_place = |(line, column): (usize, usize)| {
        let line = text.split('\n').nth(line - 1).unwrap();
        assert!((1..=line.chars().count() + 1).contains(&column));
    };
    match outcome {
        Ok(nodes) => {
            for node in nodes {
                check_place(node.place);
                assert_ne!(node.states, Some(Vec::new()));
                let is_node = |name: &String| nodes.iter().any(|one| one.name == *name);
                assert!(node.parents.iter().all(is_node));
            }
        }
        Err(Refusal::Malformed(message) | Refusal::TooLarge(message)) => {
            let mut numbers = message.split([' ', ',', ':']).flat_map(str::parse);
            check_place((numbers.next().unwrap(), numbers.next().unwrap()));
        }
    }
}
