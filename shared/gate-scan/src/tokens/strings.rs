use super::{Fault, Lexer, MAX_BRACKETS, Step, is_word};

impl Lexer<'_> {
    pub(super) fn starts_string(&self, prefix: &str) -> bool {
        matches!(self.peek(0), Some(b'"' | b'\''))
            && prefix.len() <= 2
            && prefix.bytes().all(|byte| b"rbfut".contains(&byte.to_ascii_lowercase()))
    }

    pub(super) fn string(&mut self, prefix: &str, depth: usize) -> Step {
        let bytes = self.text.as_bytes();
        let (start, quote) = (self.at, bytes[self.at]);
        let closer = &bytes[start..start + if bytes[start..].starts_with(&[quote; 3]) { 3 } else { 1 }];
        let has_fields = prefix.contains(['f', 'F', 't', 'T']);
        self.at += closer.len();
        loop {
            let rest = bytes.get(self.at..).unwrap_or_default();
            let stop = rest.iter().position(|byte| *byte == quote || matches!(byte, b'\\' | b'\n' | b'{'));
            self.at += stop.unwrap_or(rest.len());
            match (self.peek(0), self.peek(1)) {
                (Some(b'\\'), Some(b'{')) => self.at += 1,
                (Some(b'\\'), Some(b'\r')) if self.peek(2) == Some(b'\n') => self.at += 3,
                (Some(b'\\'), _) | (Some(b'{'), Some(b'{')) => self.at += 2,
                (Some(b'{'), _) if has_fields => self.field(depth)?,
                (Some(_), _) if bytes[self.at..].starts_with(closer) => {
                    self.at += closer.len();
                    return Ok(());
                }
                (Some(byte), _) if byte != b'\n' || closer.len() == 3 => self.at += 1,
                _ => return Err(Fault { offset: start, reason: "a string is never closed" }),
            }
        }
    }

    /// `{…}` in an f-string, which may hold strings in the same quotes.
    fn field(&mut self, depth: usize) -> Step {
        self.require(depth < MAX_BRACKETS, "nested too deeply")?;
        let (start, mut open, mut in_format) = (self.at, 0_usize, false);
        self.at += 1;
        loop {
            let word = self.take(is_word);
            match self.peek(0) {
                None => return Err(Fault { offset: start, reason: "a bracket is never closed" }),
                Some(b'{') if in_format => self.field(depth + 1)?,
                Some(b'"' | b'\'') if !in_format => {
                    self.string(if self.starts_string(word) { word } else { "" }, depth + 1)?
                }
                Some(byte) => {
                    self.at += 1;
                    match byte {
                        b'}' if open == 0 => return Ok(()),
                        b'(' | b'[' | b'{' if !in_format => open += 1,
                        b')' | b']' | b'}' => open = open.saturating_sub(1),
                        b':' if open == 0 => in_format = true,
                        _ => {}
                    }
                }
            }
        }
    }
}
