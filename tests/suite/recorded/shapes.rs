//! Changing shapes, joining and splitting, rearranging and padding.

use jax::jnp::{Ends, PadMode};
use jax::prelude::*;

family! {
    let sparse = "iarray([[0, 0, 0, 0], [0, 3, 0, 0], [0, 0, 4, 0]])";

    (cube) "cube.reshape(4, -1), jnp.ravel(cube)" => (jnp::reshape(cube, (4, -1)), jnp::ravel(cube));
    (cube) "cube.T, jnp.permute_dims(cube, (1, -1, 0))" => (jnp::transpose(cube), jnp::permute_dims(cube, [1, -1, 0]));
    (cube) "jnp.matrix_transpose(cube), jnp.swapaxes(cube, 0, 1)" => (jnp::matrix_transpose(cube), jnp::swapaxes(cube, 0, 1));
    (cube) "jnp.moveaxis(cube, 0, -1), jnp.moveaxis(cube, (2, 0), (1, 2))" => (jnp::moveaxis(cube, 0, -1), jnp::moveaxis(cube, [2, 0], [1, 2]));
    (cube) "[jnp.rollaxis(cube, 1, k) for k in (0, -1, 3)]" => [0, -1, 3].map(|k| jnp::rollaxis(cube, 1, k));
    (v) "jnp.squeeze(jnp.expand_dims(v, (0, -1)), 0)" => jnp::squeeze(jnp::expand_dims(v, [0, -1]), 0);
    (v) "jnp.squeeze(v.reshape(1, 3, 1))" => jnp::squeeze(v.reshape([1, 3, 1]), ..);
    (v) "jnp.broadcast_to(v, (2, 3))" => jnp::broadcast_to(v, [2, 3]);
    (v, i) "jnp.broadcast_arrays(v, i[:, :1])" => jnp::broadcast_arrays([v, &i.get((.., ..1))]);
    () "jnp.ones(jnp.broadcast_shapes((2, 1), (3,), ()))" => jnp::ones(jnp::broadcast_shapes([&[2, 1][..], &[3], &[]]));
    (s, v) "jnp.atleast_1d(s), jnp.atleast_2d(v)" => (jnp::atleast_1d(s), jnp::atleast_2d(v));
    (s, v, a) "[jnp.atleast_3d(x) for x in (s, v, a)]" => [s, v, a].map(jnp::atleast_3d);

    (a, i, empty) "jnp.concatenate([a, empty, i])" => jnp::concatenate([a, empty, i], 0);
    (a, b) "jnp.concat([a, b], axis=-1), jnp.stack([a, b], -1)" => (jnp::concat([a, b], -1), jnp::stack([a, b], -1));
    (s, v, a) "jnp.hstack([s, v]), jnp.hstack([a, a])" => (jnp::hstack([s, v]), jnp::hstack([a, a]));
    (v, a) "jnp.vstack([v, a]), jnp.dstack([a, a])" => (jnp::vstack([v, a]), jnp::dstack([a, a]));
    (v, square) "jnp.column_stack([v, square])" => jnp::column_stack([v, square]);
    (s, v, a, i) "jnp.block([[s, v], [a, i[:, :1]]])" => jnp::block([[s, v], [a, &i.get((.., ..1))]]);
    (v, a) "jnp.append(v, a), jnp.append(a, a, 1)" => (jnp::append(v, a, ..), jnp::append(a, a, 1));
    (cube) "jnp.split(cube, 2, -1), jnp.hsplit(cube, 3)" => (jnp::split::<2>(cube, -1), jnp::hsplit::<3>(cube));
    (cube) "jnp.vsplit(cube, 2), jnp.dsplit(cube, 1)" => (jnp::vsplit::<2>(cube), jnp::dsplit::<1>(cube));
    (w, v) "jnp.array_split(w, 3), jnp.array_split(v, 4)" => (jnp::array_split(w, 3, 0), jnp::array_split(v, 4, 0));
    (w) "jnp.split(w, [2, 2, 6])" => jnp::split_at(w, [2, 2, 6], 0);
    (a, empty) "jnp.unstack(a, axis=1), jnp.unstack(empty)" => (jnp::unstack(a, 1), jnp::unstack(empty, 0));

    (a) "jnp.flip(a), jnp.fliplr(a), jnp.flipud(a)" => (jnp::flip(a, ..), jnp::fliplr(a), jnp::flipud(a));
    (a) "[jnp.rot90(a, k) for k in (-1, 0, 1, 6)]" => [-1, 0, 1, 6].map(|k| jnp::rot90(a, k));
    (cube) "jnp.rot90(cube, 1, (2, 1))" => jnp::rot90_with(cube, 1, [2, 1]);
    (a, empty) "jnp.roll(a, -8), jnp.roll(empty, 1, 0)" => (jnp::roll(a, -8, ..), jnp::roll(empty, 1, 0));
    (cube) "jnp.roll(cube, (1, 3), (-1, 1)), jnp.roll(cube, 1, (0, 2))" => (jnp::roll(cube, array![1, 3], [-1, 1]), jnp::roll(cube, 1, [0, 2]));
    (a, n) "jnp.roll(a, -5 * n, 1)" => jnp::roll(a, -5 * n, 1);
    (a) "jnp.tile(a, 2), jnp.tile(a, (2, 1, 2)), jnp.tile(a, (0, 1))" => (jnp::tile(a, 2), jnp::tile(a, [2, 1, 2]), jnp::tile(a, [0, 1]));
    (a) "jnp.repeat(a, 2), jnp.repeat(a, 2, 0), jnp.repeat(a, 0, 1)" => (jnp::repeat(a, 2, ..), jnp::repeat(a, 2, 0), jnp::repeat(a, 0, 1));
    (a) "jnp.repeat(a, iarray([0, 3, 0]), 1)" => jnp::repeat(a, array![0, 3, 0], 1);
    (w, indices) "[jnp.repeat(w[:5], indices, total_repeat_length=k) for k in (3, 7)]" => [3, 7].map(|k| jnp::repeat_with(w.get(..5), indices, 0, k));
    (a, empty) "jnp.resize(a, (2, 7)), jnp.resize(a, 2), jnp.resize(empty, 2)" => (jnp::resize(a, [2, 7]), jnp::resize(a, 2), jnp::resize(empty, 2));
    (a, v, n) "jnp.insert(a, n, v), jnp.insert(a, -1, v[:2], 1)" => (jnp::insert(a, n, v, ..), jnp::insert(a, -1, v.get(..2), 1));
    (v, w, indices) "jnp.insert(v, indices, w[:5])" => jnp::insert(v, indices, w.get(..5), 0);
    (i) "jnp.insert(i, iarray([2]), 9, 0)" => jnp::insert(i, array![2], 9, 0);
    (a, n) "jnp.delete(a, -2), jnp.delete(a, n, 1, assume_unique_indices=True)" => (jnp::delete(a, -2, ..), jnp::delete(a, n, 1));
    (w) "jnp.delete(w, iarray([1, -6, 4]))" => jnp::delete(w, array![1, -6, 4], 0);
    (a, mask) "jnp.delete(a, mask[0], 1)" => jnp::delete(a, mask.get(0), 1), eager;
    (sparse) "[jnp.trim_zeros(sparse, t) for t in ('f', 'b', 'fb')]" => [Ends::Front, Ends::Back, Ends::Both].map(|ends| jnp::trim_zeros(sparse, ends)), eager;
    (sparse) "jnp.trim_zeros(sparse[0])" => jnp::trim_zeros(sparse.get(0), Ends::Both), eager;

    (a, mask, empty) "jnp.pad(a, 1), jnp.pad(mask, (0, 1)), jnp.pad(empty, 1)" => (jnp::pad(a, 1), jnp::pad(mask, (0, 1)), jnp::pad(empty, 1));
    (a, s) "jnp.pad(a, [(0, 1), (2, 0)], constant_values=s)" => jnp::pad_with(a, [(0, 1), (2, 0)], PadMode::Constant(s.clone()));
    (a) "jnp.pad(a, (2, 1), 'edge')" => jnp::pad_with(a, (2, 1), PadMode::Edge);
    (a) "jnp.pad(a, [(1, 0), (7, 2)], 'wrap')" => jnp::pad_with(a, [(1, 0), (7, 2)], PadMode::Wrap);
    (a) "jnp.pad(a, [(1, 2), (9, 2)], 'reflect'), jnp.pad(a[:1], 1, 'reflect')" => (jnp::pad_with(a, [(1, 2), (9, 2)], PadMode::Reflect), jnp::pad_with(a.get(..1), 1, PadMode::Reflect));
    (v) "jnp.pad(v, (3, 10), 'symmetric')" => jnp::pad_with(v, (3, 10), PadMode::Symmetric);
    (v) "jnp.pad(v, (2, 9), 'reflect', reflect_type='odd')" => jnp::pad_with(v, (2, 9), PadMode::ReflectOdd);
    (indices) "jnp.pad(indices[:3], (10, 2), 'symmetric', reflect_type='odd')" => jnp::pad_with(indices.get(..3), (10, 2), PadMode::SymmetricOdd);
    (a, i) "[jnp.pad(x, (2, 1), 'linear_ramp', end_values=3) for x in (a, i)]" => [a, i].map(|x| jnp::pad_with(x, (2, 1), PadMode::LinearRamp(3.into())));
    (a) "[jnp.pad(a, 1, m) for m in ('maximum', 'minimum')]" => [PadMode::Maximum, PadMode::Minimum].map(|mode| jnp::pad_with(a, 1, mode));
    (a, i) "[jnp.pad(x, 1, 'mean') for x in (a, i)]" => [a, i].map(|x| jnp::pad_with(x, 1, PadMode::Mean));
    (mask) "[jnp.pad(mask, 1, mode) for mode in ('mean', 'median', 'linear_ramp')]" => [PadMode::Mean, PadMode::Median, PadMode::LinearRamp(0.into())].map(|mode| jnp::pad_with(mask, 1, mode));
    (a, i) "[jnp.pad(x, 1, 'median') for x in (a, i)]" => [a, i].map(|x| jnp::pad_with(x, 1, PadMode::Median));

    (cube) "jnp.apply_along_axis(lambda x: jnp.outer(x, x[:1]), 1, cube)" => jnp::apply_along_axis(|x| jnp::outer(&x, x.get(..1)), 1, cube);
    (cube) "jnp.apply_over_axes(jnp.sum, cube, (0, -1))" => jnp::apply_over_axes(jnp::sum, cube, [0, -1]);
}
