//! Strict, scripted model providers over HTTP.
