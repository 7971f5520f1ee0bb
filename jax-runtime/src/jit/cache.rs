//! The compiled versions of one `#[jit]` function. Looking one up takes no lock.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use arc_swap::ArcSwapOption;

use super::program::Program;
use crate::array::Spec;
use crate::backend::Buffers;
use crate::config::{self, LOG_COMPILES};
use crate::tree::{Structure, Walker};

/// The most versions that one function keeps.
const CAPACITY: usize = 256;
/// The compilation at which a function is reported as recompiling.
const WARN_AT: usize = 32;

#[doc(hidden)]
pub struct Cache {
    name: &'static str,
    /// Newest first.
    entries: ArcSwapOption<Vec<Arc<Entry>>>,
    compilations: AtomicUsize,
}

/// What a call must match to use an [`Entry`].
pub(super) struct Signature {
    pub key: Box<[u64]>,
    pub structure: Structure,
    /// A name and a description for each argument, the device and the settings.
    pub parts: Vec<(&'static str, Vec<String>)>,
}

pub(super) struct Entry {
    pub signature: Signature,
    pub program: Program,
    /// Arrays that the body read from outside its arguments.
    pub constants: Buffers,
    /// The traced result, for its structure.
    pub template: Box<dyn Any + Send + Sync>,
    pub results: Vec<Spec>,
    /// Whether a call has used the entry since the last eviction.
    pub used: AtomicBool,
}

impl Cache {
    pub const fn new(name: &'static str) -> Self {
        Self { name, entries: ArcSwapOption::const_empty(), compilations: AtomicUsize::new(0) }
    }

    #[inline]
    pub(super) fn find(&self, key: &[u64], arguments: &Walker<'_>) -> Option<Arc<Entry>> {
        let entries = self.entries.load();
        let matches = |entry: &&Arc<Entry>| {
            *entry.signature.key == *key && entry.signature.structure.matches(arguments)
        };
        let entry = entries.as_ref()?.iter().find(matches)?;
        // Writing only on a change keeps the cache line shared between threads.
        if !entry.used.load(Relaxed) {
            entry.used.store(true, Relaxed);
        }
        Some(entry.clone())
    }

    pub(super) fn insert(&self, entry: Arc<Entry>) {
        let before = self.entries.rcu(|entries| {
            let mut entries = entries.as_deref().cloned().unwrap_or_default();
            if entries.len() == CAPACITY {
                let idle = entries.iter().rposition(|entry| !entry.used.swap(false, Relaxed));
                entries.remove(idle.unwrap_or(CAPACITY - 1));
            }
            entries.insert(0, entry.clone());
            Some(Arc::new(entries))
        });
        let previous = before.as_ref().and_then(|entries| entries.first());
        self.report(previous.map(|previous| &previous.signature), &entry.signature);
    }

    fn report(&self, previous: Option<&Signature>, current: &Signature) {
        let change = previous.map(|previous| previous.change_to(current));
        // Threads that miss together compile the same version, and generic instances share a cache.
        let is_new_version = !matches!(change, Some(None));
        let count = self.compilations.fetch_add(is_new_version.into(), Relaxed) + 1;
        let (name, change) = (self.name, change.flatten());
        match change {
            Some(change) if count == WARN_AT => config::warn(format_args!(
                "`{name}` has been compiled {count} times; this time {change}. Pad arrays to a few \
                 shapes with `jax::pad_to_bucket`, and pass a number that changes as an `Array` or with `#[jit(traced(..))]`"
            )),
            Some(change) if LOG_COMPILES.get() => {
                config::warn(format_args!("compiled `{name}` again: {change}"))
            }
            None if LOG_COMPILES.get() => config::warn(format_args!("compiled `{name}`")),
            _ => {}
        }
    }
}

impl Signature {
    /// The first difference, in words.
    fn change_to(&self, other: &Self) -> Option<String> {
        let ((name, before), (_, after)) =
            self.parts.iter().zip(&other.parts).find(|(a, b)| a != b)?;
        Some(match before.iter().zip(after).find(|(a, b)| a != b) {
            Some((before, after)) => format!("`{name}` changed from {before} to {after}"),
            None => format!("`{name}` changed its structure"),
        })
    }
}
