//! The investigator stage.
