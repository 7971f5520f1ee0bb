//! Einstein summation, as a sequence of `dot_general`s.

mod order;
mod subscripts;

use order::{Group, Labels, Network};
use rustc_hash::FxHashMap;
use subscripts::Subscripts;

use super::diagonals::diagonal_between;
use crate::error::{OrRaise, require};
use crate::jit::fused_list;
use crate::lax::{self, cast};
use crate::shape::{Dims, concatenated, picked, without};
use crate::{Array, DType, Operand};

/// Multiplies the operands and sums over the indices that the output lacks.
///
/// `subscripts` has a letter for each axis of each operand, with `...` for any number of axes that
/// broadcast. Without `->`, the output has the letters that occur once, in alphabetical order. A
/// letter that is repeated in one operand takes its diagonal.
///
/// There may be up to 64 operands. Up to ten are multiplied in the cheapest order there is, and
/// more in a greedy one.
///
/// ```
/// use jax::prelude::*;
///
/// let m = array![[1, 2], [3, 4]];
/// assert_eq!(jnp::einsum("ij,j->i", [&m, &array![1, 1]]).to_string(), "[3 7]");
/// assert_eq!(jnp::einsum("ii", [&m]).to_string(), "5");
/// ```
#[track_caller]
pub fn einsum(subscripts: &str, operands: impl IntoIterator<Item: Operand>) -> Array {
    let mut operands: Vec<_> = operands.into_iter().map(|x| x.unsettled()).collect();
    require!(
        (1..=Group::BITS as usize).contains(&operands.len()),
        "einsum: needs from 1 to {} operands, got {}",
        Group::BITS,
        operands.len()
    );
    lax::adopt_numbers(&mut operands, lax::Excess::Wraps);
    fused_list(subscripts, &operands, |text, operands| {
        let subscripts = Subscripts::parse(text, operands);
        let subscripts = subscripts.map_err(|error| error.context("einsum")).or_raise();
        contract(subscripts, operands)
    })
}

fn contract(mut subscripts: Subscripts, operands: &[Array]) -> Array {
    let common = lax::promoted(operands);
    let mut terms = Vec::new();
    for (x, labels) in operands.iter().zip(&mut subscripts.inputs) {
        let term = Term { array: cast(x, common.dtype, common.is_weak()), labels: labels.clone() };
        let term = term.without_repeats().without_broadcasts(&subscripts.lengths);
        labels.clone_from(&term.labels);
        terms.push(term);
    }
    let network = Network::new(&subscripts);
    let mut products = FxHashMap::default();
    for (operand, term) in terms.into_iter().enumerate() {
        products.insert(1 << operand, term.summed(network.kept(1 << operand)));
    }
    for pair in network.order() {
        let [x, y] = pair.map(|group| products.remove(&group).expect("the group has been made"));
        let group = pair[0] | pair[1];
        products.insert(group, x.times(y, network.kept(group), &subscripts.output));
    }
    let result = products.into_values().next().expect("one product is left");
    lax::transpose(&result.array, &result.axes(&subscripts.output))
}

/// An array with a label for each axis.
struct Term {
    array: Array,
    labels: Dims,
}

impl Term {
    fn axes(&self, labels: &[usize]) -> Dims {
        positions(labels, &self.labels)
    }

    fn axes_where(&self, test: impl Fn(usize, usize) -> bool) -> Dims {
        (0..self.labels.len()).filter(|&axis| test(axis, self.labels[axis])).collect()
    }

    fn without_repeats(mut self) -> Self {
        let earlier = |labels: &Dims, axis| positions(&[labels[axis]], &labels[..axis]).pop();
        while let Some(axes) = (0..self.labels.len())
            .find_map(|axis| earlier(&self.labels, axis).map(|first| [first, axis]))
        {
            self.array = diagonal_between(&self.array, axes, 0);
            self.labels = concatenated(&[&without(&self.labels, &axes), &[self.labels[axes[0]]]]);
        }
        self
    }

    fn without_broadcasts(self, lengths: &[usize]) -> Self {
        let shape = self.array.shape();
        let axes = self.axes_where(|axis, label| shape[axis] != lengths[label]);
        let array = lax::reshape(&self.array, &without(shape, &axes));
        Self { array, labels: without(&self.labels, &axes) }
    }

    fn summed(self, kept: Labels) -> Self {
        let axes = self.axes_where(|_, label| kept >> label & 1 == 0);
        let array = match self.array.dtype() {
            _ if axes.is_empty() => self.array,
            DType::Bool => lax::reduce_or(self.array, &axes),
            _ => lax::reduce_sum(self.array, &axes),
        };
        Self { array, labels: without(&self.labels, &axes) }
    }

    /// The product, with its axes as near to the order of `output` as they come for nothing.
    fn times(self, other: Self, kept: Labels, output: &[usize]) -> Self {
        let shared = picked(&self.labels, &self.axes(&other.labels));
        let (mut batch, summed): (Dims, Dims) =
            shared.iter().copied().partition(|&label| kept >> label & 1 == 1);
        batch.sort_by_key(|&label| positions(&[label], output));
        let own = |term: &Self| without(&term.labels, &term.axes(&shared));
        let is_swapped = concatenated(&[&batch, &own(&other), &own(&self)])[..] == *output;
        let (x, y) = if is_swapped { (other, self) } else { (self, other) };
        let labels = concatenated(&[&batch, &own(&x), &own(&y)]);
        let array = if summed.is_empty() {
            // Unlike a `dot_general`, a multiplication fuses with its neighbours.
            x.spread_over(&labels) * y.spread_over(&labels)
        } else {
            let (summed, batch) =
                ([x.axes(&summed), y.axes(&summed)], [x.axes(&batch), y.axes(&batch)]);
            lax::dot_general(x.array, y.array, (&summed[0], &summed[1]), (&batch[0], &batch[1]))
        };
        Self { array, labels }
    }

    /// The array with an axis for each of `labels`, of length 1 for those that it lacks.
    fn spread_over(&self, labels: &[usize]) -> Array {
        let length = |&label| self.axes(&[label]).pop().map_or(1, |axis| self.array.shape()[axis]);
        let shape: Dims = labels.iter().map(length).collect();
        lax::reshape(lax::transpose(&self.array, &self.axes(labels)), &shape)
    }
}

/// Where each of `labels` that is in `among` first occurs there.
fn positions(labels: &[usize], among: &[usize]) -> Dims {
    labels.iter().filter_map(|label| among.iter().position(|other| other == label)).collect()
}
