//! Stories that run Shadow against the fakes, in process and deployed.
