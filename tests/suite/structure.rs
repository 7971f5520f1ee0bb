//! What the structural functions of `jnp` do that JAX's recorded results cannot show.

use jax::ErrorKind;
use jax::jnp::{OutOfRange, PadMode, Side, arange, ones};
use jax::prelude::*;

type Refusal = (fn() -> Array, &'static str);
type Traced = fn(&Array) -> Array;

#[test]
fn bad_arguments_are_named() {
    let refusals: &[Refusal] = &[
        (|| jnp::einsum("ij,j", [ones([2, 3])]), "names 2 operands, got 1"),
        (|| jnp::einsum("i", [ones([2, 3])]), "must name each axis of float32[2,3]"),
        (|| jnp::einsum("ii", [ones([1, 3])]), "the axes of `i` must have one length"),
        (|| jnp::einsum("i,i", [ones(2), ones(3)]), "got 2 and then 3"),
        (|| jnp::einsum("i->j", [ones(2)]), "`j` is in no operand"),
        (|| jnp::einsum("i->ii", [ones(2)]), "has `i` twice"),
        (|| jnp::einsum("..i", [ones(2)]), "only letters and one `...`"),
        (|| jnp::einsum("", vec![1; 65]), "from 1 to 64 operands"),
        (|| jnp::tensordot(ones([2, 3]), ones([2, 3]), 1), "must have equal lengths"),
        (|| jnp::cross(ones(4), ones(4), 0), "must have length 3"),
        (|| jnp::arange_by(0, 1, 0), "must not be zero"),
        (|| jnp::arange_by(0, 1e30, 1e-30), "too large"),
        (|| jnp::eye(usize::MAX), "too large"),
        (|| jnp::tile(ones(4), usize::MAX), "too large"),
        (|| jnp::repeat(ones(4), usize::MAX, 0), "too large"),
        (|| jnp::repeat(ones(2), array![1, -1], 0), "must not be negative"),
        (|| jnp::diagflat(ones(2), i64::MIN), "too large"),
        (|| jnp::pad(ones(2), -1), "neither negative"),
        (|| jnp::pad_with(ones(0), 1, PadMode::Edge), "empty axis 0"),
        (|| jnp::array_split(ones(2), usize::MAX, 0).remove(0), "parts"),
        (|| jnp::delete(ones(2), 2, 0), "2 is out of range"),
        (|| jnp::roll(ones([2, 2]), array![1, 1, 1], [0, 1]), "one shift"),
        (|| jnp::take(ones(2), 0.5, 0), "the indices must be integers"),
        (|| jnp::take_along_axis(ones([2, 2]), array![0], 0), "the array's rank"),
        (|| jnp::partition(ones(2), 2, 0), "2 is out of range"),
        (|| jnp::unpackbits(arange(2), 0), "needs uint8"),
    ];
    for (call, expected) in refusals {
        let error = jax::catch(call).expect_err(expected);
        assert!(error.message().contains(expected), "{error} lacks {expected:?}");
        assert_eq!(error.location().map(|place| place.file()), Some(file!()), "{error}");
    }
}

#[test]
fn a_size_that_depends_on_traced_data_is_refused_with_the_remedy() {
    let refusals: [(Traced, _); 7] = [
        (|x| x.get(x.gt(0)), "jnp::extract_with"),
        (|x| x.at(x.gt(0)).set(0), "jnp::where_"),
        (|x| jnp::unique(x), "jnp::unique_with"),
        (|x| jnp::flatnonzero(x), "jnp::flatnonzero_with"),
        (|x| jnp::setdiff1d(x, 1), "jnp::setdiff1d_with"),
        (|x| jnp::repeat(x, x, 0), "jnp::repeat_with"),
        (|x| jnp::delete(x, x, 0), "jnp::compress_with"),
    ];
    for (function, remedy) in refusals {
        let error = jax::catch(|| vmap(function)(&array![[0, 1]])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Trace);
        assert!(error.message().contains(remedy), "{error}");
    }
}

#[test]
fn a_new_array_goes_to_the_device_that_is_named() -> jax::Result<()> {
    for device in ["cpu", "xla-cpu"].into_iter().flat_map(jax::devices_of).flatten() {
        let x = jnp::ones_with(2, device);
        let made = [
            jnp::zeros_like(&x),
            jnp::full_with((), 1, x.device()),
            jnp::arange_with(1, 3, 1, (DType::F32, device)),
            jnp::eye_with([2, 2], 0, device),
            x.to_device(None)?,
        ];
        assert!(made.iter().all(|array| (array + 1).device() == Some(device)));
    }
    Ok(())
}

#[test]
fn searchsorted_agrees_with_partition_point_at_every_length() -> jax::Result<()> {
    for length in 0..20 {
        let sorted: Vec<i32> = (0..length).map(|i| i / 2 * 2).collect();
        for (side, reach) in [(Side::Left, 0), (Side::Right, 1)] {
            let found = jnp::searchsorted_with(Array::from(&sorted[..]), arange(22) - 1, side);
            let place = |value| sorted.partition_point(|&x| x < value + reach) as i32;
            assert_eq!(found.to_vec::<i32>()?, Vec::from_iter((-1..21).map(place)));
        }
    }
    Ok(())
}

#[test]
fn a_dropped_index_ravels_to_the_size() -> jax::Result<()> {
    let flat =
        jnp::ravel_multi_index([array![1, -1, 2], array![0, 2, 0]], [2, 3], OutOfRange::Drop);
    assert_eq!(flat.to_vec::<i32>()?, [3, 5, 6]);
    Ok(())
}

#[test]
fn repeated_applications_have_a_gradient() -> jax::Result<()> {
    let total = |x: &Array| x.at(array![0, 0, 1]).apply(|x| x.square()).sum(..);
    // The derivatives of x^4, x^2 and x.
    assert_eq!(grad(total)(&array![2.0, 3.0, 4.0]).to_vec::<f32>()?, [32.0, 6.0, 1.0]);
    Ok(())
}
