//! The functions of `linalg` that need its cargo feature. The order of eigenvalues is arbitrary, so
//! each row sums over them.

use jax::prelude::*;

family! {
    let square_z = "np.complex64(square[::-1] + 0.5j * square.T)";

    (square) "jnp.sin(jnp.linalg.eigvals(square)).sum()" => linalg::eigvals(square).sin().sum(..), tolerance(1e-5);
    (square_z) "abs(jnp.linalg.eigvals(square_z)).sum()" => linalg::eigvals(square_z).abs().sum(..), tolerance(1e-5);
    (square) "[abs(x).sum(-1) for x in jnp.linalg.eig(square)]" => tree::map(&linalg::eig(square), |x| x.abs().sum(-1)), no_gradient, tolerance(1e-5);
    (gaps) "jnp.isnan(jnp.linalg.eigvals(gaps[:, :3]))" => linalg::eigvals(gaps.get((.., ..3))).is_nan(), no_gradient;
}
