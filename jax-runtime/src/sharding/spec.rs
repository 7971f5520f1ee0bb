//! Partition specs, and the ways to write one.

use std::fmt;
use std::ops::RangeFull;

use super::Mesh;
use crate::ArrayType;
use crate::error::{Result, ensure};
use crate::ir::Layout;
use crate::shape::{Dims, joined};

/// Some axes of a mesh: a name, an array of names, or `..` for none.
pub trait AxisNames {
    /// The names, the coarsest axis first.
    fn into_names(self) -> Vec<String>;
}

impl AxisNames for &str {
    fn into_names(self) -> Vec<String> {
        vec![self.into()]
    }
}

impl AxisNames for &[&str] {
    fn into_names(self) -> Vec<String> {
        self.iter().map(|&name| name.into()).collect()
    }
}

impl<const N: usize> AxisNames for [&str; N] {
    fn into_names(self) -> Vec<String> {
        self[..].into_names()
    }
}

impl AxisNames for RangeFull {
    fn into_names(self) -> Vec<String> {
        Vec::new()
    }
}

/// For each axis of an array, the axes of a mesh that cut it. Axes past the last entry are not
/// cut, and along an axis of the mesh that is not named the devices hold copies.
///
/// It is written as a tuple of [`AxisNames`], or collected from them.
///
/// | Spec | Each device holds |
/// |---|---|
/// | `()` | the whole array |
/// | `"data"` | some rows |
/// | `(.., "model")` | some columns |
/// | `("data", "model")` | a block of rows and columns |
/// | `["data", "model"]` | some rows, cut along both axes |
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct PartitionSpec(Vec<Vec<String>>);

/// A [`PartitionSpec`], for a list of specs that are written in different ways.
///
/// ```
/// use jax::sharding::spec;
///
/// assert_eq!(format!("{:?}", [spec(()), spec((.., "model"))]), r#"[(), (.., "model")]"#);
/// assert_eq!(spec(("data", ..)), spec("data"));
/// ```
pub fn spec(spec: impl Into<PartitionSpec>) -> PartitionSpec {
    spec.into()
}

impl PartitionSpec {
    fn new(mut entries: Vec<Vec<String>>) -> Self {
        while entries.pop_if(|entry| entry.is_empty()).is_some() {}
        Self(entries)
    }

    /// The names for each axis of the array, up to the last that is cut.
    pub fn entries(&self) -> &[Vec<String>] {
        &self.0
    }

    pub(super) fn of(Layout { mesh, cuts }: &Layout) -> Self {
        let names = |cut: &Dims| cut.iter().map(|&axis| mesh.names[axis].clone()).collect();
        Self::new(cuts.iter().map(names).collect())
    }

    /// The layout for arrays of the rank of `ty`.
    pub(super) fn layout(&self, mesh: Mesh, ty: &ArrayType) -> Result<Layout> {
        ensure!(
            self.0.len() <= ty.ndim(),
            "the partition spec {self} has too many entries for {ty}"
        );
        mesh.resolve(&self.0.concat())?;
        let mut cuts =
            self.0.iter().map(|names| mesh.resolve(names)).collect::<Result<Vec<_>>>()?;
        cuts.resize(ty.ndim(), Dims::new());
        Ok(Layout { mesh: mesh.0, cuts })
    }
}

impl<A: AxisNames> From<A> for PartitionSpec {
    fn from(first: A) -> Self {
        Self::new(vec![first.into_names()])
    }
}

impl From<()> for PartitionSpec {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl<A: AxisNames> FromIterator<A> for PartitionSpec {
    fn from_iter<I: IntoIterator<Item = A>>(entries: I) -> Self {
        Self::new(entries.into_iter().map(A::into_names).collect())
    }
}

macro_rules! tuples {
    ($(($($entry:ident $index:tt),+))*) => {$(
        impl<$($entry: AxisNames),+> From<($($entry,)+)> for PartitionSpec {
            fn from(entries: ($($entry,)+)) -> Self {
                Self::new(vec![$(entries.$index.into_names()),+])
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
}

impl fmt::Display for PartitionSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = |names: &Vec<String>| match &names[..] {
            [] => "..".into(),
            [name] => format!("{name:?}"),
            _ => format!("{names:?}"),
        };
        write!(f, "({})", joined(self.0.iter().map(entry), ", "))
    }
}

impl fmt::Debug for PartitionSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
