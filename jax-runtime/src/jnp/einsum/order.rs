//! Chooses the order in which an `einsum` multiplies its operands, two at a time.
//!
//! Up to [`MOST_FOR_OPTIMAL`] operands the order has the fewest multiplications possible. Past that
//! each step is the one that frees the most memory, and of those the cheapest.

use super::subscripts::Subscripts;

/// The search takes `3^n` steps.
const MOST_FOR_OPTIMAL: usize = 10;

/// A set of operands, one bit for each.
pub(super) type Group = u64;

/// A set of labels, one bit for each.
pub(super) type Labels = u128;

pub(super) struct Network<'a> {
    inputs: Vec<Labels>,
    output: Labels,
    lengths: &'a [usize],
}

impl<'a> Network<'a> {
    pub fn new(subscripts: &'a Subscripts) -> Self {
        let set = |labels: &[usize]| labels.iter().fold(0, |set, label| set | 1 << label);
        Self {
            inputs: subscripts.inputs.iter().map(|labels| set(labels)).collect(),
            output: set(&subscripts.output),
            lengths: &subscripts.lengths,
        }
    }

    /// The labels of the product of `group`: those of its own that something else still needs.
    pub fn kept(&self, group: Group) -> Labels {
        let (mut inside, mut outside) = (0, self.output);
        for (operand, labels) in self.inputs.iter().enumerate() {
            *(if group >> operand & 1 == 1 { &mut inside } else { &mut outside }) |= labels;
        }
        inside & outside
    }

    fn volume(&self, mut labels: Labels) -> f64 {
        let mut volume = 1.0;
        while labels != 0 {
            volume *= self.lengths[labels.trailing_zeros() as usize] as f64;
            labels &= labels - 1;
        }
        volume
    }

    /// The pairs to multiply. Each group is one operand, or the union of an earlier pair.
    pub fn order(&self) -> Vec<[Group; 2]> {
        if self.inputs.len() <= MOST_FOR_OPTIMAL { self.optimal() } else { self.greedy() }
    }

    fn optimal(&self) -> Vec<[Group; 2]> {
        let groups = 1usize << self.inputs.len();
        let kept: Vec<_> = (0..groups).map(|group| self.kept(group as Group)).collect();
        // For each group, the least cost of its product, and one side of the last step to it.
        let mut best = vec![(0.0, 0); groups];
        for group in (1..groups).filter(|group| !group.is_power_of_two()) {
            let parts = std::iter::successors(Some(group), |part| Some((part - 1) & group));
            let costs = parts.skip(1).take_while(|&part| part > group ^ part).map(|part| {
                let rest = group ^ part;
                (best[part].0 + best[rest].0 + self.volume(kept[part] | kept[rest]), rest)
            });
            best[group] = costs.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the group has parts");
        }
        let (mut steps, mut pending) = (Vec::new(), vec![groups - 1]);
        while let Some(group) = pending.pop() {
            if !group.is_power_of_two() {
                let pair = [best[group].1, group ^ best[group].1];
                steps.push(pair.map(|part| part as Group));
                pending.extend(pair);
            }
        }
        steps.reverse();
        steps
    }

    fn greedy(&self) -> Vec<[Group; 2]> {
        let mut groups: Vec<Group> = (0..self.inputs.len()).map(|operand| 1 << operand).collect();
        let mut steps = Vec::new();
        loop {
            let kept: Vec<_> = groups.iter().map(|&group| self.kept(group)).collect();
            let pairs = (0..groups.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
            let scored = pairs.map(|(i, j)| {
                let product = self.volume(self.kept(groups[i] | groups[j]));
                let growth = product - self.volume(kept[i]) - self.volume(kept[j]);
                // Outer products come last: they only make later steps larger.
                ((kept[i] & kept[j] == 0, growth, self.volume(kept[i] | kept[j])), i, j)
            });
            let best = scored.reduce(|best, next| if next.0 < best.0 { next } else { best });
            let Some((_, i, j)) = best else { return steps };
            steps.push([groups[i], groups[j]]);
            groups[i] |= groups.remove(j);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The multiplications for a chain of matrices with these side lengths.
    fn chain_cost(lengths: &[usize]) -> f64 {
        let last = lengths.len() - 1;
        let inputs = (0..last).map(|matrix| 0b11 << matrix).collect();
        let network = Network { inputs, output: 1 | 1 << last, lengths };
        let cost = |[a, b]: [Group; 2]| network.volume(network.kept(a) | network.kept(b));
        network.order().into_iter().map(cost).sum()
    }

    #[test]
    fn a_short_chain_has_the_textbook_optimum() {
        assert_eq!(chain_cost(&[30, 35, 15, 5, 10, 20, 25]), 15_125.0);
    }

    #[test]
    fn a_long_chain_that_ends_in_a_vector_multiplies_no_matrices() {
        let lengths: Vec<_> = [50; 20].into_iter().chain([1]).collect();
        assert!(chain_cost(&lengths) < 50f64.powi(3));
    }
}
