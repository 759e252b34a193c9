//! One program with its arguments: the rules for it, and the commands that it runs in turn.

use super::{
    HIDDEN, Judge, OUTPUT, PRIVATE, Ruling, UNKNOWN, block, credential,
    interpreters::{hidden_code, language_of},
    is_unresolved,
    paths::Access,
};
use crate::{
    rules::{
        Language, Program, RULES, Role, Wrapper,
        flags::{operand_places, operands, values},
    },
    shell::unescape,
};

/// A keyword counts in a command only at its start, so this many words are enough.
const KEYWORD_WORDS: usize = 6;

impl Judge<'_> {
    /// Judges a command's words, and gives its output.
    pub(super) fn run(&mut self, words: &[String], input: &str) -> Ruling<String> {
        let Some((path, arguments)) = words.split_first() else { return Ok(String::new()) };
        self.charge(words.iter().map(|word| word.len() + 1).sum::<usize>() + input.len())?;
        let name = path.rsplit('/').next().unwrap_or_default();
        if name.contains(HIDDEN) {
            return hidden_code();
        }
        if is_unresolved(name) || (name.contains(['*', '?', '[']) && path.contains('/')) {
            return block("The program that it runs is known only when it runs. Name the program.");
        }
        let start: Vec<&str> =
            std::iter::once(name).chain(arguments.iter().map(String::as_str)).take(KEYWORD_WORDS).collect();
        self.category.keywords.find(&start.join(" "), |index, at_start| {
            if at_start && !name.contains(['.', '_', '-']) {
                self.keywords.insert(index);
            }
        });
        if path.contains('/')
            && let Some(text) = self.written(path)?
        {
            return self.source(&text, language_of(&text));
        }
        let Some(program) = RULES.programs.find(name) else { return Ok(derived(input)) };
        let lowered: Vec<String> = arguments.iter().map(|argument| argument.to_ascii_lowercase()).collect();
        let blocked = program.blocked.iter().find(|(pattern, _)| pattern.find(arguments, &lowered).is_some());
        if let Some((_, reason)) = blocked
            && !lowered.iter().take_while(|word| *word != "--").any(|word| RULES.programs.rehearsals.has(word))
        {
            return block(format!("This use of {} {reason}.", program.name.trim_end_matches(".*")));
        }
        if let Some(end) = program.uploads.iter().find_map(|pattern| pattern.find(arguments, &lowered)) {
            let mut sources = operands(&arguments[end..], "");
            // The last of several is where they go.
            sources.truncate(sources.len().saturating_sub(1).max(1));
            sources.retain(|source| !source.contains(':'));
            self.paths(&sources, Access::Send)?;
        }
        if let Some((_, index)) =
            program.credentials.iter().find(|(pattern, _)| pattern.find(arguments, &lowered).is_some())
        {
            return Ok(credential(*index));
        }
        for (pattern, wrapper) in &program.wrappers {
            if let Some(end) = pattern.find(arguments, &lowered) {
                return self.nested(|judge| judge.wrapped(program, wrapper, &arguments[end..], input));
            }
        }
        match (&program.interpreter, &program.output, program.role) {
            (Some(interpreter), ..) => self.nested(|judge| judge.interpret(program, interpreter, arguments, input)),
            (_, Some(output), _) => Ok(output.clone()),
            (_, _, Some(role)) => self.play(program, role, arguments, input),
            _ => Ok(derived(input)),
        }
    }

    fn wrapped(&mut self, program: &Program, wrapper: &Wrapper, arguments: &[String], input: &str) -> Ruling<String> {
        let mut places = operand_places(arguments, wrapper.values.as_str()).skip(wrapper.skip);
        let is_setting = |word: &str| word.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '/']));
        let Some(start) = places.find(|&index| !is_setting(&arguments[index])) else {
            return match program.name.as_str() {
                "env" => Ok(PRIVATE.into()),
                // With no command, these start a shell on their input.
                "ssh" | "sudo" => self.source(input, Language::Shell),
                _ => Ok(OUTPUT.into()),
            };
        };
        let command = &arguments[start..];
        // One argument with spaces is a script, as after `env -S` or `flock -c`.
        if wrapper.joins || (command.len() == 1 && command[0].contains(' ')) {
            self.script(&command.join(" "), input)
        } else {
            self.run(command, input)
        }
    }

    fn play(&mut self, program: &Program, role: Role, arguments: &[String], input: &str) -> Ruling<String> {
        let operands = operands(arguments, "");
        let first = operands.first().copied();
        match role {
            Role::Print => Ok(printed(&program.name, arguments)),
            Role::Locate => Ok(first.unwrap_or_default().into()),
            Role::Dump => Ok(PRIVATE.into()),
            Role::Enter => {
                let path = first.map_or("~".into(), |path| if path == "-" { UNKNOWN.to_string() } else { path.into() });
                self.shell.folder = self.place(&path)?;
                Ok(String::new())
            }
            Role::Declare => {
                operands.iter().for_each(|assignment| self.assign(assignment));
                Ok(String::new())
            }
            Role::Alias => self.evaluate(first.and_then(|alias| alias.split_once('=')).unwrap_or_default().1),
            Role::Evaluate if program.name == "trap" => self.evaluate(first.unwrap_or_default()),
            Role::Evaluate if arguments.is_empty() => self.evaluate(input),
            Role::Evaluate => self.evaluate(&arguments.join(" ")),
            Role::Source if first == Some("/dev/stdin") => self.evaluate(input),
            Role::Source => {
                let text = self.written(first.unwrap_or_default())?.unwrap_or_default();
                self.evaluate(&text)
            }
            Role::Each => self.nested(|judge| judge.each(arguments, input)),
            Role::Find => self.nested(|judge| judge.find(arguments)),
            Role::Request => self.request_program(&program.name, arguments, input),
            Role::Connect if input.contains(PRIVATE) || arguments.iter().any(|word| word.contains(PRIVATE)) => {
                block("It sends keys or private data to another machine.")
            }
            Role::Connect => Ok(HIDDEN.into()),
            _ => self.file_program(&program.name, role, arguments, input),
        }
    }

    /// `xargs` and `parallel`.
    fn each(&mut self, arguments: &[String], input: &str) -> Ruling<String> {
        let start = operand_places(arguments, "-I -n -P -L -s -d -E -a -j --max-args --max-procs --jobs").next();
        let Some((options, command)) = start.map(|start| arguments.split_at(start)) else { return Ok(derived(input)) };
        let (command, mut items) = match command.iter().position(|word| word == ":::") {
            Some(split) => (&command[..split], command[split + 1..].to_vec()),
            None => (command, input.split_whitespace().map(Into::into).collect()),
        };
        if items.is_empty() {
            items.push(UNKNOWN.into());
        }
        let placeholder = values(options, "-I --replace").find(|text| !text.is_empty()).unwrap_or("{}");
        if command.iter().any(|word| word.contains(placeholder)) {
            self.run_for_each(command, placeholder, &items)
        } else {
            self.run(&[command, &items].concat(), "")
        }
    }

    pub(super) fn run_for_each(&mut self, command: &[String], placeholder: &str, items: &[String]) -> Ruling<String> {
        let mut output = String::new();
        for item in items {
            let mut words = Vec::new();
            for word in command {
                self.charge(word.len() + word.matches(placeholder).count() * item.len())?;
                words.push(word.replace(placeholder, item));
            }
            output += &self.run(&words, "")?;
        }
        Ok(output)
    }

    /// What the script itself put in this file.
    pub(super) fn written(&mut self, path: &str) -> Ruling<Option<String>> {
        if self.shell.files.is_empty() {
            return Ok(None);
        }
        let place = self.place(path)?;
        let text = self.shell.files.get(place.as_str()).cloned();
        self.charge(text.as_ref().map_or(0, String::len))?;
        Ok(text)
    }
}

/// The output of a program that may hand on its input in some form.
pub(super) fn derived(input: &str) -> String {
    let marks: String = [HIDDEN, PRIVATE].into_iter().filter(|mark| input.contains(*mark)).collect();
    if marks.is_empty() { OUTPUT.into() } else { marks }
}

fn printed(name: &str, arguments: &[String]) -> String {
    let options =
        arguments.iter().take_while(|word| matches!(word.as_str(), "-n" | "-e" | "-ne" | "-en" | "--")).count();
    let text = match &arguments[options..] {
        [format, values @ ..] if name == "printf" => {
            let mut values = values.iter().map(String::as_str);
            let mut pieces = format.split("%s");
            let start = pieces.next().unwrap_or_default().to_owned();
            let filled = pieces.fold(start, |text, piece| text + values.next().unwrap_or_default() + piece);
            values.fold(filled, |text, value| text + value + "\n")
        }
        words => words.join(" ") + "\n",
    };
    if name == "printf" || options > 0 { unescape(&text) } else { text }
}
