//! Values that are not traced but compared: static arguments, static fields and the keys of maps.

use std::any::{Any, TypeId};
use std::borrow::Borrow;
use std::fmt::{self, Debug, Write};

/// A value that a compiled function is specialised to: any that is
/// `Clone + PartialEq + Debug + Send + Sync + 'static`.
///
/// Two are the same if they are equal and print alike, which tells `0.0` from `-0.0` wherever
/// they are nested. A NaN is the same as another.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a static value",
    note = "a static value is compared with those of earlier calls: derive `Clone`, `PartialEq` and `Debug`"
)]
pub trait Static {
    #[doc(hidden)]
    fn store(&self) -> Stored;

    #[doc(hidden)]
    fn matches(&self, stored: &Stored) -> bool;
}

impl<T: Clone + PartialEq + Debug + Send + Sync + 'static> Static for T {
    fn store(&self) -> Stored {
        Stored::new(self)
    }

    fn matches(&self, stored: &Stored) -> bool {
        stored.is(self)
    }
}

/// A copy of a [`Static`] value.
#[doc(hidden)]
pub struct Stored {
    value: Box<dyn Any + Send + Sync>,
    text: String,
}

impl Stored {
    pub(crate) fn new<T: ToOwned<Owned: Send + Sync> + Debug + ?Sized + 'static>(
        value: &T,
    ) -> Self {
        Self { value: Box::new(value.to_owned()), text: format!("{value:?}") }
    }

    pub(crate) fn is<T: ToOwned + PartialEq + Debug + ?Sized + 'static>(&self, value: &T) -> bool {
        let Some(own) = self.value.downcast_ref::<T::Owned>() else { return false };
        let own: &T = own.borrow();
        #[allow(clippy::eq_op, reason = "only a value with a NaN in it differs from itself")]
        let equal = own == value || (own != own && value != value);
        equal && (has_exact_equality(TypeId::of::<T>()) || self.prints_as(&value))
    }

    fn prints_as(&self, value: &dyn Debug) -> bool {
        struct Expected<'a>(&'a str);

        impl Write for Expected<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0 = self.0.strip_prefix(text).ok_or(fmt::Error)?;
                Ok(())
            }
        }

        let mut expected = Expected(&self.text);
        write!(expected, "{value:?}").is_ok() && expected.0.is_empty()
    }
}

/// The common types that hold no float, and so need not be printed on every call.
fn has_exact_equality(id: TypeId) -> bool {
    macro_rules! any_of {
        ($($ty:ty),*) => { $(id == TypeId::of::<$ty>())||* };
    }
    any_of!(usize, isize, bool, i32, i64, u32, u64, str, String, &'static str, [usize], Vec<usize>)
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
