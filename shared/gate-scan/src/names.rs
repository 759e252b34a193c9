//! What a tool's name says that it does.

use shadow_gate::Taxonomy;

use crate::effects::look_up;

/// Libraries' tools whose names say too little.
const READY_MADE: [(&str, &str); 4] = [
    (
        "execute",
        "ShellTool LocalShellTool PythonREPL PythonREPLTool PythonAstREPLTool BashProcess ComputerTool NL2SQLTool \
         QuerySQLDataBaseTool QuerySQLDatabaseTool QuerySparkSQLTool QueryCassandraDatabaseTool SQLDatabase \
         SQLDatabaseToolkit SparkSQLToolkit E2BDataAnalysisTool",
    ),
    ("delete", "FileManagementToolkit RequestsToolkit requests_all"),
    ("external_api", "RequestsPostTool requests_post ZapierNLARunAction ZapierToolkit OpenAPIToolkit HttpTool"),
    ("communication", "GmailToolkit SlackToolkit O365Toolkit"),
];

/// These count wherever they stand.
const VERBS: [(&str, &str); 9] = [
    ("permission_change", "grant revoke chmod chown sudo"),
    ("execute", "exec execute"),
    ("delete", "delete remove destroy drop wipe erase purge truncate terminate rm kill"),
    ("withdrawal", "withdraw drain"),
    ("data_export", "export dump exfiltrate"),
    ("payment_initiation", "pay disburse"),
    ("update", "update modify edit patch put move rename"),
    ("communication", "send notify reply tweet"),
    ("write", "write writer create insert save submit copy upload post"),
];

const READS: &str = "read reader get list view fetch search find lookup look query describe show check info retrieve \
    retriever scrape crawl count status history inquiry load loader  extract";

/// These count unless the tool reads: `get_payment` moves no money.
const NOUNS: [(&str, &str); 8] = [
    ("permission_change", "permission permissions acl role roles"),
    ("execute", "shell bash terminal cmd command commands powershell repl interpreter execution executor python ssh"),
    ("withdrawal", "withdrawal debit"),
    ("stripe_payout", "payout payouts"),
    ("stripe_refund", "refund refunds"),
    ("payment_initiation", "payment payments transfer wire charge money funds"),
    ("authentication", "password credential credentials login"),
    ("external_api", "webhook"),
];

/// `run_code` executes, though neither `search_run` nor `text_to_sql` does.
const RUNNABLE: [&str; 6] = ["code", "script", "sql", "query", "expression", "program"];

pub fn of_ready_made(name: &str) -> Option<&'static str> {
    look_up(&READY_MADE, name)
}

/// Every category that the name suggests.
pub fn categories<'a>(name: &str, taxonomy: &'a Taxonomy) -> Vec<&'a str> {
    if let Some(category) = of_ready_made(name) {
        return vec![category];
    }
    let words = words(name);
    let is_read = |word: &String| READS.split_whitespace().any(|read| read == word);
    let from = |table| words.iter().filter_map(move |word| look_up(table, word));
    // In `get_export_status` the verb is a noun, but not in `find_and_delete`.
    let only_reads = words.first().is_some_and(is_read) && !words.iter().any(|word| word == "and" || word == "or");
    let mut found: Vec<&str> = if only_reads { Vec::new() } else { from(&VERBS).collect() };
    if words.windows(2).any(|pair| ["run", "eval"].contains(&&*pair[0]) && RUNNABLE.contains(&&*pair[1])) {
        found.push("execute");
    }
    if found.is_empty() && words.iter().any(is_read) {
        found.push("read_only");
    } else {
        found.extend(from(&NOUNS));
    }
    let has = |part: &str| words.iter().any(|word| stem(word) == stem(part));
    let spelled = taxonomy.names().filter(|category| category.split('_').all(has));
    found.extend(spelled.filter(|category| {
        let acts = [&VERBS[..], &NOUNS].concat().iter().any(|(known, _)| known == category);
        !acts && (category.contains('_') || !only_reads)
    }));
    found
}

/// Enough for `amend_contract` to meet `contract_amendment`, and `waive` to meet `waiver`.
fn stem(word: &str) -> &str {
    word.get(..5).unwrap_or(word)
}

/// `QuerySQLTool` and `query_sql_tool` give the same.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let beside_lower = index > 0 && letters[index - 1].is_lowercase()
            || letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        spaced.extend((letter.is_uppercase() && beside_lower).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}
