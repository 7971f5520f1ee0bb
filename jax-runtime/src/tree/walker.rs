//! Takes a tree apart, and feeds the leaves that put one together.

use std::fmt::{Display, Write};

use smallvec::SmallVec;

use super::{Static, Stored, Tree};
use crate::Array;
use crate::error::{Result, ensure};

/// How a child is reached from its parent.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// A named field.
    Field(&'static str),
    /// A position in a tuple or a sequence.
    Index(usize),
    /// A key of a map.
    Key(&'a dyn Display),
}

/// Collects the leaves and the structure of a tree. See [`Tree::walk`].
#[derive(Default)]
pub struct Walker<'a> {
    pub(crate) leaves: SmallVec<[&'a Array; 8]>,
    /// The lengths and variants that were met.
    pub(crate) choices: SmallVec<[usize; 8]>,
    pub(crate) statics: SmallVec<[&'a dyn Static; 4]>,
    /// Whether a value with annotated fields was met.
    pub(crate) has_annotations: bool,
    paths: Option<Box<Paths>>,
}

#[derive(Default)]
struct Paths {
    current: String,
    of_leaves: Vec<String>,
    /// The length of the root's path.
    root: usize,
    /// In a walk that checks annotations, whether they have held so far.
    verdict: Option<Result<NamedLengths>>,
}

type NamedLengths = Vec<(&'static str, usize)>;

impl<'a> Walker<'a> {
    pub(crate) fn over<T: Tree + ?Sized>(tree: &'a T) -> Self {
        let mut walker = Self::default();
        tree.walk(&mut walker);
        walker
    }

    pub(super) fn recording_paths() -> Self {
        Self { paths: Some(Box::default()), ..Self::default() }
    }

    /// Checks the annotated fields that `walk` meets, and returns the named lengths of the root's
    /// own. Messages call the root `name`.
    pub(crate) fn check_annotations(name: &str, walk: &dyn Fn(&mut Self)) -> Result<NamedLengths> {
        let verdict = Some(Ok(Vec::new()));
        let paths = Paths { current: name.into(), root: name.len(), verdict, ..Paths::default() };
        let mut walker = Self { paths: Some(Box::new(paths)), ..Self::default() };
        walk(&mut walker);
        walker.paths.and_then(|paths| paths.verdict).expect("the walk has a verdict")
    }

    /// Records a value with annotated fields. If this walk checks them, returns the value's path,
    /// whether it is the root, and the verdict so far.
    #[inline]
    pub(crate) fn annotated(&mut self) -> Option<(&str, bool, &mut Result<NamedLengths>)> {
        self.has_annotations = true;
        let Paths { current, root, verdict, .. } = self.paths.as_deref_mut()?;
        Some((current, current.len() == *root, verdict.as_mut()?))
    }

    pub(super) fn into_paths_and_leaves(self) -> Vec<(String, &'a Array)> {
        self.paths.unwrap_or_default().of_leaves.into_iter().zip(self.leaves).collect()
    }

    #[inline]
    pub(crate) fn leaf(&mut self, leaf: &'a Array) {
        self.leaves.push(leaf);
        if let Some(paths) = &mut self.paths {
            paths.of_leaves.push(paths.current.trim_start_matches('.').into());
        }
    }

    /// Walks a child.
    pub fn child<T: Tree + ?Sized>(&mut self, step: Step<'_>, child: &'a T) {
        let parent_length = self.paths.as_mut().map(|paths| paths.enter(step));
        child.walk(self);
        if let (Some(paths), Some(length)) = (&mut self.paths, parent_length) {
            paths.current.truncate(length);
        }
    }

    /// Records which variant an enum is, or how long a sequence is.
    #[inline]
    pub fn variant(&mut self, index: usize) {
        self.choices.push(index);
    }

    /// Records a field that holds no array. It is part of the structure, compared by value.
    #[inline]
    pub fn fixed(&mut self, value: &'a dyn Static) {
        self.statics.push(value);
    }

    pub(crate) fn structure(&self) -> Structure {
        let statics = self.statics.iter().map(|value| value.store()).collect();
        Structure { leaves: self.leaves.len(), choices: self.choices.to_vec(), statics }
    }
}

impl Paths {
    fn enter(&mut self, step: Step<'_>) -> usize {
        let parent_length = self.current.len();
        let name: &dyn Display = match &step {
            Step::Field(name) => name,
            Step::Index(index) => index,
            Step::Key(key) => key,
        };
        write!(self.current, ".{name}").expect("a string takes any text");
        parent_length
    }
}

/// Everything about a tree except its type and its leaves.
pub(crate) struct Structure {
    leaves: usize,
    choices: Vec<usize>,
    pub statics: Vec<Stored>,
}

impl Structure {
    pub fn matches(&self, other: &Walker<'_>) -> bool {
        self.choices.iter().eq(&other.choices)
            && self.statics.len() == other.statics.len()
            && self.statics.iter().zip(&other.statics).all(|(stored, value)| value.matches(stored))
    }

    /// Says how a tree of the same type differs, if it does.
    pub fn check(&self, other: &Walker<'_>) -> Result<()> {
        let (own, others) = (self.leaves, other.leaves.len());
        ensure!(own == others, "the trees must have one structure, got {own} and {others} arrays");
        ensure!(
            self.choices.iter().eq(&other.choices),
            "the trees must have the same lengths and variants"
        );
        for (stored, value) in self.statics.iter().zip(&other.statics) {
            ensure!(
                value.matches(stored),
                "the trees must have the same keys and static fields, got {stored} and {}",
                value.store()
            );
        }
        Ok(())
    }
}

/// Supplies the leaves of a new tree. See [`Tree::rebuild`].
pub struct Leaves<'a> {
    source: &'a mut dyn Iterator<Item = Array>,
    missing: usize,
}

impl<'a> Leaves<'a> {
    pub(crate) fn new(source: &'a mut dyn Iterator<Item = Array>) -> Self {
        Self { source, missing: 0 }
    }

    /// The leaf that replaces `old`.
    #[inline]
    pub(crate) fn replace(&mut self, old: &Array) -> Array {
        self.source.next().unwrap_or_else(|| {
            self.missing += 1;
            old.clone()
        })
    }

    pub(crate) fn finish(self) -> Result<()> {
        ensure!(self.missing == 0, "the tree needs {} more leaves than were given", self.missing);
        ensure!(self.source.next().is_none(), "more leaves were given than the tree has");
        Ok(())
    }
}
