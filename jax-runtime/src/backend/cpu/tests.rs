//! What the plan promises about memory. `tests/suite/engine.rs` checks values.

use std::panic::Location;

use super::*;
use crate::DType;
use crate::ir::{
    Builder, Dot, Op, OutOfBounds, Padding, Reducer, Scan, Span, UnaryOp, Value, Window,
};

fn floats(shape: &[usize]) -> ArrayType {
    ArrayType::new(DType::F32, shape)
}

fn graph(
    inputs: &[ArrayType],
    build: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) -> Arc<Graph> {
    Builder::new(Location::caller()).subgraph(inputs, |b, inputs| Ok(build(b, inputs))).unwrap()
}

fn routine(graph: &Graph, donatable: &[bool]) -> Routine {
    Routine::compile(graph, Reuse::Donated(donatable), Level::Portable).unwrap()
}

fn bytes_for_each_thread(graph: &Graph, donatable: &[bool]) -> usize {
    routine(graph, donatable).workspace_bytes() / jax_kernels::pool::threads()
}

#[test]
fn a_fused_intermediate_is_never_stored() {
    const N: usize = 4096;
    let pairwise = graph(&[floats(&[N])], |b, x| {
        let [rows, columns] = [0, 1].map(|axis| b.repeat(x[0], axis, N));
        let differences = b.sub(rows, columns);
        let weights = b.unary(UnaryOp::Exp, differences);
        let totals = b.reduce(Reducer::Sum, weights, &[1]);
        let totals = b.repeat(totals, 1, N);
        let shares = b.div(weights, totals);
        vec![b.reduce(Reducer::Max, shares, &[1])]
    });
    assert!(bytes_for_each_thread(&pairwise, &[]) < 100_000);
}

#[test]
fn shifted_copies_are_never_stored() {
    const N: usize = 500;
    let stencil = graph(&[floats(&[N, N])], |b, x| {
        let parts = [(1, N - 1), (0, 1)]
            .map(|(start, n)| b.slice_axis(x[0], 1, Span::contiguous(start, n)));
        let rolled = b.emit(Op::Concatenate { axis: 1 }, &parts);
        let padded = b.pad_axis(x[0], 0, Padding { low: 1, high: -1, interior: 0 }, 0.0);
        let product = b.mul(rolled, padded);
        vec![b.reduce(Reducer::Sum, product, &[1])]
    });
    assert!(bytes_for_each_thread(&stencil, &[]) < 20_000);
}

#[test]
fn a_concatenation_is_stored_before_it_is_repeated() {
    const N: usize = 2000;
    let pairwise = graph(&[floats(&[N, 1]), floats(&[N, 1])], |b, x| {
        let points = b.emit(Op::Concatenate { axis: 1 }, x);
        let [rows, columns] = [0, 1].map(|axis| b.repeat(points, axis, N));
        let products = b.mul(rows, columns);
        vec![b.reduce(Reducer::Max, products, &[1, 2])]
    });
    assert!(bytes_for_each_thread(&pairwise, &[]) < 100_000);
}

#[test]
fn a_row_is_read_and_written_where_it_lies() {
    let table = floats(&[10, 100_000]);
    let update = graph(&[table.clone(), table, ArrayType::scalar(DType::I32)], |b, x| {
        let row = b.row(x[1], x[2]);
        let squared = b.mul(row, row);
        vec![b.set_row(x[0], x[2], squared)]
    });
    assert!(bytes_for_each_thread(&update, &[true]) < 20_000);
}

#[test]
fn what_is_stored_for_a_gather_serves_its_other_consumers_too() {
    let (table, rows) = (floats(&[100, 1000]), ArrayType::new(DType::I32, &[100]));
    let (axes, sizes) = ([0][..].into(), [1, 1000][..].into());
    let window = Window { axes, sizes, out_of_bounds: OutOfBounds::Clamp, unique: false };
    let shuffled = graph(&[table.clone(), rows], |b, x| {
        let running = Op::Cumulative { reducer: Reducer::Sum, axis: 0, reverse: false };
        let sums = b.emit(running, &[x[0]]);
        let doubled = b.add(sums, sums);
        let taken = b.gather(&window, doubled, &[x[1]]);
        let taken = b.reshape(taken, &table.shape);
        vec![b.add(doubled, taken)]
    });
    assert!(routine(&shuffled, &[]).workspace_bytes() < 5 * table.bytes() / 2);
}

#[test]
fn a_loop_keeps_its_costly_invariants_and_not_its_large_cheap_ones() {
    const N: usize = 4096;
    let body = graph(&[floats(&[N]), floats(&[N])], |b, x| {
        let weights = b.unary(UnaryOp::Exp, x[0]);
        let [rows, columns] = [0, 1].map(|axis| b.repeat(weights, axis, N));
        let (differences, state) = (b.sub(rows, columns), b.repeat(x[1], 0, N));
        let products = b.mul(differences, state);
        vec![b.reduce(Reducer::Sum, products, &[1])]
    });
    let scan = Op::Scan(Scan { body, constants: 1, carries: 1, length: 10, reverse: false });
    let whole = graph(&[floats(&[N]), floats(&[N])], |b, x| vec![b.emit(scan, x)]);
    let hoisted = hoist::with_invariants_hoisted(&whole).unwrap().unwrap();
    let [first, last] = hoisted.equations() else { panic!("{hoisted}") };
    assert_eq!(first.op, Op::Unary(UnaryOp::Exp));
    assert!(!last.op.bodies()[0].contains(&|op| *op == first.op));
    assert!(bytes_for_each_thread(&hoisted, &[]) < 100_000);
}

/// For all steps, each of the products would take 16 MB.
#[test]
fn the_products_that_leave_a_scan_share_one_limit() {
    const MATRICES: usize = 10;
    let matrices = vec![floats(&[4, 1024]); MATRICES];
    let body = graph(&[&matrices[..], &[floats(&[4])]].concat(), |b, x| {
        let dot = Dot { contracting: [[0][..].into(), [0][..].into()], batch: Default::default() };
        let largest = |&matrix: &Value| {
            let product = b.emit(Op::Dot(Box::new(dot.clone())), &[x[MATRICES], matrix]);
            b.reduce(Reducer::Max, product, &[0])
        };
        x[..MATRICES].iter().map(largest).collect()
    });
    let scan = Scan { body, constants: MATRICES, carries: 0, length: 4096, reverse: false };
    let whole = graph(&[matrices, vec![floats(&[4096, 4])]].concat(), |b, x| {
        b.emit_many(Op::Scan(scan), x).into_vec()
    });
    let workspace = Cpu::new().unwrap().compile(&whole, &[]).unwrap().memory().unwrap().workspace;
    assert!(workspace < 20_000_000, "{workspace} bytes");
}

#[test]
fn dead_buffers_are_used_again() {
    let chain = graph(&[floats(&[1000])], |b, x| {
        let running = Op::Cumulative { reducer: Reducer::Sum, axis: 0, reverse: false };
        vec![(0..100).fold(x[0], |x, _| b.emit(running.clone(), &[x]))]
    });
    assert!(routine(&chain, &[]).workspace_bytes() < 3 * 4000);
}

#[test]
fn a_loop_updates_a_donated_table_in_place_even_under_a_branch() {
    let types = [floats(&[1000, 100]), ArrayType::scalar(DType::I32)];
    let double_row = graph(&types, |b, x| {
        let row = b.row(x[0], x[1]);
        let doubled = b.add(row, row);
        vec![b.set_row(x[0], x[1], doubled)]
    });
    let branches = Op::Cond(vec![graph(&types, |_, x| vec![x[0]]), double_row]);
    let body = graph(&types, |b, x| vec![b.emit(branches, &[x[1], x[0], x[1]])]);
    let whole = graph(&types[..1], |b, x| {
        let rows = b.iota(DType::I32, &[10], 0);
        let scan = Scan { body, constants: 0, carries: 1, length: 10, reverse: false };
        vec![b.emit(Op::Scan(scan), &[x[0], rows])]
    });
    let routine = routine(&whole, &[true]);
    assert!(routine.outputs()[0].origin == Origin::Overwrites { input: 0, updates: true });
    assert!(routine.workspace_bytes() < 10_000, "{} bytes", routine.workspace_bytes());
}

#[test]
fn only_the_last_handle_to_a_donated_argument_is_overwritten() {
    let negate = graph(&[floats(&[100])], |b, x| vec![b.unary(UnaryOp::Neg, x[0])]);
    let executable = Cpu::new().unwrap().compile(&negate, &[true]).unwrap();
    let run = |argument| {
        let mut results = executable.run([Buffer::Host(argument)].into_iter().collect()).unwrap();
        let result = host(&mut results[0]).clone();
        assert_eq!(result.bytes(), bytemuck::cast_slice::<f32, u8>(&[-2f32; 100]));
        result.bytes().as_ptr()
    };
    let argument =
        Arc::new(HostBuffer::copy_of(bytemuck::cast_slice::<f32, u8>(&[2f32; 100])).unwrap());
    let address = argument.bytes().as_ptr();
    assert_ne!(run(argument.clone()), address);
    assert_eq!(run(argument), address);
}
