//! Symbols, the agents' tools, the brief and the built-in checks.
