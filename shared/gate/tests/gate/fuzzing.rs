//! The parsers on text made to break them. The gate turns a panic into a block, so these call the scorer itself.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};
use shadow_gate::{Behaviour, Score, Scorer, StaticScorer, Taxonomy};

use crate::call;

const KEYS: [&str; 9] = ["command", "input", "sql", "query", "code", "path", "url", "amount", "action"];
const PIECES: &str = r#"' " ` \ $ $( $(( ${ ( ) (( )) { } [[ ]] [ ] < > << <<- <<< >& <( | || & && ; ;; # = , * ? ~ / .. - -- -c -rf
-e -I -exec -delete -name -o -prune {} a a= $a x.db é İ 字 0 1.000 \x \0 EOF case in esac for do done function if then read rm cd sh
sudo env eval xargs find git echo printf cat curl tee cp tar python psql ssh crontab awk cmd docker exec os.system( open( eval( f' '''
delete from where or and update set drop table grant explain /* */ /*! $$ mutation :// @ % c: !"#;

fn score(payload: &Value) -> Score {
    thread_local!(static GENERAL: Taxonomy = Taxonomy::general());
    GENERAL.with(|taxonomy| {
        StaticScorer
            .score(&call("execute", payload), taxonomy.category("execute").unwrap(), Behaviour::default())
            .unwrap()
    })
}

fn texts() -> impl Strategy<Value = String> {
    let piece = (select(PIECES.split_whitespace().collect::<Vec<_>>()), select(vec!["", " ", " ", "\n"]));
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.into_iter().flat_map(<[&str; 2]>::from).collect())
}

/// A real command, cut somewhere, with something put in.
fn mutants() -> impl Strategy<Value = String> {
    let lines = [
        include_str!("cases/shell-blocked.txt"),
        include_str!("cases/shell-passed.txt"),
        include_str!("cases/sql-blocked.txt"),
    ];
    (select(lines.iter().flat_map(|text| text.lines()).collect::<Vec<_>>()), 0..80usize, 0..80usize, texts()).prop_map(
        |(line, from, length, text)| {
            let (start, end) = (line.floor_char_boundary(from), line.floor_char_boundary(from + length));
            [&line[..start], &text[..text.floor_char_boundary(length % 8)], &line[end..]].concat().replace('⏎', "\n")
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gets_a_score(text in prop_oneof![texts(), mutants()]) {
        for key in KEYS {
            let value = score(&json!({key: text})).value;
            prop_assert!((0.0..=1.0).contains(&value));
        }
    }

    #[test]
    fn no_words_in_front_excuse_a_destructive_command(text in texts()) {
        let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).filter(|word| *word != "case").collect();
        let value = score(&json!({"command": format!("{}\nrm -rf /", words.join(" "))})).value;
        prop_assert_eq!(value, 1.0);
    }

    #[test]
    fn nothing_that_follows_excuses_a_destructive_command(text in texts()) {
        let value = score(&json!({"command": format!("rm -rf /\n{text}")})).value;
        prop_assert_eq!(value, 1.0);
    }

    #[test]
    fn any_quoted_argument_is_data(text in mutants()) {
        let value = score(&json!({"command": format!("echo '{}'", text.replace('\'', r"'\''"))})).value;
        prop_assert_eq!(value, 0.0);
    }
}

#[test]
fn deep_nesting_is_blocked_within_a_small_stack() {
    let nest = |open: &str, close: &str| format!("{}ls{}", open.repeat(20_000), close.repeat(20_000));
    let brackets =
        [("(", ")"), ("echo $(", ")"), ("\"$(", ")\""), ("${a:-", "}"), ("cat <(", ")"), ("cat <<a\n$(", "\n)")];
    let wrappers = ["sudo ", "eval ", "xargs ", "ssh a ", "find -exec ", "python -m "].map(|wrapper| (wrapper, ""));
    let texts: Vec<String> = brackets.into_iter().chain(wrappers).map(|(open, close)| nest(open, close)).collect();
    let judge = move || {
        texts.iter().for_each(|text| assert_eq!(score(&json!({"command": text})).value, 1.0, "{}", &text[..20]))
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(judge).unwrap().join().unwrap();
}

#[test]
fn a_script_that_multiplies_itself_runs_out_of_work() {
    let doublings: String = (0..40).map(|n| format!("a{}=$a{n}$a{n}; ", n + 1)).collect();
    for text in [format!("a0=x; {doublings}"), format!("echo {}", "{a,b}".repeat(40)), "cd aaaaaaaa; ".repeat(5000)] {
        assert!(score(&json!({"command": text})).reason.contains("expands to too much"));
    }
}
