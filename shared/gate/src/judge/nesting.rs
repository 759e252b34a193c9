//! Parentheses, among the tokens of SQL or of code.

pub(super) trait Nesting: PartialEq + Sized {
    const OPEN: Self;
    const CLOSE: Self;

    /// What it adds to the depth.
    fn step(&self) -> i32 {
        i32::from(*self == Self::OPEN) - i32::from(*self == Self::CLOSE)
    }
}

/// Up to the parenthesis that closes the one these tokens are in.
pub(super) fn level<T: Nesting>(tokens: &[T]) -> &[T] {
    let mut depth = 0;
    let is_inside = |token: &&T| {
        depth += token.step();
        depth >= 0
    };
    &tokens[..tokens.iter().take_while(is_inside).count()]
}

/// At each `separator` outside parentheses.
pub(super) fn split<T: Nesting>(tokens: &[T], separator: T) -> impl Iterator<Item = &[T]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += token.step();
        depth == 0 && *token == separator
    })
}
