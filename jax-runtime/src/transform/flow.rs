//! Which results depend on some marked inputs: those with tangents, the unknown or the batched.
//!
//! Rules for branches and loops ask this first, so that each body is transformed only once.

use std::ops::Range;
use std::ptr;

use rustc_hash::FxHashMap;

use crate::ArrayType;
use crate::ir::mask::include;
use crate::ir::{Graph, Op, Scan, UnaryOp, While};

#[derive(Clone, Copy)]
pub(super) enum Flow {
    /// A mark reaches whatever is computed from a marked value.
    Data,
    /// As for data, but only inexact values have tangents, and a derivative of zero ends them.
    Tangents,
}

impl Flow {
    fn reaches(self, op: &Op, result: &ArrayType) -> bool {
        use UnaryOp::{Ceil, Floor, Round, RoundEven, Sign};
        let is_flat = match op {
            Op::StopGradient | Op::Bitcast(_) | Op::Unary(Floor | Ceil | Round | RoundEven) => true,
            Op::Unary(Sign) => !result.dtype.is_complex(),
            _ => false,
        };
        matches!(self, Self::Data) || (result.dtype.is_inexact() && !is_flat)
    }

    /// Which outputs are marked.
    pub fn through(self, graph: &Graph, inputs: &[bool]) -> Vec<bool> {
        Search { flow: self, steps: FxHashMap::default() }.through(graph, inputs)
    }

    /// Which results of an operation with a marked operand are marked. A loop's carry that becomes
    /// marked in a later step is marked in `operands` too.
    pub fn across(self, op: &Op, operands: &mut [bool], result_count: usize) -> Vec<bool> {
        Search { flow: self, steps: FxHashMap::default() }.across(op, operands, result_count)
    }
}

struct Search {
    flow: Flow,
    /// The marked outputs of a loop's body for given inputs. Each loop goes over its body several
    /// times, so without this the time would be exponential in their nesting.
    steps: FxHashMap<(*const Graph, Vec<bool>), Vec<bool>>,
}

impl Search {
    fn through(&mut self, graph: &Graph, inputs: &[bool]) -> Vec<bool> {
        let mut marked = vec![false; graph.value_count()];
        graph.inputs().iter().zip(inputs).for_each(|(input, &mark)| marked[input.index()] = mark);
        for equation in graph.equations() {
            if !equation.inputs.iter().any(|input| marked[input.index()]) {
                continue;
            }
            let mut operands: Vec<_> =
                equation.inputs.iter().map(|input| marked[input.index()]).collect();
            let results = self.across(&equation.op, &mut operands, equation.outputs.len());
            for (&output, mark) in equation.outputs.iter().zip(results) {
                marked[output.index()] = mark && self.flow.reaches(&equation.op, graph.ty(output));
            }
        }
        graph.outputs().iter().map(|output| marked[output.index()]).collect()
    }

    fn across(&mut self, op: &Op, operands: &mut [bool], result_count: usize) -> Vec<bool> {
        match op {
            Op::Cond(branches) if !operands[0] => {
                let mut results = vec![false; result_count];
                for branch in branches {
                    include(&mut results, &self.through(branch, &operands[1..]));
                }
                results
            }
            Op::Scan(Scan { body, constants, carries, .. }) => {
                self.around(body, operands, *constants..constants + carries)
            }
            Op::While(While { condition, body, constants }) => {
                self.around(body, operands, *constants..operands.len());
                if self.through(condition, operands)[0] {
                    operands[*constants..].fill(true);
                }
                operands[*constants..].to_vec()
            }
            Op::Checkpoint { body, .. } => self.through(body, operands),
            Op::ShardMap(map) => self.through(&map.body, operands),
            Op::Barrier => operands.to_vec(),
            _ => vec![true; result_count],
        }
    }

    fn around(&mut self, body: &Graph, operands: &mut [bool], carry: Range<usize>) -> Vec<bool> {
        loop {
            let key = (ptr::from_ref(body), operands.to_vec());
            let known = self.steps.get(&key).cloned();
            let mut results = known.unwrap_or_else(|| self.through(body, operands));
            self.steps.insert(key, results.clone());
            if !include(&mut operands[carry.clone()], &results) {
                include(&mut results, &operands[carry]);
                return results;
            }
        }
    }
}
