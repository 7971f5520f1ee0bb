//! What the code that `#[jit]`, `#[traced]` and `#[derive(Tree)]` generate calls. Not a stable API.
//!
//! The macros cannot see types, so each construct is emitted once and works for host values and
//! arrays alike. Three devices let types decide:
//!
//! - A [`Kind`] says by its type whether a construct may be traced.
//! - A trait's extra *marker* parameter, which Rust infers, lets its implementations overlap.
//! - A [`Probe`] has several methods of one name, of which Rust picks the first whose bounds hold.

mod annotation;
mod arguments;
mod branch;
mod cells;
mod condition;
mod detached;
mod failure;
mod fields;
mod flow;
mod index;
mod iterable;
mod kind;
mod operators;
mod outcome;
mod ownership;
mod recording;
mod repeater;
pub mod replay;
mod saved;
mod sequence;
mod stand_in;
mod width;

pub use std::ops::{Neg, Not};
pub use std::option::Option::{None as Missed, Some as Reached};

pub use annotation::{
    Annotation, Dimension, FieldCheck, Length, check_result, check_variable, dimensions, once,
    require, settled,
};
pub use arguments::{Fixed, ScalarOf, catch, instance, look_up, number, run, try_run};
pub use branch::{branch, join, switch};
pub use cells::{Lent, refuse_lent_cell};
pub use condition::{all, combine, is_known, truth};
pub use failure::{assert, print};
pub use fields::{Field, StaticField};
pub use flow::{Flow, fail, land, never_ends};
pub use index::{Slot, read};
pub use iterable::{item_of, iterate, kind_of_iterable, next};
pub use kind::{HOST, IsHost, Kind, Probe, TRACED};
pub use operators::{Cast, Equality, Order, Target, fit, replacing};
pub use ownership::{Duplicate, freeze};
pub use repeater::{no_row, repeater, resume, rows, stacked, test, turn};
pub use sequence::{End, steps};
pub use width::Width;

pub use crate::jit::{Cache, Call};
pub use crate::lax::assumed::Assumed;

/// What a body and its replay need in scope: mostly traits, for their methods.
pub mod methods {
    pub use super::annotation::{HasFields as _, HasNoFields as _, IsLength as _, IsNoLength as _};
    pub use super::arguments::{
        BorrowedTree as _, OwnTree as _, StaticArgument as _, TreeArgument as _, Unchanged as _,
    };
    pub use super::cells::{
        AreCells as _, HoldsCell as _, IsCell as _, IsNoCell as _, MayReachCell as _,
        ReachesCell as _, ReachesNoCell as _, ShowsNoCell as _,
    };
    pub use super::index::{
        ArrayContainer as _, ArrayElement as _, HostContainer as _, HostElement as _,
    };
    pub use super::kind::{KnownKind as _, OtherKind as _};
    pub use super::ownership::{
        Forked as _, IsCollection as _, IsNoCollection as _, Mutable as _, Shared as _, Unique as _,
    };
    pub use super::replay::{
        HasNoFields as _, NO_LIBRARY as __JAX_LIBRARY, Readable as _, Replay as __Replay,
        Value as __Value,
    };
    pub use super::sequence::Adapters as _;
    pub use super::stand_in::{HasNoStandIn as _, HasStandIn as _};
    pub use super::width::{GivesNoWidth as _, GivesWidth as _, SetsGate as _};
}
