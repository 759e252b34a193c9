//! Carries out a plan: the only stage that writes to GitHub.
