//! Lowers sorting.

use super::elementwise::comparison;
use super::writer::{Operand, Operands, Writer, tensors};
use crate::error::Result;
use crate::ir::CompareOp;
use crate::{ArrayType, DType};

impl Writer<'_> {
    pub(super) fn sort(
        &mut self,
        axis: usize,
        keys: usize,
        x: &[Operand],
        results: &[ArrayType],
    ) -> Result<Operands> {
        let parameters: Vec<_> =
            results.iter().flat_map(|ty| [ty.dtype; 2].map(ArrayType::scalar)).collect();
        let results = self.begin("stablehlo.sort", x, &tensors(results));
        self.region(&tensors(&parameters), |w, pairs| {
            let mut keys = pairs.chunks(2).take(keys).rev();
            let last = w.in_sort_order(CompareOp::Lt, keys.next().expect("a sort has a key"))?;
            keys.try_fold(last, |by_rest, key| {
                let [is_less, is_equal] =
                    [CompareOp::Lt, CompareOp::Eq].map(|op| w.in_sort_order(op, key));
                w.compose(&[is_less?, is_equal?, by_rest].concat(), |b, x| {
                    let wins_tie = b.and(x[1], x[2]);
                    vec![b.or(x[0], wins_tie)]
                })
            })
        })?;
        self.end(x, &format!("dimension = {axis}, is_stable = true"), &results);
        Ok(results)
    }

    /// Compares two keys, with the zeros equal and NaN last. XLA has a radix sort for this very form.
    fn in_sort_order(&mut self, op: CompareOp, pair: &[Operand]) -> Result<Operands> {
        let dtype = pair[0].ty().dtype;
        if !dtype.is_float() {
            return self.compose(pair, |b, x| vec![b.compare(op, x[0], x[1])]);
        }
        let canonical = self.compose(pair, |b, pair| {
            b.formula(|terms| {
                let keys = pair.iter().map(|&key| terms.of(key));
                keys.map(|x| x.unless(x.eq(0.0), 0.0).unless(x.nan(), f64::NAN).value).collect()
            })
        })?;
        let attributes =
            comparison(op, dtype) + ", compare_type = #stablehlo<comparison_type TOTALORDER>";
        Ok(self.emit(
            "stablehlo.compare",
            &canonical,
            &attributes,
            &[ArrayType::scalar(DType::Bool)],
        ))
    }
}
