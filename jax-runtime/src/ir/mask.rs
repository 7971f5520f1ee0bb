//! Lists with one flag for each input or output of a graph.

/// The items whose flag is set.
pub(crate) fn kept<T: Clone>(items: &[T], mask: &[bool]) -> Vec<T> {
    assert_eq!(items.len(), mask.len(), "one flag for each item");
    items.iter().zip(mask).filter(|(_, flag)| **flag).map(|(item, _)| item.clone()).collect()
}

/// Undoes [`kept`]: the next of `items` where the flag is set, and `None` elsewhere.
pub(crate) fn spread<T>(items: impl IntoIterator<Item = T>, mask: &[bool]) -> Vec<Option<T>> {
    let mut items = items.into_iter();
    mask.iter()
        .map(|&flag| flag.then(|| items.next().expect("one item for each set flag")))
        .collect()
}

pub(crate) fn count(mask: &[bool]) -> usize {
    mask.iter().filter(|&&flag| flag).count()
}

pub(crate) fn negated(mask: &[bool]) -> Vec<bool> {
    mask.iter().map(|flag| !flag).collect()
}

/// Which of `items` are present.
pub(crate) fn present<T>(items: &[Option<T>]) -> Vec<bool> {
    items.iter().map(Option::is_some).collect()
}

/// Sets each flag of `mask` that `other` has, and says whether that changed any.
pub(crate) fn include(mask: &mut [bool], other: &[bool]) -> bool {
    let mut changed = false;
    for (flag, &added) in mask.iter_mut().zip(other) {
        changed |= added && !*flag;
        *flag |= added;
    }
    changed
}
