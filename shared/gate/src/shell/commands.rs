//! Commands, and what stands between them.

use std::{mem::take, rc::Rc};

use super::{Command, Document, Parsed, Parser, Part, Redirect, Script, Word, bare, is_reserved};

impl Parser<'_> {
    /// Up to the end of the text or, if `in_parentheses`, the closing one.
    pub(super) fn script(&mut self, in_parentheses: bool) -> Parsed<Script> {
        let (mut script, mut command) = (Script::new(), Command::default());
        loop {
            self.skip_blanks();
            match self.peek() {
                None if in_parentheses => return Err("a parenthesis is not closed"),
                Some(')') if !in_parentheses => return Err("a parenthesis is not opened"),
                None | Some(')') => {
                    self.next();
                    finish(&mut script, &mut command);
                    return if command.piped { Err("a pipe leads nowhere") } else { Ok(script) };
                }
                Some('#') => _ = self.take_while(|c| c != '\n'),
                Some('\n') => {
                    finish(&mut script, &mut command);
                    self.newline()?;
                    if !in_parentheses && !command.piped {
                        self.unread = self.rest.len();
                    }
                }
                Some('(') => self.parenthesis(&mut script, &mut command)?,
                Some(';' | '&' | '|') if !self.rest.starts_with("&>") => {
                    finish(&mut script, &mut command);
                    if self.eat(";;&") || self.eat(";;") || self.eat(";&") {
                        self.case_pattern(&mut script)?;
                    } else if !self.eat("||") {
                        command.piped = self.eat("|&") || self.next() == Some('|');
                    }
                }
                Some(_) if self.redirect(&mut command)? => {}
                Some(_) => self.command_word(&mut script, &mut command)?,
            }
        }
    }

    fn command_word(&mut self, script: &mut Script, command: &mut Command) -> Parsed<()> {
        let word = self.word()?;
        if command.subshell.is_some() {
            // As in `if (a) then b`.
            finish(script, command);
        }
        if !command.words.is_empty() {
            command.words.push(word);
            return Ok(());
        }
        match bare(&word) {
            _ if is_reserved(&word) => {}
            Some("[[") => command.words = self.unrun_words("]]")?,
            Some("case") => {
                script.push(Command { words: self.unrun_words("in")?, ..Command::default() });
                self.case_pattern(script)?;
            }
            Some("function") => {
                self.skip_blanks();
                script.push(Command { defines: true, words: vec![self.word()?], ..Command::default() });
            }
            _ => command.words.push(word),
        }
        Ok(())
    }

    /// The words up to `end`, as the arguments of `test`. Operators among them mean nothing.
    fn unrun_words(&mut self, end: &str) -> Parsed<Vec<Word>> {
        let mut words = vec![test()];
        loop {
            self.take_while(|c| c.is_ascii_whitespace() || "&|<>()".contains(c));
            let word = self.word()?;
            match bare(&word) {
                Some(text) if text == end => return Ok(words),
                _ if word.is_empty() => return Err("a `[[` or a `case` is not closed"),
                _ => words.push(word),
            }
        }
    }

    fn case_pattern(&mut self, script: &mut Script) -> Parsed<()> {
        let mut words = vec![test()];
        loop {
            self.take_while(|c| c.is_ascii_whitespace() || c == '(' || c == '|');
            if self.eat("#") {
                self.take_while(|c| c != '\n');
                continue;
            }
            let word = self.word()?;
            if bare(&word) == Some("esac") || (word.is_empty() && self.eat(")")) {
                script.push(Command { words, ..Command::default() });
                return Ok(());
            }
            if word.is_empty() {
                return Err("a `case` is not closed");
            }
            words.push(word);
        }
    }

    fn parenthesis(&mut self, script: &mut Script, command: &mut Command) -> Parsed<()> {
        let first = command.words.first().and_then(bare);
        if (first == Some("for") || is_arithmetic(self.rest)) && self.eat("((") {
            command.words.extend([test(), vec![self.arithmetic()?]]);
            return Ok(());
        }
        self.next();
        self.skip_blanks();
        if command.words.len() <= 1 && self.eat(")") {
            command.defines = true;
            finish(script, command);
        } else if command.subshell.is_none() && (command.words.is_empty() || first == Some("time")) {
            command.words.clear();
            command.subshell = Some(self.nested(|parser| parser.script(true))?);
        } else {
            return Err("a parenthesis stands inside a command");
        }
        Ok(())
    }

    /// Reads a redirection, if one starts here.
    fn redirect(&mut self, command: &mut Command) -> Parsed<bool> {
        const OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "&>>", "&>", ">>", ">|", ">&", "<&", "<>", ">", "<"];
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        if !rest.starts_with(['<', '>', '&']) || rest.starts_with("<(") || rest.starts_with(">(") {
            return Ok(false);
        }
        let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) else {
            return Ok(false);
        };
        self.rest = &rest[operator.len()..];
        self.skip_blanks();
        let target = self.word()?;
        if target.is_empty() {
            return Err("a redirection has no target");
        }
        let is_descriptor = bare(&target).is_some_and(|text| text == "-" || text.parse::<u8>().is_ok());
        command.redirects.push(match operator {
            ">&" | "<&" if is_descriptor => return Ok(true),
            "<<<" => Redirect::Text(target),
            "<<" | "<<-" => self.document(&target, operator == "<<-")?,
            "<" | "<&" => Redirect::Read(target),
            ">>" | "&>>" | "<>" => Redirect::Append(target),
            _ => Redirect::Write(target),
        });
        Ok(true)
    }

    fn document(&mut self, delimiter: &Word, strips_tabs: bool) -> Parsed<Redirect> {
        let texts = delimiter.iter().map(|part| match part {
            Part::Text { text, .. } => Ok(text.as_str()),
            _ => Err("a here-document's delimiter is not plain text"),
        });
        let (expands, text) = (bare(delimiter).is_some(), Rc::default());
        let delimiter = texts.collect::<Parsed<_>>()?;
        self.documents.push(Document { delimiter, expands, strips_tabs, text: Rc::clone(&text) });
        Ok(Redirect::Document(text))
    }

    /// The here-documents of a line follow it.
    fn newline(&mut self) -> Parsed<()> {
        self.next();
        for document in take(&mut self.documents) {
            let mut text = String::new();
            while !self.rest.is_empty() {
                let line = self.take_while(|c| c != '\n');
                self.next();
                let line = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
                if line.trim_end_matches('\r') == document.delimiter {
                    break;
                }
                text.extend([line, "\n"]);
            }
            let mut word = Word::new();
            if document.expands {
                Parser::new(&text, self.depth).nested(|parser| parser.quoted(&mut word, None))?;
            } else {
                word.push(Part::Text { text, quoted: true });
            }
            document.text.get_or_init(|| word);
        }
        Ok(())
    }
}

/// A pipe at the end of a line stays open for the next one.
fn finish(script: &mut Script, command: &mut Command) {
    if !command.words.is_empty() || !command.redirects.is_empty() || command.subshell.is_some() {
        script.push(take(command));
    }
    command.defines = false;
}

/// A program that does nothing with its arguments.
fn test() -> Word {
    vec![Part::Text { text: "test".into(), quoted: false }]
}

/// To a POSIX shell `((…))` is two subshells, so only what compares or counts is taken for arithmetic.
fn is_arithmetic(text: &str) -> bool {
    let inside = text[..text.floor_char_boundary(200)].split_once("))").unwrap_or_default().0;
    (inside.contains(['<', '>', '=']) || inside.contains("++")) && !inside.contains(['/', '~', ';'])
}
