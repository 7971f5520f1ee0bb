//! Products of vectors, matrices and tensors.

use jax::prelude::*;

family! {
    (a, square, v) "a @ square, v @ square, a @ v" => (jnp::matmul(a, square), jnp::matmul(v, square), jnp::matmul(a, v));
    (a, cube, empty) "a @ cube, empty.T @ empty" => (jnp::matmul(a, cube), jnp::matmul(empty.t(), empty));
    (i, mask) "i @ i.T, mask @ mask.T" => (jnp::matmul(i, i.t()), jnp::matmul(mask, mask.t()));
    (a, cube, s) "jnp.dot(a, cube), jnp.dot(s, a)" => (jnp::dot(a, cube), jnp::dot(s, a));
    (a, v, s) "jnp.outer(a, v), jnp.inner(a, v), jnp.inner(s, v)" => (jnp::outer(a, v), jnp::inner(a, v), jnp::inner(s, v));
    (z, a) "jnp.vdot(z, a.T), jnp.vecdot(z, a, axis=0)" => (jnp::vdot(z, a.t()), jnp::vecdot(z, a, 0));
    (v, i) "jnp.vecdot(v, i)" => jnp::vecdot(v, i, -1);
    (square, a, cube) "jnp.matvec(square, a), jnp.matvec(cube.mT, a)" => (jnp::matvec(square, a), jnp::matvec(cube.mt(), a));
    (z, square, cube) "jnp.vecmat(z, square), jnp.vecmat(z, cube)" => (jnp::vecmat(z, square), jnp::vecmat(z, cube));
    (a, cube, v) "jnp.tensordot(a, cube, 2), jnp.tensordot(v, a, 0)" => (jnp::tensordot(a, cube, 2), jnp::tensordot(v, a, 0));
    (a, cube) "jnp.tensordot(cube, a.T, ([1, 0], [0, -1]))" => jnp::tensordot(cube, a.t(), ([1, 0], [0, -1]));
    (a, i, v) "jnp.kron(a, i), jnp.kron(v, a)" => (jnp::kron(a, i), jnp::kron(v, a));
    (a, v, i) "jnp.cross(a, v), jnp.cross(a.T, i.T, axis=0)" => (jnp::cross(a, v, -1), jnp::cross(a.t(), i.t(), 0));

    (a, cube) "jnp.einsum('bi,bij->jb', a, cube)" => jnp::einsum("bi,bij->jb", [a, cube]);
    (a, square) "jnp.einsum('zj, jB', a, square)" => jnp::einsum("zj, jB", [a, square]);
    (square) "[jnp.einsum(s, square) for s in ('ii', 'ii->i', 'ji', 'ij->')]" => ["ii", "ii->i", "ji", "ij->"].map(|s| jnp::einsum(s, [square]));
    (cube, v) "jnp.einsum('iji,i->ji', cube[:, :, :2], v[:2])" => jnp::einsum("iji,i->ji", [cube.get((.., .., ..2)), v.get(..2)]);
    (cube, v) "jnp.einsum('...ij,...i->...j', cube, v)" => jnp::einsum("...ij,...i->...j", [cube, v]);
    (cube, a) "jnp.einsum('i...,i...', cube, a[:, :1])" => jnp::einsum("i...,i...", [cube, &a.get((.., ..1))]);
    (a, b) "jnp.einsum('ij,ij->j', a[:1], b)" => jnp::einsum("ij,ij->j", [&a.get(..1), b]);
    (s, v, i) "jnp.einsum(',i,jk->kij', s, v, i)" => jnp::einsum(",i,jk->kij", [s, v, i]);
    (a, square, b, v) "jnp.einsum('ai,ij,bj,j,ck->ba', a, square, b, v, a)" => jnp::einsum("ai,ij,bj,j,ck->ba", [a, square, b, v, a]), tolerance(1e-5);
    (unit) "jnp.einsum('ab,cb,cd,ed,ef,gf,gh,ih,ij,kj,kl', *[unit] * 11)" => jnp::einsum("ab,cb,cd,ed,ef,gf,gh,ih,ij,kj,kl", [unit; 11]);
    (mask, bytes, empty) "jnp.einsum('ij,kj->i', mask, mask), jnp.einsum('ij->i', bytes), jnp.einsum('ij,ik', empty, empty)" => (jnp::einsum("ij,kj->i", [mask, mask]), jnp::einsum("ij->i", [bytes]), jnp::einsum("ij,ik", [empty, empty]));
}
