//! Stories: the real stages, in one process, against the strict fakes.
#![cfg(test)]

mod faults;
mod fuzzing;
mod operations;
mod pull_request_life;
mod review;
mod rig;
mod triage;
