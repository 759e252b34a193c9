//! Issues, follow-ups and escalation.

mod answers;
mod bad_input;
mod closures;
mod desk;
mod followups;
mod slack;
