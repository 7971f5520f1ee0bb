//! The primitives and what `lax` composes from them, on both back ends.

mod complex;
