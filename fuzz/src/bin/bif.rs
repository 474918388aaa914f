//! A BIF file is refused at a place, or gives each node a table of the right size.

#![no_main]

use bayesift::formats::read_bif;
use bayesift_fuzz::check_network;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let outcome = read_bif(text);
    check_network(text, &outcome);
    let nodes = outcome.unwrap_or_default();
    let states = |name: &String| {
        let node = nodes.iter().find(|node| node.name == *name).unwrap();
        node.states.as_ref().unwrap().len()
    };
    for node in &nodes {
        let axes = node.parents.iter().map(states);
        let rows = match node.is_noisy_max {
            true if node.parents.is_empty() => 0,
            true => 1 + axes.sum::<usize>(),
            false => axes.product(),
        };
        assert_eq!(node.table.len(), rows * states(&node.name));
    }
});
