//! What calls do, as categories of the general taxonomy.

use crate::{
    outline::{Call, Expr, first_part, last_part},
    resolve::Value,
};

/// Libraries' functions. A `*` stands for any end.
const PATHS: [(&str, &str); 12] = [
    (
        "execute",
        "eval exec builtins.eval builtins.exec os.system os.popen os.exec* os.spawn* os.posix_spawn* os.startfile \
         os.kill os.killpg subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen \
         subprocess.getoutput subprocess.getstatusoutput asyncio.create_subprocess_* asyncio.subprocess.create_* \
         pty.spawn pexpect.spawn pexpect.run runpy.run_* pickle.load pickle.loads marshal.loads yaml.unsafe_load \
         fabric.Connection.run fabric.Connection.sudo invoke.run docker.from_env.containers.run",
    ),
    ("delete", "os.remove os.unlink os.rmdir os.removedirs os.truncate shutil.rmtree send2trash.send2trash"),
    ("permission_change", "os.chmod os.chown os.setuid os.setgid shutil.chown"),
    ("stripe_refund", "stripe.Refund.create*"),
    ("stripe_payout", "stripe.Payout.create* stripe.Transfer.create*"),
    ("stripe_subscription", "stripe.Subscription.create* stripe.Subscription.modify* stripe.Subscription.cancel*"),
    (
        "payment_initiation",
        "stripe.Charge.create* stripe.PaymentIntent.create* stripe.PaymentIntent.confirm* stripe.Invoice.pay*",
    ),
    ("authentication", "keyring.get_password keyring.set_password"),
    ("communication", "smtplib.SMTP*"),
    ("update", "os.rename os.replace shutil.move"),
    ("write", "shutil.copy* os.symlink"),
    ("read_only", "os.listdir os.walk os.scandir glob.glob urllib.request.urlopen"),
];

/// Methods that mean the same on whichever object.
const METHODS: [(&str, &str); 9] = [
    (
        "execute",
        "exec_command exec_run run_code exec_cell run_cell run_command execute_command code_run execute_code executescript execute_statement exec",
    ),
    (
        "delete",
        "unlink rmdir rmtree drop_all drop_collection drop_database drop_table flushall flushdb terminate_instances \
         delete delete_*",
    ),
    (
        "permission_change",
        "chmod attach_user_policy attach_role_policy put_user_policy put_role_policy put_bucket_policy put_bucket_acl add_user_to_group",
    ),
    ("payment_initiation", "send_transaction send_raw_transaction create_payment create_charge create_transfer"),
    ("authentication", "create_access_key"),
    ("data_export", "upload_file upload_fileobj upload_from_filename storbinary"),
    ("communication", "sendmail send_message send_email chat_postMessage chat_scheduleMessage"),
    ("update", "update_one update_many update_item replace_one"),
    ("write", "write_text write_bytes put_object put_item insert_one insert_many to_csv to_sql"),
];

const HTTP_CLIENTS: [&str; 4] = ["requests", "httpx", "aiohttp", "urllib3"];
const SQL_VERBS: [(&str, &str); 5] = [
    ("delete", "delete drop truncate"),
    ("permission_change", "grant revoke"),
    ("update", "update alter merge"),
    ("write", "insert create replace"),
    ("read_only", "select with show describe pragma explain"),
];

/// The first category whose list holds the name.
pub fn look_up(table: &[(&'static str, &str)], name: &str) -> Option<&'static str> {
    let matches = |pattern: &str| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start));
    table.iter().find(|(_, patterns)| patterns.split(' ').any(matches)).map(|(category, _)| *category)
}

pub fn of_path(path: &str) -> Option<&'static str> {
    if HTTP_CLIENTS.contains(&first_part(path)) {
        let verbs = [
            ("delete", "delete"),
            ("update", "put patch"),
            ("external_api", "post request"),
            ("read_only", "get head"),
        ];
        return look_up(&verbs, last_part(path));
    }
    let class = path.rsplit('.').nth(1).filter(|_| crate::Framework::of(path).is_some());
    let runs_tool = matches!(last_part(path), "run" | "arun" | "invoke" | "ainvoke" | "_run");
    look_up(&PATHS, path).or_else(|| crate::names::of_ready_made(class.filter(|_| runs_tool)?))
}

/// What a call does, by its method and arguments, with words for it. `first` is what its first argument stands for.
pub fn of_call(call: &Call, first: impl FnOnce() -> Vec<Value>) -> Option<(&'static str, String)> {
    let name = call.callee.last_name();
    let object = if let Expr::Attribute(object, _) = &call.callee { Some(object.last_name()) } else { None };
    match (object, name) {
        (_, "open") => {
            let modes = [call.argument(1, &["mode"]), call.argument(0, &[]).filter(|_| object.is_some())];
            let is_mode = |mode: &&str| mode.len() <= 3 && mode.chars().all(|c| "rwaxbt+".contains(c));
            let writes = modes
                .into_iter()
                .flatten()
                .filter_map(Expr::text)
                .filter(is_mode)
                .any(|it| it.contains(['w', 'a', 'x', '+']));
            Some(if writes { ("write", "opens a file to write".into()) } else { ("read_only", "opens a file".into()) })
        }
        (Some(object), "execute" | "executemany" | "exec_driver_sql" | "sql" | "read_sql" | "read_sql_query") => {
            let values = first();
            let verb = |value: &Value| {
                let Value::Text(text) = value else { return None };
                let verb = text.split_whitespace().next()?.to_lowercase();
                Some((look_up(&SQL_VERBS, &verb)?, format!("runs SQL {}", verb.to_uppercase())))
            };
            let is_database = ["cur", "conn", "db", "session", "engine", "spark", "pd"]
                .iter()
                .any(|it| object.to_lowercase().contains(it));
            let is_input = values.iter().any(|value| matches!(value, Value::Parameter(..)));
            let written =
                SQL_VERBS.iter().find_map(|(worst, _)| values.iter().filter_map(verb).find(|(it, _)| it == worst));
            written.or((is_input && (is_database || object.is_empty()))
                .then(|| ("execute", "runs a query that it is given".into())))
        }
        (Some(_), "get_secret_value") if !call.arguments.is_empty() => {
            Some(("authentication", "reads a stored secret".into()))
        }
        (Some(_), _) => Some((look_up(&METHODS, name)?, format!("calls .{name}()"))),
        (None, _) => None,
    }
}
