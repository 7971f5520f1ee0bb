use jax_kernels::{
    Combine, ElementType, ElementType::*, Gather, IndexArray, OutOfBounds, Scatter, Windows,
};

use crate::support::{Buffer, ELEMENTS, Random, View, assert_same, extreme};

#[derive(Debug)]
struct Case {
    operand: View,
    index_shape: Vec<usize>,
    indices: Vec<(usize, ElementType, View)>,
    window: Vec<usize>,
    out_of_bounds: OutOfBounds,
}

impl Case {
    fn random(random: &mut Random) -> (Self, Vec<Buffer>) {
        let (shape, index_shape) = match random.below(8) {
            0 => (vec![9, 20], vec![2, 1300]),
            3 if random.below(3) == 0 => (vec![12, 600], vec![120]),
            4 if random.below(4) == 0 => (vec![random.pick(&[64, 75]), 8200], vec![19]),
            1 | 2 => (vec![5, random.pick(&[15, 16, 17, 37, 70, 1100])], random.shape(1, &[7])),
            _ => (
                random.shape(3, &[0, 1, 2, 3, 4, 5, 6, 7]),
                random.shape(3, &[0, 1, 2, 2, 3, 3, 4]),
            ),
        };
        // Columns of so wide a matrix are cut into bands.
        let takes_columns = shape.last() == Some(&8200);
        let window = match takes_columns {
            true => vec![random.pick(&[shape[0], 40]), random.pick(&[1, 3])],
            false => shape
                .iter()
                .map(|&length| random.pick(&[1, 1, length, length, length / 2]))
                .collect(),
        };
        let (mut indices, mut buffers) = (Vec::new(), Vec::new());
        for (axis, &length) in shape.iter().enumerate() {
            if (random.below(3) == 0) != (takes_columns && axis == 0) {
                continue;
            }
            let (element, view) =
                (random.pick(&ELEMENTS[1..9]), View::random(random, &index_shape, true));
            let mut buffer = random.bytes(view.extent * element.size());
            for index in 0..view.extent {
                if random.below(10) != 0 {
                    buffer.set(element, index, random.below(length.min(50) + 2) as f64 - 1.0);
                }
            }
            indices.push((axis, element, view));
            buffers.push(buffer);
        }
        let operand = View::random(random, &shape, false);
        let out_of_bounds = random.pick(&[OutOfBounds::Clamp, OutOfBounds::Drop]);
        (Self { operand, index_shape, indices, window, out_of_bounds }, buffers)
    }

    fn plan<P>(&self, plan: impl FnOnce(&Windows) -> P) -> P {
        let indices = self.indices.iter().map(|(axis, element, view)| IndexArray {
            axis: *axis,
            element: *element,
            strides: &view.strides,
        });
        plan(&Windows {
            operand_shape: &self.operand.shape,
            operand_strides: &self.operand.strides,
            index_shape: &self.index_shape,
            indices: &indices.collect::<Vec<_>>(),
            window: &self.window,
            out_of_bounds: self.out_of_bounds,
        })
    }

    fn pointers(&self, buffers: &mut [Buffer]) -> Vec<*const u8> {
        let pairs = self.indices.iter().zip(buffers);
        pairs
            .map(|((_, element, view), buffer)| {
                buffer.at(view.origin * element.size()).cast_const()
            })
            .collect()
    }

    /// The operand's index for each element of each window, unless that window is dropped.
    fn targets(&self, buffers: &[Buffer]) -> Vec<Option<usize>> {
        let places: Vec<_> = self.indices.iter().map(|(_, _, view)| view.indices()).collect();
        let window = |position: usize| {
            let mut kept = self
                .window
                .iter()
                .zip(&self.operand.shape)
                .all(|(window, length)| window <= length);
            let mut start = vec![0; self.window.len()];
            for ((&(axis, element, _), buffer), places) in
                self.indices.iter().zip(buffers).zip(&places)
            {
                let wanted = buffer.get(element, places[position]);
                start[axis] = (wanted as usize)
                    .min(self.operand.shape[axis].saturating_sub(self.window[axis]));
                kept &= self.out_of_bounds == OutOfBounds::Clamp || start[axis] as f64 == wanted;
            }
            let view = View {
                shape: self.window.clone(),
                strides: self.operand.strides.clone(),
                origin: self.operand.index(&start),
                extent: 0,
            };
            view.indices().into_iter().map(move |index| kept.then_some(index))
        };
        (0..self.index_shape.iter().product()).flat_map(window).collect()
    }
}

#[test]
fn gathers() {
    let random = &mut Random(1);
    for _ in 0..800 {
        let ((case, mut indices), size) = (Case::random(random), random.pick(&[1, 2, 4, 8, 16]));
        let (mut operand, targets) =
            (random.bytes(case.operand.extent * size), case.targets(&indices));
        let mut actual = Buffer::new(targets.len() * size);
        let mut expected = actual.clone();
        let plan = case.plan(|windows| Gather::new(size, windows));
        let [rows, windows, elements] = plan.result_shape();
        assert_eq!(rows * windows * elements, targets.len());
        for (position, target) in targets.into_iter().enumerate() {
            let (window, row) = (position / elements / rows, position / elements % rows);
            let index = (row * windows + window) * elements + position % elements;
            match target {
                Some(target) => expected.copy(size, index, &operand, target),
                None => (0..size).for_each(|byte| expected.set_bits(1, index * size + byte, 0)),
            }
        }
        // SAFETY: each buffer holds its view.
        unsafe {
            plan.run(
                operand.at(case.operand.origin * size),
                &case.pointers(&mut indices),
                actual.at(0),
            )
        };
        assert!(actual == expected, "{size} bytes, {case:?}");
    }
}

#[test]
fn scatters() {
    let random = &mut Random(2);
    for _ in 0..1500 {
        let (case, mut indices) = Case::random(random);
        let combine =
            random.pick(&[Combine::Set, Combine::Add, Combine::Mul, Combine::Min, Combine::Max]);
        let mut element = random.pick(&ELEMENTS);
        if combine == Combine::Mul && !element.is_float() && element.size() >= 4 {
            // Long products of the wider integers are not exact in the reference's `f64`.
            element = if case.index_shape.iter().product::<usize>() > 16 { F32 } else { element };
        }
        let view = View::random(random, &[&case.index_shape[..], &case.window].concat(), true);
        let (mut actual, mut updates) = (
            random.small_numbers(element, case.operand.extent),
            random.small_numbers(element, view.extent),
        );
        if element.is_float() {
            updates.set(element, random.below(view.extent), f64::NAN);
        }
        let mut expected = actual.clone();
        for (source, target) in view.indices().into_iter().zip(case.targets(&indices)) {
            let Some(target) = target else { continue };
            let (old, update) = (expected.get(element, target), updates.get(element, source));
            let new = match combine {
                Combine::Set => update,
                Combine::Add => old + update,
                Combine::Mul => old * update,
                Combine::Min => extreme(f64::min, old, update),
                Combine::Max => extreme(f64::max, old, update),
            };
            expected.set(element, target, new);
        }
        let plan = case.plan(|windows| Scatter::new(element, combine, windows, &view.strides));
        let size = element.size();
        // SAFETY: each buffer holds its view.
        unsafe {
            plan.run(
                actual.at(case.operand.origin * size),
                &case.pointers(&mut indices),
                updates.at(view.origin * size),
            )
        };
        assert_same(element, case.operand.extent, &actual, &expected, &(combine, &case));
    }
}
