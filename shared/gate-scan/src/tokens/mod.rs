//! One quick pass over a file's tokens. It finds the names that could lead to a tool, so that most files need no
//! parser, and the syntax errors that show in strings, brackets, indentation and neighbouring tokens.

mod strings;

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
    /// A keyword that can stand alone, such as `return`.
    Keyword,
    /// A keyword that needs an operand, such as `in`.
    Leading,
    Dot,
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
    has_lambda: bool,
    has_import: bool,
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

    fn lacks_operand(&self) -> bool {
        matches!(self.previous, Token::Operator | Token::Leading | Token::Dot)
    }

    fn in_square_brackets(&self) -> bool {
        matches!(self.brackets.last(), Some((b'[', _)))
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
                    let token = self.token(byte)?;
                    self.require(self.previous != Token::Dot || token == Token::Name, "a name is missing")?;
                    self.previous = token;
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
        let dangles = self.lacks_operand() || self.previous == Token::Marker && self.head != "from";
        self.require(!dangles, "the line ends too early")?;
        self.require(
            self.head != "from" || self.has_import && self.previous != Token::Comma,
            "the import is incomplete",
        )?;
        if self.previous == Token::Name && self.indents.is_empty() && !matches!(self.head, "from" | "import") {
            self.skim.uses.push(self.name);
        }
        (self.head, self.previous) = ("", Token::LineStart);
        (self.has_colon, self.has_lambda, self.has_import) = (false, false, false);
        Ok(())
    }

    fn token(&mut self, byte: u8) -> Result<Token, Fault> {
        let dots = self.text.as_bytes()[self.at..].starts_with(b"...");
        if byte == b'.' && self.head == "from" && !self.has_import && self.previous != Token::Name {
            self.at += 1;
            return Ok(Token::Leading);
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
                let after_colon = self.previous == Token::Colon && byte != b']';
                self.require(!self.lacks_operand() && !after_colon, "an operand is missing")?;
                Token::Value
            }
            b',' => {
                let missing = matches!(self.previous, Token::LineStart | Token::Open | Token::Comma)
                    || self.lacks_operand()
                    || self.previous == Token::Colon && !self.in_square_brackets();
                self.require(!missing, "a stray comma")?;
                Token::Comma
            }
            b';' => Token::LineStart,
            b':' if self.peek(1) != Some(b'=') => {
                let may_be_bare = self.brackets.is_empty() || self.in_square_brackets() || self.has_lambda;
                let is_bare = matches!(self.previous, Token::Open | Token::Comma) && !may_be_bare;
                self.require(self.previous != Token::LineStart && !self.lacks_operand() && !is_bare, "a stray colon")?;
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
                let after_comma =
                    self.previous == Token::Comma && (byte == b'/' || byte == b'=' && self.brackets.is_empty());
                self.require(follows_operand || is_prefix || after_comma, "an operand is missing")?;
                if byte == b'.' {
                    Token::Dot
                } else if b"*/".contains(&byte) && !doubled && !assigns && !follows_operand {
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
        if matches!(word, "from" | "import") && self.head.is_empty() {
            let rest = self.text[self.at..].trim_start_matches(' ');
            self.skim.imports.push(&rest[..rest.bytes().take_while(|byte| is_word(*byte) || *byte == b'.').count()]);
        }
        // MCP's types only describe tools, and `except … as` and `with … as` name no class.
        if word == "as" && self.head == "from" && self.skim.imports.last() != Some(&"mcp.types") {
            self.skim.uses.push(self.name);
        }
        self.has_lambda |= word == "lambda";
        self.has_import |= word == "import";
        match word {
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
                Ok(Token::Value)
            }
            "and" | "or" | "is" | "as" => {
                self.require(self.after_operand() || self.previous == Token::Soft, "an operand is missing")?;
                Ok(Token::Leading)
            }
            "assert" | "async" | "await" | "del" | "elif" | "for" | "from" | "global" | "if" | "import" | "in"
            | "nonlocal" | "not" | "while" | "with" => Ok(Token::Leading),
            "break" | "continue" | "else" | "except" | "finally" | "lambda" | "pass" | "raise" | "return" | "try"
            | "yield" => Ok(Token::Keyword),
            "match" | "case" | "type" | "lazy" if self.previous == Token::LineStart => Ok(Token::Soft),
            _ => {
                self.require(!self.after_operand(), "an operator or a comma is missing")?;
                if matches!(self.head, "class" | "@") {
                    self.skim.uses.push(word);
                }
                self.name = word;
                Ok(Token::Name)
            }
        }
    }
}
