//! Reads and updates by every form of index.

#![expect(clippy::reversed_empty_ranges, reason = "negative bounds and steps count backwards")]

use jax::Index;
use jax::jnp::{At, Mode, step};
use jax::prelude::*;
use jax_workspace::{assert_arrays_close, on_each_backend};

use super::{eager_and_compiled, recorded};

fn reads_and_updates(place: &dyn Fn() -> At) -> (Array, Array) {
    let read = place().get();
    let ramp = jnp::arange(read.size()).reshape(read.shape());
    let updates = [place().set(-&read), place().add(&ramp), place().mode(Mode::Clip).max(ramp * 2)];
    (jnp::stack([read, place().fill_value(-1).get()], 0), jnp::stack(updates, 0))
}

fn at(x: &Array, index: impl Index) -> (Array, Array) {
    reads_and_updates(&|| x.at(&index))
}

/// Each row is an index in NumPy's notation, where `a` makes an array, and the same in Rust.
macro_rules! check {
    ($($numpy:literal => $index:expr,)*) => {
        on_each_backend(|| {
            let (x, expected) = (jnp::arange(60).reshape([3, 4, 5]), recorded("indexing"));
            $(
                println!("x[{}]", $numpy);
                for (reads, updates) in eager_and_compiled(&x, |x| at(x, $index)) {
                    assert_arrays_close(&reads, &expected[concat!($numpy, " reads")], 0.0);
                    assert_arrays_close(&updates, &expected[concat!($numpy, " updates")], 0.0);
                }
            )*
        })
    };
}

#[test]
fn integers_and_ranges() {
    check! {
        "1" => 1,
        "-1, 2, -5" => (-1i8, 2usize, -5i64),
        "1, :2" => (1, ..2),
        "1:, -3:-1" => (1.., -3..-1),
        "-9:9, 1:3, :" => (-9..9, 1..=2, ..=-1),
        "2:1" => 2..1,
        "..., 3" => (Ellipsis, 3),
        "None, 1, ..., None, 2:" => (NewAxis, 1, Ellipsis, NewAxis, 2..),
    }
}

#[test]
fn steps() {
    check! {
        "::-1" => step(.., -1),
        "::2, 1::2, ::3" => (step(.., 2), step(1.., 2), step(.., 3)),
        "1, 3:0:-2, 9::-3" => (1, step(3..0, -2), step(9.., -3)),
        ":, 2::-1, :-9:-7" => (.., step(2..=0, -1), step(..-9, -7)),
        "..., 1:3:-1" => (Ellipsis, step(1..3, -1)),
    }
}

#[test]
fn index_arrays() {
    check! {
        "a([2, 0, 2, -2])" => array![2, 0, 2, -2],
        ":, a([[0, 1], [3, 1]])" => (.., array![[0u8, 1], [3, 1]]),
        ":, a([[0], [3]]), a([4, 0, 1])" => (.., array![[0i64], [3]], array![4u32, 0, 1]),
        "a([0, 2]), 1:3, a([1, 4])" => (array![0, 2], 1..3, ndarray::array![1, 4]),
        "1, :, a([0, 3])" => (1, .., array![0, 3]),
        ":, a([1, 2]), None, 0" => (.., array![1, 2], NewAxis, 0),
        ":, a([1, 2]), ..., 0" => (.., array![1, 2], Ellipsis, 0),
        "::-2, a([3, 0, 3]), 1::2" => (step(.., -2), array![3, 0, 3], step(1.., 2)),
        ":, a([], int)" => (.., jnp::arange(0)),
    }
}

#[test]
fn indices_out_of_range() {
    check! {
        "a(7)" => 7,
        "1, a(-9), 1:" => (1, -9, 1..),
        "a([3, -4, 1])" => array![3, -4, 1],
        "a([0, 5, 1]), ::-1, a([9, 2, -1])" => (array![0, 5, 1], step(.., -1), array![9i8, 2, -1]),
    }
}

#[test]
fn masks() {
    check! {
        "a([True, False, True])" => array![true, false, true],
        "..., a([False] * 5)" => (Ellipsis, array![false; 5]),
        "1:, np.eye(4, 5) > 0" => (1.., ndarray::Array2::from_shape_fn((4, 5), |(i, j)| i == j)),
        "a([True, False, True]), :, a([1, 0])" => (array![true, false, true], .., array![1, 0]),
    }
}

#[test]
fn an_index_is_never_cut_to_fewer_bits() {
    on_each_backend(|| {
        let long = jnp::arange(300);
        let far = |x: &Array| {
            let ends = [x.get(1i64 << 32), x.get(u64::MAX), x.get(i64::MIN), x.get(u32::MAX)];
            (jnp::stack(ends, 0), x.get(array![-1i8]), x.at(1i64 << 32).set(-1))
        };
        for (ends, last, updated) in eager_and_compiled(&long, far) {
            assert_eq!(ends.to_vec::<i32>().unwrap(), [299, 299, 0, 299]);
            assert_eq!(last.to_vec::<i32>().unwrap(), [299]);
            assert_arrays_close(&updated, &long, 0.0);
        }
    });
}
