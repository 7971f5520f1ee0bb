//! Variables and results with their types erased, so that control flow deals only in arrays.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use super::kind::{Host, Kind, Traced};
use crate::Array;
use crate::error::{Result, error};
use crate::tree::{self, OwnedTree, Tree, Walker};

const RESULT: &str = "the result";

#[derive(Clone)]
pub struct Saved {
    /// The variable, if it is one.
    name: Option<&'static str>,
    template: Rc<dyn Template>,
    pub(super) leaves: Vec<Array>,
}

/// The values that a scope resumes with: its state, then its result.
pub type Saves = std::vec::IntoIter<Saved>;

trait Template: Any {
    /// `None` for what is not a tree.
    fn walker(&self) -> Option<Walker<'_>>;
}

impl<T: OwnedTree> Template for T {
    fn walker(&self) -> Option<Walker<'_>> {
        Some(Walker::over(self))
    }
}

/// An `Err`, which can be returned as long as no other path returns as well.
struct Failed<E>(Cell<Option<E>>);

impl<E: 'static> Template for Failed<E> {
    fn walker(&self) -> Option<Walker<'_>> {
        None
    }
}

/// Another handle to each leaf, in a tree of the same structure.
pub(super) fn duplicate<T: Tree + ?Sized>(tree: &T) -> T::Owned {
    tree::map(tree, Array::clone)
}

impl Saved {
    pub(super) fn new<T: OwnedTree>(name: Option<&'static str>, value: T) -> Self {
        Self { name, leaves: tree::cloned_leaves(&value), template: Rc::new(value) }
    }

    fn template<T: 'static>(&self) -> Option<&T> {
        (&*self.template as &dyn Any).downcast_ref()
    }

    pub(super) fn into_tree<T: OwnedTree>(mut self) -> T {
        let leaves = std::mem::take(&mut self.leaves);
        tree::with_leaves(self.template::<T>().expect("a value keeps its type"), leaves)
    }

    /// What a message calls the value.
    pub(super) fn name(&self) -> String {
        self.name.map_or(RESULT.into(), |name| format!("`{name}`"))
    }

    /// Checks that the two differ only in their leaves.
    pub(super) fn check_structure(&self, other: &Self) -> Result<()> {
        let Some((own, other)) = self.template.walker().zip(other.template.walker()) else {
            let advice = "check the condition with `assert!`, whose failure is an error too";
            return Err(error!(
                Trace,
                "returning `Err` cannot depend on a traced condition; {advice}"
            ));
        };
        let context = || format!("{} must have one structure on every traced path", self.name());
        own.structure().check(&other).map_err(|error| error.context(context()))
    }
}

/// A construct of this kind can change a variable of type `T`.
#[diagnostic::on_unimplemented(
    message = "a traced branch or loop cannot change a `{T}`",
    label = "this would change once, while the function is being traced, whatever the condition",
    note = "make it an `Array` or a tree of them; a `let mut` that starts as a literal, with no type written, becomes one",
    note = "to keep a `for` over a range on the host, put `#[unroll]` before it"
)]
pub trait Carries<T> {
    fn save(name: &'static str, value: &T) -> Saved;
    fn load(saved: Saved) -> T;
}

/// A construct of this kind can have a value of type `T`.
#[diagnostic::on_unimplemented(
    message = "a `{T}` cannot depend on a traced condition",
    label = "only arrays and trees of arrays can come out of a traced branch or loop"
)]
pub trait Yields<T> {
    fn save(value: T) -> Saved;
    fn load(saved: Saved) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> Carries<T> for Host {
    fn save(_: &'static str, _: &T) -> Saved {
        unreachable!("a host construct saves nothing")
    }

    fn load(_: Saved) -> T {
        unreachable!("a host construct saves nothing")
    }
}

#[diagnostic::do_not_recommend]
impl<T> Yields<T> for Host {
    fn save(_: T) -> Saved {
        unreachable!("a host construct saves nothing")
    }

    fn load(_: Saved) -> T {
        unreachable!("a host construct saves nothing")
    }
}

#[diagnostic::do_not_recommend]
impl<T: OwnedTree> Carries<T> for Traced {
    fn save(name: &'static str, value: &T) -> Saved {
        Saved::new(Some(name), duplicate(value))
    }

    fn load(saved: Saved) -> T {
        saved.into_tree()
    }
}

#[diagnostic::do_not_recommend]
impl<T: OwnedTree> Yields<T> for Traced {
    fn save(value: T) -> Saved {
        Saved::new(None, value)
    }

    fn load(saved: Saved) -> T {
        saved.into_tree()
    }
}

#[diagnostic::do_not_recommend]
impl<T: OwnedTree, E: 'static> Yields<Result<T, E>> for Traced {
    fn save(value: Result<T, E>) -> Saved {
        match value {
            Ok(tree) => Saved::new(None, tree),
            Err(error) => {
                let template = Rc::new(Failed(Cell::new(Some(error))));
                Saved { name: None, template, leaves: Vec::new() }
            }
        }
    }

    fn load(saved: Saved) -> Result<T, E> {
        match saved.template::<Failed<E>>().and_then(|failed| failed.0.take()) {
            Some(error) => Err(error),
            None => Ok(saved.into_tree()),
        }
    }
}

fn take(saves: &mut Saves) -> Saved {
    saves.next().expect("a scope loads what it saved")
}

impl<K> Kind<K> {
    pub fn save<T>(self, name: &'static str, value: &T) -> Saved
    where
        K: Carries<T>,
    {
        K::save(name, value)
    }

    pub fn load<T>(self, saves: &mut Saves) -> T
    where
        K: Carries<T>,
    {
        K::load(take(saves))
    }

    pub fn save_result<T>(self, value: T) -> Saved
    where
        K: Yields<T>,
    {
        K::save(value)
    }

    pub fn load_result<T>(self, saves: &mut Saves) -> T
    where
        K: Yields<T>,
    {
        K::load(take(saves))
    }
}
