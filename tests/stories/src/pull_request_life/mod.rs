//! A pull request after its first push: memory, conversation and checks.
