//! Stories: the real stages, in one process, against the strict fakes.
#![cfg(test)]

mod operations;
mod pull_request_life;
mod review;
mod rig;
mod triage;
