//! The real `shadow` binary, on real git repositories, with a cleared environment.

mod audit;
mod eval;
mod formats;
mod gate;
mod gate_scan;
mod models;
mod operations;
mod revisions;
mod rig;
mod triage;
