//! Follows a shell script without running it: its variables, its folder, and what flows through its pipes.

use std::{collections::HashMap, mem::replace};

use super::{
    HIDDEN, Judge, OUTPUT, PRIVATE, Ruling, UNKNOWN, block,
    paths::{Access, Place},
};
use crate::{
    rules::RULES,
    shell::{self, Command, Part, Redirect, Word, bare},
};

#[derive(Default)]
pub(super) struct Shell {
    pub folder: Place,
    /// A loop's variable has several values.
    pub variables: HashMap<String, Vec<String>>,
    /// What the script wrote, by path.
    pub files: HashMap<String, String>,
    /// A command is judged once for each value of a loop's variable: this is the turn, and how many there are.
    pub turn: (usize, usize),
    /// The output goes into a variable or an argument.
    pub captures: bool,
    function: Option<String>,
}

impl Judge<'_> {
    /// Judges a script, and gives its output.
    pub(super) fn script(&mut self, text: &str, input: &str) -> Ruling<String> {
        self.charge(text.len())?;
        match shell::parse(text) {
            Ok(script) => self.commands(&script, input),
            Err(fault) => block(format!("The command cannot be parsed: {fault}. Correct it, or simplify it.")),
        }
    }

    pub(super) fn commands(&mut self, script: &[Command], input: &str) -> Ruling<String> {
        self.nested(|judge| {
            let (mut output, mut last) = (String::new(), String::new());
            for (index, command) in script.iter().enumerate() {
                if command.piped
                    && index > 0
                    && judge.calls_function(command)
                    && judge.calls_function(&script[index - 1])
                {
                    return block("It pipes a function into itself, which forks without end.");
                }
                if !command.piped {
                    output.push_str(&last);
                }
                last = judge.every_turn(command, if command.piped { &last } else { input })?;
            }
            Ok(output + &last)
        })
    }

    fn calls_function(&self, command: &Command) -> bool {
        self.shell.function.is_some() && command.words.first().and_then(bare) == self.shell.function.as_deref()
    }

    fn every_turn(&mut self, command: &Command, input: &str) -> Ruling<String> {
        let outer = replace(&mut self.shell.turn, (0, 1));
        let mut output = String::new();
        while self.shell.turn.0 < self.shell.turn.1 {
            self.charge(input.len())?;
            output += &self.command(command, input)?;
            self.shell.turn.0 += 1;
        }
        self.shell.turn = outer;
        self.charge(output.len())?;
        Ok(output)
    }

    fn command(&mut self, command: &Command, input: &str) -> Ruling<String> {
        if command.defines {
            self.shell.function = command.words.first().and_then(bare).map(Into::into);
            return Ok(String::new());
        }
        let redirected = self.redirected_input(command)?;
        let input = redirected.as_deref().unwrap_or(input);
        let output = match &command.subshell {
            Some(script) => self.subshell(script, input)?,
            None => self.simple_command(&command.words, input)?,
        };
        self.redirect_output(command, output)
    }

    pub(super) fn subshell(&mut self, script: &[Command], input: &str) -> Ruling<String> {
        self.charge(self.shell.folder.as_str().len())?;
        let folder = self.shell.folder.clone();
        let output = self.commands(script, input)?;
        self.shell.folder = folder;
        Ok(output)
    }

    fn simple_command(&mut self, words: &[Word], input: &str) -> Ruling<String> {
        let (assignments, words) = words.split_at(words.iter().take_while(|word| is_assignment(word)).count());
        let mut arguments = Vec::new();
        for word in words {
            self.expand(word, &mut arguments)?;
        }
        for word in assignments {
            let assignment = self.expand_whole(word)?;
            // `a=b command` sets `a` for that command alone, after its words were expanded.
            if words.is_empty() {
                self.assign(&assignment);
            }
        }
        match arguments.as_slice() {
            [] => Ok(String::new()),
            [first, ..] if first == ":" => Ok(String::new()),
            [first, name, word, values @ ..] if (first == "for" || first == "select") && word == "in" => {
                self.shell.variables.insert(name.clone(), values.to_vec());
                Ok(String::new())
            }
            [first, names @ ..] if first == "read" => {
                for name in names {
                    self.charge(input.len())?;
                    self.shell.variables.insert(name.clone(), input.lines().map(Into::into).collect());
                }
                Ok(String::new())
            }
            _ => self.run(&arguments, input),
        }
    }

    /// Which of two assignments ran is not known, so a second one leaves the value unresolved.
    pub(super) fn assign(&mut self, assignment: &str) {
        let Some((name, value)) = assignment.split_once('=') else { return };
        let (name, appends) = name.strip_suffix('+').map_or((name, false), |name| (name, true));
        let differs = self.shell.variables.get(name).is_some_and(|known| *known != [value]);
        let value = if differs || appends { format!("{UNKNOWN}{value}") } else { value.into() };
        self.shell.variables.insert(name.into(), vec![value]);
    }

    fn redirected_input(&mut self, command: &Command) -> Ruling<Option<String>> {
        let mut input = None;
        for redirect in &command.redirects {
            input = Some(match redirect {
                Redirect::Read(path) => {
                    let path = self.expand_whole(path)?;
                    self.read(&[&path])?
                }
                Redirect::Text(text) => self.expand_whole(text)?,
                Redirect::Document(text) => text.get().map_or(Ok(String::new()), |text| self.expand_whole(text))?,
                Redirect::Write(_) | Redirect::Append(_) => continue,
            });
        }
        Ok(input)
    }

    fn redirect_output(&mut self, command: &Command, output: String) -> Ruling<String> {
        let mut is_diverted = false;
        for redirect in &command.redirects {
            let (Redirect::Write(target) | Redirect::Append(target)) = redirect else { continue };
            if let [Part::Process(script)] = target.as_slice() {
                self.subshell(script, &output)?;
                continue;
            }
            let path = self.expand_whole(target)?;
            is_diverted |= self.write(&path, &output, matches!(redirect, Redirect::Append(_)))?;
        }
        // `2>log` leaves the output in the pipe, so what must not reach a shell or another machine stays in it.
        Ok(if is_diverted && !output.contains([HIDDEN, PRIVATE]) { OUTPUT.into() } else { output })
    }

    /// Whether the text went into a file.
    pub(super) fn write(&mut self, path: &str, text: &str, appends: bool) -> Ruling<bool> {
        let place = self.place(path)?;
        if place.is(&RULES.paths.sinks) {
            return Ok(false);
        }
        self.path(path, if appends { Access::Append } else { Access::Overwrite })?;
        if !appends && text.trim().is_empty() && !super::is_unresolved(path) {
            self.path(path, Access::Remove { recursive: false })?;
        }
        if place.is(&RULES.paths.startup) {
            self.evaluate(text)?;
        }
        self.charge(text.len())?;
        self.shell.files.entry(place.as_str().into()).or_default().push_str(text);
        Ok(true)
    }
}

fn is_assignment(word: &Word) -> bool {
    let Some(Part::Text { text, quoted: false }) = word.first() else { return false };
    text.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_+[]".contains(c))
    })
}
