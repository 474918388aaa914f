//! Which continuous nodes are conditioned together, and which rows can share the work.

use crate::network::disjoint_sets::DisjointSets;
use crate::network::evidence::Role;
use crate::network::{Evidence, Network};

/// Continuous nodes that hang together through values that may be hidden.
#[derive(Default)]
pub struct Group {
    /// Parents first.
    pub members: Vec<usize>,
    /// Their discrete parents, other than known ones.
    pub switches: Vec<usize>,
    /// For each member's inputs, their places among the members.
    pub input_places: Vec<Vec<Option<usize>>>,
    /// The most members that can be hidden.
    pub most_hidden: usize,
    /// The nodes whose cells pick a row's system: known discrete parents, and members with gaps.
    pickers: Vec<usize>,
}

impl Group {
    pub fn find_all(network: &Network, roles: &[Role], is_relevant: &[bool]) -> Vec<Self> {
        let is_member = |node: &usize| is_relevant[*node] && network.nodes[*node].is_continuous();
        let members: Vec<usize> = network.order.iter().copied().filter(is_member).collect();
        if members.is_empty() {
            return Vec::new();
        }
        let is_free = |node: &&usize| roles[**node] != Role::Known;
        let mut pieces = DisjointSets::new(roles.len());
        for &node in &members {
            for &input in network.nodes[node].inputs.iter().filter(is_free) {
                pieces.join(node, input);
            }
        }
        let mut groups: Vec<Self> = Vec::new();
        let (mut group_of, mut place_of) = (vec![None; roles.len()], vec![None; roles.len()]);
        for node in members {
            let index = *group_of[pieces.leader(node)].get_or_insert_with(|| {
                groups.push(Self::default());
                groups.len() - 1
            });
            let group = &mut groups[index];
            if is_free(&&node) {
                place_of[node] = Some(group.members.len());
                group.most_hidden += 1;
            }
            group.members.push(node);
            for parent in &network.nodes[node].parents {
                match is_free(&parent) {
                    true => group.switches.push(*parent),
                    false => group.pickers.push(*parent),
                }
            }
            if roles[node] == Role::Partly {
                group.pickers.push(node);
            }
            group.input_places.push(
                network.nodes[node]
                    .inputs
                    .iter()
                    .map(|&input| place_of[input])
                    .collect(),
            );
        }
        for group in &mut groups {
            for nodes in [&mut group.switches, &mut group.pickers] {
                nodes.sort_unstable();
                nodes.dedup();
            }
        }
        groups
    }

    /// A node's group among these, and its place there.
    pub fn holding(groups: &[Self], node: usize) -> Option<(usize, usize)> {
        let place = |group: &Self| group.members.iter().position(|&member| member == node);
        (groups.iter().enumerate()).find_map(|(index, group)| Some((index, place(group)?)))
    }

    /// The most that a system takes.
    pub fn bytes(&self) -> f64 {
        8.0 * (self.members.len() * self.most_hidden) as f64
    }

    pub fn has_one_key(&self) -> bool {
        self.pickers.is_empty()
    }

    /// Fills `keys` with a number for each row, such that rows with equal keys share every system.
    pub fn write_keys(
        &self,
        network: &Network,
        evidence: &Evidence,
        rows: &[usize],
        keys: &mut [u32],
    ) {
        keys.fill(0);
        let mut possible = 1u32;
        for &node in &self.pickers {
            let (states, numbers) = (evidence.states(node), evidence.numbers(node));
            let radix = network.nodes[node].states.max(2) as u32;
            let Some(more) = possible.checked_mul(radix) else {
                // With so many patterns few rows would meet, so each goes alone.
                return keys.iter_mut().zip(0..).for_each(|(key, own)| *key = own);
            };
            possible = more;
            for (key, &row) in keys.iter_mut().zip(rows) {
                let digit = match states.get(row) {
                    Some(&state) => u32::from(state),
                    None => u32::from(numbers[row].is_nan()),
                };
                *key = *key * radix + digit;
            }
        }
    }
}
