//! Runs several steps of a scan in each turn of its loop.

use crate::error::Result;
use crate::ir::{Builder, Op, Scan, Span, Value};
use crate::shape::{concatenated, replaced};

/// Emits `scan` as one over blocks of `factor` steps, followed by the steps that are left over.
pub(crate) fn emit_unrolled(
    b: &mut Builder,
    scan: &Scan,
    operands: &[Value],
    factor: usize,
) -> Result<Vec<Value>> {
    let factor = factor.min(scan.length);
    if factor <= 1 {
        return Ok(b.emit_many(Op::Scan(scan.clone()), operands).into_vec());
    }
    let (constants, carry, xs) = scan.split(operands);
    let (blocks, left_over) = (scan.length / factor, scan.length % factor);
    let (blocks_start, rest_start) =
        if scan.reverse { (left_over, 0) } else { (0, blocks * factor) };

    let mut blocked = Vec::new();
    for &x in xs {
        let rows = b.slice_axis(x, 0, Span::contiguous(blocks_start, blocks * factor));
        blocked.push(b.reshape(rows, &concatenated(&[&[blocks, factor], &b.shape(x)[1..]])));
    }
    let block_types = b.types(&blocked).iter().map(|ty| ty.unstacked()).collect();
    let body = b
        .subgraph(&[b.types(constants), b.types(carry), block_types].concat(), |b, inputs| {
            Ok(steps(b, scan, inputs, factor))
        })?;
    let mut results = b
        .emit_many(
            Op::Scan(Scan { body, length: blocks, ..*scan }),
            &[constants, carry, &blocked].concat(),
        )
        .into_vec();
    for y in &mut results[scan.carries..] {
        *y = b.reshape(*y, &replaced(&b.shape(*y)[1..], 0, blocks * factor));
    }
    if left_over == 0 {
        return Ok(results);
    }

    let rest: Vec<_> =
        xs.iter().map(|&x| b.slice_axis(x, 0, Span::contiguous(rest_start, left_over))).collect();
    let mut last =
        steps(b, scan, &[constants, &results[..scan.carries], &rest].concat(), left_over);
    for (y, &blocks) in last.iter_mut().zip(&results).skip(scan.carries) {
        *y = b.emit(
            Op::Concatenate { axis: 0 },
            &if scan.reverse { [*y, blocks] } else { [blocks, *y] },
        );
    }
    Ok(last)
}

/// A scan of `count` steps, written out.
fn steps(b: &mut Builder, scan: &Scan, operands: &[Value], count: usize) -> Vec<Value> {
    let (constants, carry, xs) = scan.split(operands);
    let (mut carry, mut ys) = (carry.to_vec(), vec![Vec::new(); count]);
    for turn in 0..count {
        let step = if scan.reverse { count - 1 - turn } else { turn };
        let mut arguments = [constants, &carry].concat();
        for &x in xs {
            let row = b.slice_axis(x, 0, Span::contiguous(step, 1));
            arguments.push(b.reshape(row, &b.shape(x)[1..]));
        }
        carry = b.inline(&scan.body, &arguments);
        ys[step] = carry.split_off(scan.carries).into_iter().map(|y| b.repeat(y, 0, 1)).collect();
    }
    let stack = |y: usize| {
        b.emit(Op::Concatenate { axis: 0 }, &ys.iter().map(|step| step[y]).collect::<Vec<_>>())
    };
    carry.extend((0..ys[0].len()).map(stack));
    carry
}
