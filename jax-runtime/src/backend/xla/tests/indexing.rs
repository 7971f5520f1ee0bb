//! Windows on two axes, at every start from outside one edge to outside the other.

use super::*;
use crate::DType;
use crate::dtype::Scalar;
use crate::ir::{Op, OutOfBounds, Reducer, Scan, Scatter, Window};

const SHAPE: [usize; 2] = [3, 300];
const SIZES: [usize; 2] = [2, 2];

/// The positions of a window's elements in the flattened operand, unless it is dropped.
fn positions(start: [i128; 2], mode: OutOfBounds) -> Option<[usize; 4]> {
    let clamped = [0, 1].map(|axis| start[axis].clamp(0, (SHAPE[axis] - SIZES[axis]) as i128));
    let corner = clamped[0] as usize * SHAPE[1] + clamped[1] as usize;
    let window = [0, 1, SHAPE[1], SHAPE[1] + 1].map(|offset| corner + offset);
    (mode == OutOfBounds::Clamp || clamped == start).then_some(window)
}

fn check(dtype: DType, mode: OutOfBounds) {
    let range = dtype.integer_range();
    let mut values = vec![*range.start(), -1, 0, 1, 2, 127, 298, 299, *range.end()];
    values.retain(|value| range.contains(value));
    let starts: Vec<_> = values.iter().flat_map(|&i| values.iter().map(move |&j| [i, j])).collect();
    let x: Vec<i32> = (1..=900).collect();
    let (mut read, mut written) = (Vec::new(), x.clone());
    for &start in &starts {
        let window = positions(start, mode);
        read.extend(window.map_or([0; 4], |window| window.map(|position| x[position])));
        window.iter().flatten().for_each(|&position| written[position] += 1);
    }

    let window = Window {
        axes: [0, 1][..].into(),
        sizes: SIZES[..].into(),
        out_of_bounds: mode,
        unique: false,
    };
    let access = |b: &mut Builder, source, destination, indices: &[Value]| {
        let windows = b.emit(Op::Gather(Box::new(window.clone())), &[&[source], indices].concat());
        let scatter = Scatter { window: window.clone(), combiner: Some(Reducer::Sum) };
        let operands = [&[destination, b.full_like(windows, 1.0)], indices].concat();
        vec![b.emit(Op::Scatter(Box::new(scatter)), &operands), windows]
    };
    let (operand, index) =
        (ArrayType::new(DType::I32, &SHAPE), ArrayType::new(dtype, &[starts.len()]));
    let one = [operand.clone(), operand.clone(), index.unstacked(), index.unstacked()];
    let body = graph(&one, |b, v| access(b, v[0], v[1], &v[2..]));
    let one_by_one = Scan { body, constants: 1, carries: 1, length: starts.len(), reverse: false };
    let program = compile(&graph(&[operand, index.clone(), index.clone()], |b, v| {
        let mut results = access(b, v[0], v[0], &v[1..]);
        results.extend(b.emit_many(Op::Scan(one_by_one), &[&v[..1], v].concat()));
        results
    }));
    let [rows, columns] = [0, 1].map(|axis| {
        let scalars = starts.iter().map(|start| Scalar::from_integer(dtype, start[axis]));
        let bytes: Vec<_> = scalars.flat_map(|scalar| scalar.bytes().to_vec()).collect();
        device().upload(&index, Arc::new(HostBuffer::copy_of(&bytes).unwrap())).unwrap()
    });
    for pair in run(&*program, [upload(&x, &SHAPE), rows, columns]).unwrap().chunks(2) {
        assert_eq!(download::<i32>(&pair[0], &SHAPE), written, "{dtype} {mode:?}");
        assert_eq!(download::<i32>(&pair[1], &[starts.len(), 2, 2]), read, "{dtype} {mode:?}");
    }
}

#[test]
fn windows_clamp_or_drop_whole_with_any_index_dtype() {
    for dtype in [DType::I8, DType::U8, DType::I32, DType::U32, DType::I64, DType::U64] {
        check(dtype, OutOfBounds::Clamp);
        check(dtype, OutOfBounds::Drop);
    }
}
