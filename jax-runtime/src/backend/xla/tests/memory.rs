//! Donation, borrowed host memory, and programs past the limits.

use std::thread;

use super::*;
use crate::ir::{BinaryOp, Op, Reducer};
use crate::{DType, ErrorKind};

fn increment(length: usize) -> Box<dyn Executable> {
    let ty = ArrayType::new(DType::F32, &[length]);
    compile(&graph(&[ty], |b, x| vec![b.binary_with(BinaryOp::Add, x[0], 1.0)]))
}

#[test]
fn a_buffer_with_another_handle_is_not_donated() {
    let program = increment(4096);
    let ones = run(&*program, [upload(&[0f32; 4096], &[4096])]).unwrap().remove(0);
    let twos = run(&*program, [ones.clone()]).unwrap().remove(0);
    let threes = run(&*program, [twos]).unwrap().remove(0);
    assert_eq!(download::<f32>(&threes, &[4096]), [3.0; 4096]);
    assert_eq!(download::<f32>(&ones, &[4096]), [1.0; 4096]);
}

#[test]
fn host_memory_is_never_overwritten_and_is_released() {
    let ty = ArrayType::new(DType::F32, &[4096]);
    let host = Arc::new(HostBuffer::zeroed(ty.bytes()).unwrap());
    let borrowed = device().upload(&ty, host.clone()).unwrap();
    assert_eq!(Arc::strong_count(&host), 2, "the plugin uses the data in place");
    let identity = compile(&graph(&[ty], |_, x| x.to_vec()));
    let same = run(&*identity, [borrowed]).unwrap().remove(0);
    let ones = run(&*increment(4096), [same]).unwrap().remove(0);
    assert_eq!(download::<f32>(&ones, &[4096]), [1.0; 4096]);
    assert!(host.bytes().iter().all(|&byte| byte == 0));
    while Arc::strong_count(&host) > 1 {
        thread::yield_now();
    }
}

#[test]
fn one_buffer_can_be_two_arguments_and_two_results() {
    let ty = ArrayType::new(DType::F32, &[2]);
    let program = compile(&graph(&[ty.clone(), ty], |b, x| vec![b.add(x[0], x[1]); 2]));
    let x = run(&*increment(2), [upload(&[0f32, 1.0], &[2])]).unwrap().remove(0);
    let sums = run(&*program, [x.clone(), x]).unwrap();
    let doubled = program.run(sums).unwrap();
    assert!(doubled.iter().all(|result| download::<f32>(result, &[2]) == [4.0, 8.0]));
}

#[test]
fn threads_share_a_program() {
    let program = increment(8);
    thread::scope(|scope| {
        for start in 0..8u8 {
            let program = &*program;
            scope.spawn(move || {
                let x = upload(&[f32::from(start); 8], &[8]);
                let x = (0..2000).fold(x, |x, _| run(program, [x]).unwrap().remove(0));
                assert_eq!(download::<f32>(&x, &[8]), [f32::from(start) + 2000.0; 8]);
            });
        }
    });
}

#[test]
fn too_large_a_result_is_out_of_memory_and_the_device_goes_on() {
    for (length, copies) in [(1 << 45, 1), (1 << 54, 1), (1 << 54, 300)] {
        let huge = graph(&[ArrayType::scalar(DType::F32)], |b, x| {
            let vector = b.broadcast(x[0], &[length], &[]);
            let copies: Vec<_> =
                (0..copies).map(|n| b.binary_with(BinaryOp::Add, vector, n.into())).collect();
            let copies = b.emit_many(Op::Barrier, &copies);
            copies.iter().map(|&copy| b.reduce(Reducer::Sum, copy, &[0])).chain([vector]).collect()
        });
        let attempt =
            || run(&*device().compile(&huge, &[false])?, [upload(&[1f32], &[])])?[0].wait();
        let error = attempt().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
    }
    let one = run(&*increment(1), [upload(&[0f32], &[1])]).unwrap();
    assert_eq!(download::<f32>(&one[0], &[1]), [1.0]);
}

#[test]
fn nesting_is_limited() {
    let types = [DType::Bool, DType::I32].map(ArrayType::scalar);
    let nested = |depth| {
        let leaf = graph(&types, |_, x| vec![x[1]]);
        (0..depth).fold(leaf.clone(), |inner, _| {
            graph(&types, |b, x| {
                let next = b.binary_with(BinaryOp::Add, x[1], 1.0);
                b.emit_many(Op::Cond(vec![leaf.clone(), inner]), &[x[0], x[0], next]).into_vec()
            })
        })
    };
    let results = run(&*compile(&nested(256)), [upload(&[true], &[]), upload(&[0], &[])]).unwrap();
    assert_eq!(download::<i32>(&results[0], &[]), [256]);
    let error = device().compile(&nested(300), &[false; 2]).err().unwrap();
    assert!(error.message().contains("nest at most 256 deep"), "{error}");
}
