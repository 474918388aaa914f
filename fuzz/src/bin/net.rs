//! A NET file is refused at a place, or gives nodes.

#![no_main]

use bayesift::formats::read_net;
use bayesift_fuzz::check_network;

libfuzzer_sys::fuzz_target!(|text: &str| check_network(text, &read_net(text)));
