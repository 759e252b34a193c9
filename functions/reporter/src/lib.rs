//! Turns verdicts and earlier state into a plan.
