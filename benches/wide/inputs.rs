//! The arguments of a case: odd shapes of about a given size, and values that JAX can draw too.

use jax::prelude::*;

#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// From -1 to 1, or from -1000 to 1000 as integers.
    Signed,
    /// From 1/2 to 3/2, or a thousand times that.
    Positive,
    /// Positive definite matrices.
    Definite,
    /// `Signed` real parts and `Positive` imaginary ones, each of the case's dtype.
    Complex,
    /// Indices below a bound, which are `i32` whatever the case's dtype.
    Below(usize),
}

#[derive(Clone)]
pub struct Input {
    pub values: Values,
    pub shape: Vec<usize>,
}

impl Input {
    pub fn draw(&self, seed: usize, dtype: DType) -> Array {
        let unit = random::uniform(random::key(seed as u32), (&self.shape[..], DType::F32));
        let scale = if dtype.is_integer() { 1000.0 } else { 1.0 };
        match self.values {
            Values::Signed => ((unit * 2.0 - 1.0) * scale).astype(dtype),
            Values::Positive => ((unit + 0.5) * scale).astype(dtype),
            Values::Definite => {
                let side = self.shape[self.shape.len() - 1];
                let diagonal = jnp::eye(side).astype(DType::F32) * (2 * side) as f32;
                (&unit + jnp::matrix_transpose(&unit) + diagonal).astype(dtype)
            }
            Values::Complex => {
                lax::complex((&unit * 2.0 - 1.0).astype(dtype), (unit + 0.5).astype(dtype))
            }
            Values::Below(bound) => (unit * bound as f32).astype(DType::I32),
        }
    }
}

fn input(values: Values, shape: &[usize]) -> Input {
    Input { values, shape: shape.into() }
}

fn signed(shape: &[usize]) -> Input {
    input(Values::Signed, shape)
}

/// Rows and columns for about `n` elements: 3 by 3, 87 by 115, 2767 by 3615.
fn sides(n: usize) -> [usize; 2] {
    let rows = (n.isqrt() * 7 / 8) | 1;
    [rows, (n / rows) | 1]
}

/// A batch of images with `channels` channels, as NHWC.
fn images(n: usize, channels: usize) -> Input {
    let side = (n / channels).isqrt().clamp(3, 55) | 1;
    signed(&[(n / (side * side * channels)).max(1), side, side, channels])
}

/// Rows of `name(n) = [input, ...]`, for a size of about `n` elements.
macro_rules! arguments {
    ($($(#[$doc:meta])* $name:ident($n:ident) = $inputs:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name($n: usize) -> Vec<Input> {
            $inputs.into()
        }
    )*};
}

arguments! {
    vector(n) = [signed(&[n + 1])];
    matrix(n) = [signed(&sides(n))];
    positive(n) = [input(Values::Positive, &sides(n))];
    two(n) = [matrix(n), matrix(n)].concat();
    two_complex(n) = vec![input(Values::Complex, &sides(n)); 2];
    over_positive(n) = [matrix(n), positive(n)].concat();
    positive_first(n) = [positive(n), matrix(n)].concat();
    with_row(n) = [signed(&sides(n)), signed(&[sides(n)[1]])];
    with_column(n) = [signed(&sides(n)), signed(&[sides(n)[0]])];
    /// Points in space.
    narrow(n) = [signed(&[n / 3, 3])];
    cube(n) = {
        let side = (n as f64).cbrt() as usize | 1;
        [signed(&[side, (n / (side * (side + 2))) | 1, side + 2])]
    };
    row_indices(n) = [signed(&sides(n)), input(Values::Below(sides(n)[0]), &[sides(n)[0]])];
    column_indices(n) = [signed(&sides(n)), input(Values::Below(sides(n)[1]), &[sides(n)[1]])];
    element_indices(n) = [signed(&[n + 1]), input(Values::Below(n + 1), &[n + 1])];
    indices_in_rows(n) = [signed(&sides(n)), input(Values::Below(sides(n)[1]), &sides(n))];
    /// Values, and for each one of 7 labels.
    labelled(n) = [signed(&[n + 1]), input(Values::Below(7), &[n + 1])];
    /// A matrix, and a factor of at most 257 columns.
    factors(n) = [signed(&sides(n)), signed(&[sides(n)[1], sides(n)[1].min(257)])];
    small_matrices(n) = vec![signed(&[n.div_ceil(25), 5, 5]); 2];
    /// Queries and keys: batch, position, head and feature.
    heads(n) = {
        let length = n.isqrt().min(127) | 1;
        vec![signed(&[n.div_ceil(length * 3 * 33), length, 3, 33]); 2]
    };
    pictures(n) = [images(n, 19)];
    filtered(n) = [images(n, 19), signed(&[3, 3, 19, 23])];
    pointwise(n) = [images(n, 19), signed(&[1, 1, 19, 23])];
    depthwise(n) = [images(n, 19), signed(&[3, 3, 1, 19])];
    /// The shape to draw, and a seed.
    seeded(n) = [signed(&sides(n)), input(Values::Below(1000), &[])];
    /// A system of at most 701 unknowns, because the work is cubic.
    system(n) = {
        let side = n.isqrt().min(701) | 1;
        [input(Values::Definite, &[side, side]), signed(&[side, 3])]
    };
    /// At most 40,000 systems of 5 unknowns.
    small_systems(n) = {
        let count = n.div_ceil(25).min(40_000);
        [input(Values::Definite, &[count, 5, 5]), signed(&[count, 5, 1])]
    };
    /// A row for each of 1,000 leaves.
    leaves(n) = [signed(&[1000, n.div_ceil(1000)])];
}
