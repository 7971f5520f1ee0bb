//! Index expressions, updates through `at`, and the functions that take and put.

use jax::jnp::{Mode, OutOfRange, step};
use jax::prelude::*;

const MODES: [OutOfRange; 3] = [OutOfRange::Drop, OutOfRange::Clip, OutOfRange::Wrap];

family! {
    let wild = "iarray([-9, -1, 1, 3, 7])";
    let order = "iarray([[2, 0], [-1, 5]])";

    (cube) "cube[-1, ::-2, None, 1:], cube[..., 9:]" => (cube.get((-1, step(.., -2), NewAxis, 1..)), cube.get((Ellipsis, 9..)));
    (cube, indices) "cube[:, indices, indices], cube[0, :, indices]" => (cube.get((.., indices, indices)), cube.get((0, .., indices)));
    (cube, indices) "cube[indices[:2, None] // 2, ..., indices]" => cube.get((indices.get((..2, NewAxis)) / 2, Ellipsis, indices));
    (cube, mask) "cube[mask], cube[:, mask[0], 1:]" => (cube.get(mask), cube.get((.., mask.get(0), 1..))), eager;
    (v, wild) "v[wild]" => v.get(wild), no_gradient;
    (v, wild) "[v.at[wild].get(mode=m) for m in ('clip', 'fill', 'drop')]" => [Mode::Clip, Mode::Fill, Mode::Drop].map(|mode| v.at(wild).mode(mode).get());
    (i, bytes, mask) "[x.at[5].get(mode='fill') for x in (i, bytes, mask)]" => [i, bytes, mask].map(|x| x.at(5).mode(Mode::Fill).get());
    (v, wild) "v.at[wild].get(mode='fill', fill_value=2)" => v.at(wild).fill_value(2).get();
    (v, w, wild) "[v.at[wild].add(w[:5], mode=m) for m in ('clip', 'fill', 'drop')]" => [Mode::Clip, Mode::Fill, Mode::Drop].map(|mode| v.at(wild).mode(mode).add(w.get(..5)));
    (v, w, wild) "v.at[wild].set(w[:5]), v.at[7].set(w[0], mode='clip')" => (v.at(wild).set(w.get(..5)), v.at(7).mode(Mode::Clip).set(w.get(0)));
    (v, w, indices) "v.at[indices].min(w[:5]), v.at[indices].max(w[:5])" => (v.at(indices).min(w.get(..5)), v.at(indices).max(w.get(..5)));
    (v, w, indices) "v.at[indices].subtract(w[:5])" => v.at(indices).subtract(w.get(..5));
    (bytes) "bytes.at[0].subtract(2)" => bytes.at(0).subtract(2);
    (v, indices) "v.at[indices].multiply(3), v.at[indices].divide(2), v.at[indices].power(2)" => (v.at(indices).multiply(3), v.at(indices).divide(2), v.at(indices).power(2));
    (positive, v) "positive.at[1].divide(v), positive.at[:, ::2].power(v[:2])" => (positive.at(1).divide(v), positive.at((.., step(.., 2))).power(v.get(..2)));
    (i) "i.at[9].divide(2), i.at[0, 0].divide(2), i.at[1].power(3)" => (i.at(9).divide(2), i.at((0, 0)).divide(2), i.at(1).power(3));
    (v, indices) "v.at[indices].apply(jnp.sin), v.at[1:].apply(jnp.exp)" => (v.at(indices).apply(jnp::sin), v.at(1..).apply(jnp::exp)), no_gradient;
    (a, mask) "a.at[mask].set(0), a.at[mask].divide(4)" => (a.at(mask).set(0), a.at(mask).divide(4)), eager;

    (a, order) "jnp.take(a, order), jnp.take(a, order, 1)" => (jnp::take(a, order, ..), jnp::take(a, order, 1));
    (v, wild) "[jnp.take(v, wild, mode=m) for m in ('fill', 'clip', 'wrap')]" => MODES.map(|mode| jnp::take_with(v, wild, 0, mode));
    (empty, indices) "jnp.take(empty, indices, 1)" => jnp::take(empty, indices, 1);
    (a, order) "jnp.take_along_axis(a, order, -1), jnp.take_along_axis(a, order[:1], 1)" => (jnp::take_along_axis(a, order, -1), jnp::take_along_axis(a, order.get(..1), 1));
    (a, s, order) "jnp.put_along_axis(a, order, s, 1, inplace=False)" => jnp::put_along_axis(a, order, s, 1);
    (a, v, wild) "jnp.put(a, wild[::2], v[:2], inplace=False)" => jnp::put(a, wild.get(step(.., 2)), v.get(..2));
    (w, wild) "[w.at[wild].set(9)] + [jnp.put(w, wild, 9, m, inplace=False) for m in ('clip', 'wrap')]" => MODES.map(|mode| jnp::put_with(w, wild, 9, mode));
    (a, mask, v) "jnp.place(a, mask, v[:2], inplace=False)" => jnp::place(a, mask, v.get(..2));
    (j, a, v, s) "[jnp.choose(j, [a, v, s], mode=m) for m in ('clip', 'wrap')]" => [OutOfRange::Clip, OutOfRange::Wrap].map(|mode| jnp::choose(j, [a, v, s], mode));
    (wild, n) "[jnp.ravel_multi_index((wild, n), (4, 3), m) for m in ('clip', 'wrap')]" => [OutOfRange::Clip, OutOfRange::Wrap].map(|mode| jnp::ravel_multi_index([wild, n], [4, 3], mode));
    (wild) "jnp.unravel_index(wild, (2, 1, 3))" => jnp::unravel_index(wild, [2, 1, 3]);
}
