//! A strict, stateful GitHub over HTTP, backed by real git repositories.
