//! The paths, types and shardings of what a compiled function takes and gives.

use std::fmt;

use crate::error::{Result, ensure};
use crate::ir::Graph;
use crate::sharding::Sharding;
use crate::tree::{self, Structure, Tree, Walker};
use crate::{Array, ArrayType, device_put};

pub(super) struct Signature {
    structure: Structure,
    pub arguments: Vec<Leaf>,
    pub results: Vec<Leaf>,
}

pub(super) struct Leaf {
    path: String,
    pub ty: ArrayType,
    cut: Option<Sharding>,
}

/// The sharding of an array, unless each of its devices holds all of it.
fn cut_of(x: &Array) -> Option<Sharding> {
    x.as_shards().filter(|shards| !shards.layout.is_replicated()).and_then(|_| x.sharding())
}

impl Leaf {
    fn all(tree: &(impl Tree + ?Sized)) -> Vec<Self> {
        let leaves = tree::leaves_with_paths(tree).into_iter();
        leaves.map(|(path, x)| Self { path, ty: x.ty().clone(), cut: cut_of(x) }).collect()
    }

    /// What a message calls this leaf of an argument or a result.
    pub fn name(&self, whole: &str) -> String {
        match self.path.as_str() {
            "" => format!("the {whole}"),
            path => format!("{whole} `{path}`"),
        }
    }
}

impl Signature {
    pub fn new(argument: &(impl Tree + ?Sized), result: &impl Tree) -> Self {
        let structure = Walker::over(argument).structure();
        Self { structure, arguments: Leaf::all(argument), results: Leaf::all(result) }
    }

    pub fn check(&self, given: &Walker<'_>) -> Result<()> {
        let context = "the argument is not like the compiled one";
        self.structure.check(given).map_err(|error| error.context(context))?;
        for (leaf, array) in self.arguments.iter().zip(&given.leaves) {
            let (own, other) = (&leaf.ty, array.ty());
            ensure!(own == other, "{} was compiled as {own}, got {other}", leaf.name("argument"));
        }
        Ok(())
    }

    /// The arguments of a program on a mesh, with those that are not on it yet cut up as compiled.
    /// One that is there and is cut differently is refused, since moving it would take a program.
    pub fn sharded_as_compiled(&self, given: &[&Array]) -> Result<Vec<Array>> {
        let fit = |(leaf, &x): (&Leaf, &&Array)| {
            if let (Some(sharding), None) = (&leaf.cut, x.as_shards()) {
                return device_put(x, sharding);
            }
            let (own, other) = (&leaf.cut, &cut_of(x));
            let text = |cut: &Option<Sharding>| match cut {
                Some(sharding) => format!("sharded as {sharding}"),
                None => "replicated".to_owned(),
            };
            ensure!(
                own == other,
                "{} was compiled {}, and is {}; move it with `jax::device_put`",
                leaf.name("argument"),
                text(own),
                text(other)
            );
            Ok(x.clone())
        };
        self.arguments.iter().zip(given).map(fit).collect()
    }

    /// For each input of `graph`, whether it is an argument and not a capture.
    pub fn donatable(&self, graph: &Graph) -> Vec<bool> {
        (0..graph.inputs().len()).map(|input| input < self.arguments.len()).collect()
    }

    /// For a function from a pair to a pair, the number of leaves of the first part, which must be
    /// the same on both sides.
    pub fn states(&self) -> Result<usize> {
        let is_state = |leaf: &&Leaf| leaf.path.split('.').next() == Some("0");
        let [before, after] =
            [&self.arguments, &self.results].map(|all| all.iter().take_while(is_state).count());
        ensure!(before == after, "the state must keep its {before} arrays, and gets {after}");
        for (old, new) in self.arguments.iter().zip(&self.results).take(before) {
            let (name, old, new) = (old.name("state"), &old.ty, &new.ty);
            ensure!(old == new, "{name} must stay {old}, and becomes {new}");
        }
        Ok(before)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [arguments, results] = [&self.arguments, &self.results]
            .map(|leaves| leaves.iter().map(|leaf| &leaf.ty).collect::<Vec<_>>());
        write!(f, "{arguments:?} -> {results:?}")
    }
}
