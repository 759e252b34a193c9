//! Code review that posts only what survived an attempt to disprove it.
