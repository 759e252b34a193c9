//! Shadow's data, rules and traits, with no I/O.
