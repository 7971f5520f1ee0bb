//! Sorting, searching, sets and packed bits.

use jax::jnp::{BitOrder, Order, Side, UniqueOptions};
use jax::prelude::*;

fn along(axis: isize, size: usize) -> UniqueOptions {
    UniqueOptions { axis: Some(axis), ..size.into() }
}

family! {
    let ties = "iarray([[4, 1, 4, 2], [1, 0, 1, 2], [4, 1, 4, 2]])";
    let odd = "farray([2, nan, -1, 2, nan, inf])";
    let many = "iarray(np.arange(40) * 37 % 50)";

    (cube, edges) "jnp.sort(cube, 1), jnp.argsort(edges)" => (jnp::sort(cube, 1), jnp::argsort(edges, 0));
    (w, odd) "[jnp.sort(x, descending=True) for x in (w, odd)]" => [w, odd].map(|x| jnp::sort_with(x, 0, Order::Descending));
    (ties, odd) "[jnp.argsort(x, descending=True) for x in (ties, odd)]" => [ties, odd].map(|x| jnp::argsort_with(x, -1, Order::Descending));
    (j, mask) "jnp.lexsort([j, mask])" => jnp::lexsort([j, mask], -1);
    (z, i) "jnp.sort_complex(z), jnp.sort_complex(i)" => (jnp::sort_complex(z), jnp::sort_complex(i)), no_gradient;
    (w, cube) "jnp.partition(w, 2), jnp.partition(cube, -1, 1)" => (jnp::partition(w, 2, 0), jnp::partition(cube, -1, 1));
    (w, cube) "jnp.argpartition(w, 2), jnp.argpartition(cube, 0, 1)" => (jnp::argpartition(w, 2, 0), jnp::argpartition(cube, 0, 1));

    (w, a) "jnp.searchsorted(jnp.sort(w), a), jnp.searchsorted(w[:0], a)" => (jnp::searchsorted(w.sort(0), a), jnp::searchsorted(w.get(..0), a));
    (odd, edges) "[jnp.searchsorted(jnp.sort(odd), jnp.append(odd, edges), s) for s in ('left', 'right')]" => [Side::Left, Side::Right].map(|side| jnp::searchsorted_with(odd.sort(0), jnp::append(odd, edges, 0), side));
    (i, empty) "jnp.nonzero(i), jnp.nonzero(empty)" => (jnp::nonzero(i), jnp::nonzero(empty)), eager;
    (mask) "jnp.nonzero(mask, size=2), jnp.nonzero(mask, size=5, fill_value=-1)" => (jnp::nonzero_with(mask, 2), jnp::nonzero_with(mask, (5, -1)));
    (mask, s) "jnp.flatnonzero(mask), jnp.argwhere(mask), jnp.argwhere(s)" => (jnp::flatnonzero(mask), jnp::argwhere(mask), jnp::argwhere(s)), eager;
    (edges, mask) "jnp.flatnonzero(edges, size=7), jnp.argwhere(mask, size=4)" => (jnp::flatnonzero_with(edges, 7), jnp::argwhere_with(mask, 4));
    (a, mask) "jnp.compress(mask[0, :2], a, 1), jnp.extract(mask, a)" => (jnp::compress(mask.get((0, ..2)), a, 1), jnp::extract(mask, a)), eager;
    (a, mask) "jnp.compress(mask[0], a, 1, size=3), jnp.extract(mask, a, size=4, fill_value=7)" => (jnp::compress_with(mask.get(0), a, 1, 3), jnp::extract_with(mask, a, (4, 7)));

    (odd, empty) "jnp.unique(odd), jnp.unique_values(odd), jnp.unique(empty)" => (jnp::unique(odd), jnp::unique_values(odd), jnp::unique(empty)), eager;
    (ties) "jnp.unique_all(ties), jnp.unique_counts(ties), jnp.unique_inverse(ties)" => (jnp::unique_all(ties), jnp::unique_counts(ties), jnp::unique_inverse(ties)), eager;
    (w, mask) "jnp.unique(w, size=9), jnp.unique(mask, size=2)" => (jnp::unique_with(w, 9), jnp::unique_with(mask, 2));
    (ties) "jnp.unique(ties, size=6, fill_value=-1)" => jnp::unique_with(ties, (6, -1));
    (ties) "[jnp.unique(ties, True, True, True, size=k) for k in (2, 6)]" => [2, 6].map(|size| jnp::unique_all_with(ties, size));
    (ties) "[jnp.unique(ties, True, True, True, k, size=3) for k in (0, 1)]" => [0, 1].map(|axis| jnp::unique_all_with(ties, along(axis, 3)));
    (i, j, odd) "jnp.isin(i, j), jnp.isin(odd, odd[:2]), jnp.isin(i, j[:0])" => (jnp::isin(i, j), jnp::isin(odd, odd.get(..2)), jnp::isin(i, j.get(..0)));
    (many) "jnp.isin(many + 5, many)" => jnp::isin(many + 5, many);
    (j, ties) "jnp.union1d(j, ties), jnp.intersect1d(j, ties)" => (jnp::union1d(j, ties), jnp::intersect1d(j, ties)), eager;
    (odd, edges) "jnp.setdiff1d(odd, edges), jnp.setxor1d(odd, edges[2:])" => (jnp::setdiff1d(odd, edges), jnp::setxor1d(odd, edges.get(2..))), eager;
    (j, ties) "jnp.union1d(j, ties, size=9), jnp.intersect1d(j, ties, size=3)" => (jnp::union1d_with(j, ties, 9), jnp::intersect1d_with(j, ties, 3));
    (j, ties) "jnp.setdiff1d(j, ties, size=4), jnp.setxor1d(j, ties, size=7, fill_value=9)" => (jnp::setdiff1d_with(j, ties, 4), jnp::setxor1d_with(j, ties, (7, 9)));

    (ties, mask) "jnp.packbits(ties), jnp.packbits(mask, 0, 'little')" => (jnp::packbits(ties, ..), jnp::packbits_with(mask, 0, BitOrder::Little));
    (bytes) "jnp.unpackbits(bytes), jnp.unpackbits(bytes, 0, bitorder='little')" => (jnp::unpackbits(bytes, ..), jnp::unpackbits_with(bytes, 0, BitOrder::Little));
}
