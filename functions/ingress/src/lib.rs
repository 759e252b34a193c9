//! Verifies a webhook and starts one execution for it.
