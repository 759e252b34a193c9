//! One quick pass over a file's tokens. It finds the names that could lead to a tool, so that most files need no
//! parser, and the syntax errors that show in strings, brackets, indentation and neighbouring tokens.

/// Python's own limits.
const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 100;

#[derive(Default)]
pub struct Skim<'a> {
    /// Names that are called, inherited from, used as a decorator or given another name.
    pub uses: Vec<&'a str>,
    /// What follows `from` or `import` at the start of a line.
    pub imports: Vec<&'a str>,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy)]
pub struct Fault {
    pub offset: usize,
    pub reason: &'static str,
}

#[derive(Clone, Copy, PartialEq, Default)]
enum Token {
    #[default]
    LineStart,
    Name,
    /// `match`, `case` or `type` at the start of a statement: a keyword or a name.
    Soft,
    Text,
    /// A number or a closing bracket.
    Value,
    Keyword,
    Open,
    Comma,
    Colon,
    /// `*` and `/` also stand alone among parameters.
    Marker,
    Operator,
}

#[derive(Default)]
struct Lexer<'a> {
    text: &'a str,
    at: usize,
    skim: Skim<'a>,
    brackets: Vec<(u8, usize)>,
    indents: Vec<usize>,
    previous: Token,
    name: &'a str,
    /// The first word or sign of the logical line.
    head: &'a str,
    has_colon: bool,
    opens_block: bool,
}

type Step = Result<(), Fault>;

pub fn skim(text: &str) -> Skim<'_> {
    let start = if text.starts_with('\u{feff}') { 3 } else { 0 };
    let mut lexer = Lexer { text, at: start, ..Lexer::default() };
    lexer.skim.fault = lexer.run().err();
    lexer.skim
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

impl<'a> Lexer<'a> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.at, &self.text.as_bytes()[self.at..]);
        self.at += rest.iter().position(|byte| !wanted(*byte)).unwrap_or(rest.len());
        &self.text[start..self.at]
    }

    fn require(&self, holds: bool, reason: &'static str) -> Step {
        if holds { Ok(()) } else { Err(Fault { offset: self.at, reason }) }
    }

    fn after_operand(&self) -> bool {
        matches!(self.previous, Token::Name | Token::Text | Token::Value)
    }

    fn run(&mut self) -> Step {
        loop {
            let space = self.take(|byte| matches!(byte, b' ' | b'\t' | b'\x0c' | b'\r'));
            let Some(byte) = self.peek(0) else { break };
            match byte {
                b'#' => drop(self.take(|byte| byte != b'\n')),
                b'\n' => {
                    if self.brackets.is_empty() {
                        self.end_line()?;
                    }
                    self.at += 1;
                }
                b'\\' => {
                    self.at += 1 + usize::from(self.peek(1) == Some(b'\r'));
                    self.require(self.peek(0) == Some(b'\n'), "a stray backslash")?;
                    self.at += 1;
                }
                _ => {
                    let start = self.at;
                    if self.head.is_empty() {
                        self.indent(space)?;
                    }
                    self.previous = self.token(byte)?;
                    if self.head.is_empty() {
                        self.head = &self.text[start..self.at];
                    }
                }
            }
        }
        if let Some((_, offset)) = self.brackets.pop() {
            return Err(Fault { offset, reason: "a bracket is never closed" });
        }
        self.end_line()?;
        self.require(!self.opens_block, "an indented block is missing")
    }

    fn indent(&mut self, space: &str) -> Step {
        let width = space.bytes().fold(0, |width, byte| match byte {
            b' ' => width + 1,
            b'\t' => width / 8 * 8 + 8,
            _ => 0,
        });
        let deeper = width > self.indents.last().copied().unwrap_or(0);
        self.require(deeper || !self.opens_block, "an indented block is missing")?;
        self.require(!deeper || self.opens_block, "unexpected indentation")?;
        self.opens_block = false;
        self.indents.truncate(self.indents.partition_point(|outer| *outer <= width));
        self.indents.extend(deeper.then_some(width));
        self.require(self.indents.len() <= MAX_INDENTS, "nested too deeply")?;
        self.require(self.indents.last().copied().unwrap_or(0) == width, "the indentation matches no outer block")
    }

    fn end_line(&mut self) -> Step {
        if self.head.is_empty() {
            return Ok(());
        }
        let is_header = matches!(
            self.head,
            "if" | "elif"
                | "else"
                | "for"
                | "while"
                | "try"
                | "except"
                | "finally"
                | "with"
                | "def"
                | "class"
                | "async"
        );
        self.opens_block = self.previous == Token::Colon;
        self.require(self.has_colon || !is_header, "a colon is missing")?;
        self.require(!self.opens_block || is_header || matches!(self.head, "match" | "case"), "a stray colon")?;
        let dangles = self.previous == Token::Operator || self.previous == Token::Marker && self.head != "from";
        self.require(!dangles, "the line ends in an operator")?;
        if self.previous == Token::Name && self.indents.is_empty() && !matches!(self.head, "from" | "import") {
            self.skim.uses.push(self.name);
        }
        (self.head, self.previous, self.has_colon) = ("", Token::LineStart, false);
        Ok(())
    }

    fn token(&mut self, byte: u8) -> Result<Token, Fault> {
        let dots = self.text.as_bytes()[self.at..].starts_with(b"...");
        if byte == b'.' && self.head == "from" {
            self.at += 1;
            return Ok(Token::Operator);
        }
        if dots || byte.is_ascii_digit() || byte == b'.' && self.peek(1).is_some_and(|next| next.is_ascii_digit()) {
            self.require(!self.after_operand(), "an operator or a comma is missing")?;
            let number = self.take(|byte| is_word(byte) || byte == b'.');
            // Python still takes `1if x else 2`.
            self.at -= ["if", "else", "for", "or", "and", "in"]
                .iter()
                .find(|word| number.ends_with(**word))
                .map_or(0, |word| word.len());
            return Ok(Token::Value);
        }
        if is_word(byte) || matches!(byte, b'"' | b'\'') {
            return self.word();
        }
        let follows_operand = self.after_operand() || self.previous == Token::Soft;
        let token = match byte {
            b'(' | b'[' | b'{' => {
                if byte == b'(' && self.previous == Token::Name {
                    self.skim.uses.push(self.name);
                }
                self.brackets.push((byte, self.at));
                self.require(self.brackets.len() <= MAX_BRACKETS, "nested too deeply")?;
                Token::Open
            }
            b')' | b']' | b'}' => {
                let open = self.brackets.pop().map(|(open, _)| [open, byte]);
                self.require(matches!(open.as_ref(), Some(b"()" | b"[]" | b"{}")), "the brackets do not match")?;
                self.require(self.previous != Token::Operator, "an operand is missing")?;
                Token::Value
            }
            b',' => {
                let missing = matches!(self.previous, Token::LineStart | Token::Open | Token::Comma | Token::Operator);
                self.require(!missing, "a stray comma")?;
                Token::Comma
            }
            b';' => Token::LineStart,
            b':' if self.peek(1) != Some(b'=') => {
                self.require(!matches!(self.previous, Token::LineStart | Token::Operator), "a stray colon")?;
                self.has_colon |= self.brackets.is_empty();
                Token::Colon
            }
            b'*' | b'/' | b'+' | b'-' | b'~' | b'@' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'.' | b':'
            | b'!' => {
                let doubled = b"*/<>".contains(&byte) && self.peek(1) == Some(byte);
                self.at += usize::from(doubled || byte == b'-' && self.peek(1) == Some(b'>'));
                let assigns = byte != b'.' && self.peek(1) == Some(b'=');
                self.at += usize::from(assigns);
                self.require(byte != b'!' || assigns, "a character that Python does not allow")?;
                let is_prefix = !assigns && (b"*+-~".contains(&byte) || byte == b'@' && self.head.is_empty());
                let after_comma = self.previous == Token::Comma && b"/=".contains(&byte);
                self.require(follows_operand || is_prefix || after_comma, "an operand is missing")?;
                if b"*/".contains(&byte) && !doubled && !assigns && !follows_operand {
                    Token::Marker
                } else {
                    Token::Operator
                }
            }
            _ => return Err(Fault { offset: self.at, reason: "a character that Python does not allow" }),
        };
        self.at += 1;
        Ok(token)
    }

    fn word(&mut self) -> Result<Token, Fault> {
        let word = self.take(is_word);
        if self.starts_string(word) {
            self.require(!matches!(self.previous, Token::Name | Token::Value), "an operator or a comma is missing")?;
            self.string(word, 0)?;
            return Ok(Token::Text);
        }
        match word {
            "as" if self.previous == Token::Name => self.skim.uses.push(self.name),
            "from" | "import" if self.head.is_empty() => {
                let start = self.at;
                self.take(|byte| byte == b' ');
                let module = self.take(|byte| is_word(byte) || byte == b'.');
                self.skim.imports.push(module);
                self.at = start;
            }
            "def" | "class" => {
                self.require(self.previous == Token::LineStart || self.head == "async", "a misplaced definition")?;
                self.take(|byte| matches!(byte, b' ' | b'\t'));
                let name = self.take(is_word);
                self.require(!name.is_empty(), "a name is missing")?;
                self.take(|byte| matches!(byte, b' ' | b'\t'));
                self.require(
                    word == "class" || matches!(self.peek(0), Some(b'(' | b'[')),
                    "the parameters are missing",
                )?;
                self.head = word;
                return Ok(Token::Value);
            }
            "and" | "or" | "is" => {
                self.require(self.after_operand() || self.previous == Token::Soft, "an operand is missing")?
            }
            "as" | "assert" | "async" | "await" | "break" | "continue" | "del" | "elif" | "else" | "except"
            | "finally" | "for" | "from" | "global" | "if" | "import" | "in" | "lambda" | "nonlocal" | "not"
            | "pass" | "raise" | "return" | "try" | "while" | "with" | "yield" => {}
            "match" | "case" | "type" | "lazy" if self.previous == Token::LineStart => return Ok(Token::Soft),
            _ => {
                self.require(!self.after_operand(), "an operator or a comma is missing")?;
                if matches!(self.head, "class" | "@") {
                    self.skim.uses.push(word);
                }
                self.name = word;
                return Ok(Token::Name);
            }
        }
        Ok(Token::Keyword)
    }

    fn starts_string(&self, prefix: &str) -> bool {
        matches!(self.peek(0), Some(b'"' | b'\''))
            && prefix.len() <= 2
            && prefix.bytes().all(|byte| b"rbfut".contains(&byte.to_ascii_lowercase()))
    }

    fn string(&mut self, prefix: &str, depth: usize) -> Step {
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
