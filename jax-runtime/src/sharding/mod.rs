//! Arrays and programs that span several devices.
//!
//! A [`Mesh`] names the axes of a grid of devices, and a [`PartitionSpec`] says which of them cut
//! each axis of an array. Put the arguments on a mesh with [`device_put`], and
//! XLA divides any computation on them among its devices. To write each device's work and the
//! communication yourself, use [`shard_map`] or [`pmap`].
//!
//! ```
//! use jax::prelude::*;
//! use jax::sharding::Mesh;
//!
//! let mesh = Mesh::new([("data", jax::devices()?.len())])?;
//! let x = jax::device_put(&jnp::ones([48, 2]), &mesh.sharding("data"))?;
//! assert_eq!(x.sum(0).to_string(), "[48. 48.]");
//! # Ok::<(), jax::Error>(())
//! ```

pub(crate) mod collectives;
pub(crate) mod cotangents;
mod maps;
mod mesh;
mod picture;
mod placing;
mod spec;

pub use maps::{pmap, shard_map};
pub use mesh::{Mesh, Sharding};
pub use picture::visualize;
pub use placing::{Shard, device_put, with_sharding_constraint};
pub use spec::{AxisNames, PartitionSpec, spec};
