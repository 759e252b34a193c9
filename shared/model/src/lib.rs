//! The agent loop, model providers and prices.
