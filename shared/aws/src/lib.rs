//! AWS services behind the domain's traits.
