//! General gathers and scatters against StableHLO's definition of them, and slices along one axis.

use jax::prelude::*;
use jax::{Modes, check_grads};
use jax_workspace::{assert_close, on_each_backend};
use lax::{GatherDimensionNumbers, IndexOptions, Mode, ScatterDimensionNumbers};
use ndarray::{ArrayD, Dimension, IxDyn};

use super::{assert_refused, read};

type Axes = &'static [usize];

struct Case {
    operand: Axes,
    indices: Axes,
    sizes: Axes,
    result: Axes,
    /// In the order of the fields of the dimension numbers.
    numbers: [Axes; 5],
}

#[rustfmt::skip]
const CASES: &[Case] = &[
    Case { operand: &[4, 3], indices: &[5, 1], sizes: &[1, 3], result: &[5, 3], numbers: [&[1], &[0], &[0], &[], &[]] },
    Case { operand: &[4, 5, 3], indices: &[2, 3, 2], sizes: &[2, 3, 1], result: &[2, 2, 3, 3], numbers: [&[0, 2], &[2], &[2, 0], &[], &[]] },
    Case { operand: &[3, 4, 2], indices: &[2, 5, 3, 1], sizes: &[1, 2, 1], result: &[2, 2, 5, 3], numbers: [&[1], &[], &[1], &[0, 2], &[2, 0]] },
    Case { operand: &[4], indices: &[1], sizes: &[2], result: &[2], numbers: [&[0], &[], &[0], &[], &[]] },
    Case { operand: &[], indices: &[2, 0], sizes: &[], result: &[2], numbers: [&[]; 5] },
    Case { operand: &[0, 4], indices: &[0, 1], sizes: &[0, 1], result: &[0], numbers: [&[], &[1], &[1], &[0], &[0]] },
];

fn counting(shape: &[usize]) -> Array {
    Array::from(Vec::from_iter((1..=shape.iter().product()).map(|i: usize| i as f64)))
        .reshape(shape)
}

impl Case {
    fn gather(&self) -> GatherDimensionNumbers<'static> {
        GatherDimensionNumbers {
            offset_dims: self.numbers[0],
            collapsed_slice_dims: self.numbers[1],
            start_index_map: self.numbers[2],
            operand_batching_dims: self.numbers[3],
            start_indices_batching_dims: self.numbers[4],
        }
    }

    fn scatter(&self) -> ScatterDimensionNumbers<'static> {
        ScatterDimensionNumbers {
            update_window_dims: self.numbers[0],
            inserted_window_dims: self.numbers[1],
            scatter_dims_to_operand_dims: self.numbers[2],
            operand_batching_dims: self.numbers[3],
            scatter_indices_batching_dims: self.numbers[4],
        }
    }

    /// Indices from -1 to 5, some of which are out of range.
    fn starts(&self) -> ArrayD<i32> {
        let values =
            (0..self.indices.iter().product::<usize>() as i32).map(|i| (3 * i + 2) % 7 - 1);
        ArrayD::from_shape_vec(self.indices, values.collect()).unwrap()
    }

    /// For each element of the windows, its row-major position in the operand, unless it is dropped.
    fn places(&self, mode: Mode) -> Vec<Option<usize>> {
        let ([offsets, collapsed, map, batching, index_batching], starts) =
            (self.numbers, self.starts());
        let place = |point: IxDyn| {
            let batch = (0..point.ndim()).filter(|axis| !offsets.contains(axis));
            let batch: Vec<_> = batch.map(|axis| point[axis]).collect();
            let mut place = vec![0; self.operand.len()];
            for (component, &axis) in map.iter().enumerate() {
                let start = starts[&[&batch[..], &[component]].concat()[..]];
                let clamped = start.clamp(0, (self.operand[axis] - self.sizes[axis]) as i32);
                place[axis] =
                    (start == clamped || mode == Mode::Clip).then_some(clamped as usize)?;
            }
            batching.iter().zip(index_batching).for_each(|(&axis, &own)| place[axis] = batch[own]);
            let kept = (0..place.len())
                .filter(|axis| !collapsed.contains(axis) && !batching.contains(axis));
            kept.zip(offsets).for_each(|(axis, &own)| place[axis] += point[own]);
            Some(
                place
                    .iter()
                    .zip(self.operand)
                    .fold(0, |flat, (index, length)| flat * length + index),
            )
        };
        ndarray::indices(self.result).into_iter().map(place).collect()
    }
}

#[test]
fn gather_follows_its_dimension_numbers() {
    on_each_backend(|| {
        for case in CASES {
            for mode in [Mode::Clip, Mode::Fill] {
                let got = lax::gather(
                    counting(case.operand),
                    case.starts(),
                    case.gather(),
                    case.sizes,
                    mode,
                );
                let value =
                    |place: Option<usize>| place.map_or(f64::NAN, |place| place as f64 + 1.0);
                assert_eq!(got.shape(), case.result);
                assert_close(&got, &Vec::from_iter(case.places(mode).into_iter().map(value)), 0.0);
            }
        }
        let options = IndexOptions { fill_value: Some((-7).into()), ..Mode::Fill.into() };
        let far = lax::gather(counting(&[4]), array![u64::MAX], CASES[3].gather(), &[2], options);
        assert_close(&far, &[-7.0; 2], 0.0);
    });
}

#[test]
fn scatter_follows_its_dimension_numbers() {
    type Scatter = fn(Array, Array, Array, ScatterDimensionNumbers, Mode) -> Array;
    type Row = (Scatter, fn(f64, f64) -> f64, Mode);
    let rows: [Row; 5] = [
        (lax::scatter_add, |x, y| x + y, Mode::Drop),
        (lax::scatter_add, |x, y| x + y, Mode::Clip),
        (lax::scatter_mul, |x, y| x * y, Mode::Drop),
        (lax::scatter_min, f64::min, Mode::Clip),
        (lax::scatter_max, f64::max, Mode::Drop),
    ];
    on_each_backend(|| {
        for case in CASES {
            for (scatter, combine, mode) in rows {
                let (x, updates) = (counting(case.operand), counting(case.result));
                let mut expected = read::<f64>(&x);
                for (place, update) in case.places(mode).into_iter().zip(read(&updates)) {
                    place.inspect(|&place| expected[place] = combine(expected[place], update));
                }
                assert_close(
                    &scatter(x, case.starts().into(), updates, case.scatter(), mode),
                    &expected,
                    1e-15,
                );
            }
        }
        let set =
            lax::scatter(jnp::arange(4), array![9], array![7, 8], CASES[3].scatter(), Mode::Clip);
        assert_eq!(read::<i32>(&set), [0, 1, 7, 8]);
    });
}

#[test]
fn gather_and_scatter_are_differentiated_and_batched() {
    on_each_backend(|| {
        let case = &CASES[2];
        let f = |x: &Array| {
            let windows = lax::gather(x, case.starts(), case.gather(), case.sizes, Mode::Clip);
            lax::scatter_add(x, case.starts(), windows.sin(), case.scatter(), Mode::Drop)
        };
        check_grads(f, &counting(case.operand), 1, Modes::Both).unwrap();
        let pairs =
            vmap(|i: &Array| lax::gather(counting(&[4]), i, CASES[3].gather(), &[2], Mode::Clip));
        assert_close(&pairs(&array![[2], [0]]), &[3.0, 4.0, 1.0, 2.0], 0.0);
    });
}

#[test]
fn a_clipped_scatter_max_has_a_finite_gradient() {
    on_each_backend(|| {
        let (inserted_window_dims, scatter_dims_to_operand_dims) = (&[0], &[0]);
        let numbers = ScatterDimensionNumbers {
            inserted_window_dims,
            scatter_dims_to_operand_dims,
            ..Default::default()
        };
        let slope = grad_at(&array![6.0, 0.0], |updates| {
            lax::scatter_max(array![1.0, 9.0, 2.0], array![[-7], [5]], updates, numbers, Mode::Clip)
                .dot(array![10.0, 20.0, 30.0])
        });
        assert_close(&slope, &[10.0, 0.0], 0.0);
    });
}

#[test]
fn wrong_dimension_numbers_are_refused() {
    let (case, x) = (&CASES[0], counting(&[4, 3]));
    let gather = |numbers, sizes| lax::gather(&x, case.starts(), numbers, sizes, Mode::Clip);
    let right = case.gather();
    assert_refused("length 1 on axis 0", || gather(right, &[2, 3]));
    assert_refused("must fit in float64[4,3]", || gather(right, &[1, 4]));
    assert_refused("distinct and below 2", || {
        gather(GatherDimensionNumbers { start_index_map: &[2], ..right }, &[1, 3])
    });
    assert_refused("a window axis or be left out", || {
        gather(GatherDimensionNumbers { offset_dims: &[], ..right }, &[1, 3])
    });
    assert_refused("the updates must be float64", || {
        lax::scatter(&x, case.starts(), &x, case.scatter(), Mode::Drop)
    });
}

#[test]
fn one_axis_is_sliced_and_updated() {
    on_each_backend(|| {
        let x = array![[0, 1, 2, 3], [4, 5, 6, 7]];
        let rows: [(Array, &str); 8] = [
            (lax::slice_in_dim(&x, -3, 4, 2, 1), "[[1 3] [5 7]]"),
            (lax::index_in_dim(&x, -1, 0, true), "[[4 5 6 7]]"),
            (lax::split(&x, &[1, 0, 3], 1).remove(2), "[[1 2 3] [5 6 7]]"),
            (lax::dynamic_slice_in_dim(&x, 9, 2, 1), "[[2 3] [6 7]]"),
            (
                lax::dynamic_update_slice_in_dim(&x, array![[9], [8]], -1, 1),
                "[[0 1 2 9] [4 5 6 8]]",
            ),
            (lax::dynamic_update_index_in_dim(&x, array![9, 8], 1, 1), "[[0 9 2 3] [4 8 6 7]]"),
            (
                vmap_at(array![3, 0], |i| lax::dynamic_index_in_dim(&x, i, 1, false)),
                "[[3 7] [0 4]]",
            ),
            (lax::squeeze(lax::expand_dims(&x, &[3, 0]), &[0, 3]), "[[0 1 2 3] [4 5 6 7]]"),
        ];
        for (got, expected) in rows {
            assert_eq!(got.to_string().replace('\n', ""), expected);
        }
        assert_refused("must add up", || lax::split(&x, &[usize::MAX, 5], 1));
        assert_refused("-5 must lie within axis 1", || lax::index_in_dim(&x, -5, 1, false));
        assert_refused("axes of length 1", || lax::squeeze(&x, &[2]));
        assert_refused("axis 2 must be below", || lax::dynamic_slice_in_dim(&x, 0, 1, 2));
    });
}
