//! The transformations as users call them: functions of functions.
//!
//! Each records the user's function, transforms its graph, and applies the result: into the open
//! trace if there is one, and otherwise as one compiled program. So they nest in any order.

mod custom;
mod differentiate;
mod flatten;
mod function;
mod jacobian;
mod linear;
mod staging;
mod vmap;

pub use custom::{checkpoint, custom_jvp, custom_vjp};
pub use differentiate::{
    grad, grad_at, grad_with_aux, value_and_grad, value_and_grad_at, value_and_grad_with_aux,
    value_and_grad_with_aux_at,
};
pub use flatten::{ravel_tree, unravel_tree};
pub(crate) use function::Site;
pub use jacobian::{hessian, jacfwd, jacrev};
pub use linear::{LinearMap, jvp, linearize, vjp};
pub use staging::{Jaxpr, eval_shape, jit, make_jaxpr};
pub use vmap::{vmap, vmap_at, vmap_over};
