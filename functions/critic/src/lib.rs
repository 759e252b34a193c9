//! The critic stage.
