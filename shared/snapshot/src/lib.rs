//! A source tree packed into one object.
