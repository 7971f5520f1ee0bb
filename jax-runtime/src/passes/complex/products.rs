//! Products of many complex numbers, which have no counterpart on the separate parts.

use super::{Parts, multiply};
use crate::error::Result;
use crate::ir::{Builder, Op, Padding, Scan, Sequences, Span, Value, Window};
use crate::passes::products::product;
use crate::shape::concatenated;

pub(super) fn reduce(b: &mut Builder, z: Parts, axes: &[usize]) -> Parts {
    product(b, z, axes, [1.0, 0.0], multiply)
}

pub(super) fn cumulative(b: &mut Builder, z: Parts, axis: usize, reverse: bool) -> Parts {
    let orient = |b: &mut Builder, z: Parts| match reverse {
        true => z.map(|x| b.emit(Op::Reverse([axis][..].into()), &[x])),
        false => z,
    };
    let (length, z) = (b.shape(z[0])[axis], orient(b, z));
    let products = Factors { b, axis }.scan(&z, length);
    orient(b, products)
}

struct Factors<'a> {
    b: &'a mut Builder,
    axis: usize,
}

impl Sequences for Factors<'_> {
    type Sequence = Parts;

    fn slice(&mut self, z: &Parts, span: Span) -> Parts {
        z.map(|x| self.b.slice_axis(x, self.axis, span))
    }

    fn combine(&mut self, earlier: &Parts, later: &Parts) -> Parts {
        multiply(self.b, *earlier, *later)
    }

    fn merge(&mut self, parts: [(&Parts, Padding); 2]) -> Parts {
        [0, 1].map(|i| {
            let [x, y] = parts.map(|(z, padding)| self.b.pad_axis(z[i], self.axis, padding, -0.0));
            self.b.add(x, y)
        })
    }
}

/// Multiplies windows of `z` by `updates`: all at once, or one by one if they may overlap.
pub(super) fn scatter(
    b: &mut Builder,
    window: &Window,
    [z, updates]: [Parts; 2],
    indices: &[Value],
) -> Result<Parts> {
    if window.unique {
        let old = z.map(|x| b.gather(window, x, indices));
        let new = multiply(b, old, updates);
        return Ok([0, 1].map(|i| b.scatter(window, None, [z[i], new[i]], indices)));
    }
    let length = b.ty(indices[0]).size();
    let mut operands = z.to_vec();
    operands.extend(updates.map(|x| b.reshape(x, &concatenated(&[&[length], &window.sizes]))));
    operands.extend(indices.iter().map(|&index| b.reshape(index, &[length])));
    let mut types = b.types(&operands);
    types[2..].iter_mut().for_each(|ty| *ty = ty.unstacked());
    let body = b.subgraph(&types, |b, x| {
        let one = Window { unique: true, ..window.clone() };
        Ok(scatter(b, &one, [[x[0], x[1]], [x[2], x[3]]], &x[4..])?.to_vec())
    })?;
    let scan = Scan { body, constants: 0, carries: 2, length, reverse: false };
    let results = b.emit_many(Op::Scan(scan), &operands);
    Ok([results[0], results[1]])
}
