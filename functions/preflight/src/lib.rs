//! Decides whether to review, and gathers all that later stages need.
