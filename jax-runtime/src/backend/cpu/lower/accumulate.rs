//! Finds matrix products that are added to a running total, as a weight's gradient is in a loop.
//! The kernel can add to the total in place, which saves storing the product and a pass over both.

use rustc_hash::FxHashMap;

use crate::DType;
use crate::ir::{BinaryOp, Dot, Equation, Graph, Op, Value};
use crate::shape::picked;

#[derive(Clone, Copy)]
pub(in crate::backend::cpu) struct Accumulation<'a> {
    pub product: &'a Equation,
    pub dot: &'a Dot,
    /// An input of the graph, which only the sum uses.
    pub total: Value,
}

impl Accumulation<'_> {
    /// The length of the product's sums.
    pub fn depth(&self, graph: &Graph) -> usize {
        picked(&graph.ty(self.product.inputs[0]).shape, &self.dot.contracting[0]).iter().product()
    }
}

/// Each accumulation, under the value of its product and under that of its sum.
pub(in crate::backend::cpu) fn accumulations<'a>(
    graph: &'a Graph,
    consumers: &[u32],
) -> FxHashMap<Value, Accumulation<'a>> {
    let (mut products, mut found) = (FxHashMap::default(), FxHashMap::default());
    let mut is_input = vec![false; graph.value_count()];
    graph.inputs().iter().for_each(|input| is_input[input.index()] = true);
    for equation in graph.equations() {
        match (&equation.op, &equation.inputs[..], &equation.outputs[..]) {
            (Op::Dot(dot), &[lhs, _], &[product]) => {
                let (ty, factor) = (graph.ty(product), graph.ty(lhs));
                let is_empty = ty.size() == 0 || factor.size() == 0;
                if matches!(ty.dtype, DType::F32 | DType::F64) && !is_empty {
                    products.insert(product, (equation, &**dot));
                }
            }
            (Op::Binary(BinaryOp::Add), &[a, b], &[sum]) => {
                let (total, addend) = if is_input[a.index()] { (a, b) } else { (b, a) };
                if let Some(&(product, dot)) = products.get(&addend)
                    && is_input[total.index()]
                    && [total, addend].iter().all(|value| consumers[value.index()] == 1)
                {
                    found.extend(
                        [addend, sum].map(|key| (key, Accumulation { product, dot, total })),
                    );
                }
            }
            _ => {}
        }
    }
    found
}
