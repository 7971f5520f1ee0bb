//! The paths and types of what a compiled function takes and gives.

use std::fmt;

use crate::ArrayType;
use crate::error::{Result, ensure};
use crate::ir::Graph;
use crate::tree::{self, Structure, Tree, Walker};

pub(super) struct Signature {
    structure: Structure,
    pub arguments: Vec<Leaf>,
    pub results: Vec<Leaf>,
}

pub(super) struct Leaf {
    path: String,
    pub ty: ArrayType,
}

impl Leaf {
    fn all(tree: &(impl Tree + ?Sized)) -> Vec<Self> {
        let leaves = tree::leaves_with_paths(tree).into_iter();
        leaves.map(|(path, leaf)| Self { path, ty: leaf.ty().clone() }).collect()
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
