//! GitHub behind the domain's traits.
