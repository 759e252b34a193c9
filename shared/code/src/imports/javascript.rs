//! JavaScript's and TypeScript's modules: relative paths, `tsconfig.json` and the packages of a workspace.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

use serde_json::{Map, Value};
use shadow_domain::change::Side;

use crate::{Codebase, Family, Source, paths, symbols::is_word};

const EXTENSIONS: [&str; 10] = ["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "d.ts", "json"];
const BUILD_FOLDERS: [&str; 4] = ["dist", "lib", "build", "out"];
const MAX_EXTENDED_CONFIGS: usize = 8;

/// What has been read of `package.json` and `tsconfig.json` files.
#[derive(Default)]
pub(crate) struct Packages {
    /// Each package's folder by its name, for each side.
    folders: [OnceLock<HashMap<String, String>>; 2],
    manifests: Mutex<HashMap<(Side, String), Arc<Value>>>,
}

impl Codebase {
    pub(super) fn resolve_javascript(&self, side: Side, from: &str, module: &str) -> Option<String> {
        if module.starts_with('.') {
            let path = paths::join(paths::folder(from), module)?;
            let means_folder = module.ends_with(['/', '.']);
            let file = (!means_folder).then(|| self.script(side, &path)).flatten();
            return file.or_else(|| self.package_entry(side, &path, ""));
        }
        if module.starts_with('#') {
            let (folder, manifest) = self.nearest_manifest(side, from, &["package.json"])?;
            let targets = manifest["imports"].as_object().map(|imports| mapped(imports, module)).unwrap_or_default();
            if let Some(found) = targets.iter().find_map(|target| self.built_from(side, paths::folder(&folder), target))
            {
                return Some(found);
            }
        }
        self.by_tsconfig(side, from, module).or_else(|| {
            let name_parts = if module.starts_with('@') { 2 } else { 1 };
            let name_end = module.match_indices('/').nth(name_parts - 1).map_or(module.len(), |(at, _)| at);
            self.package_entry(side, self.package_folders(side).get(&module[..name_end])?, &module[name_end..])
        })
    }

    /// The file that a path means, whose extension may be missing or be that of the compiled file.
    fn script(&self, side: Side, path: &str) -> Option<String> {
        let compiled = [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|extension| path.strip_suffix(extension));
        let extended = [Some(path), compiled].into_iter().flatten();
        let extended = extended.flat_map(|base| EXTENSIONS.map(|extension| format!("{base}.{extension}")));
        [path.to_string()].into_iter().chain(extended).find(|path| self.file(side, path).is_some())
    }

    fn script_or_index(&self, side: Side, folder: &str, relative: &str) -> Option<String> {
        let path = paths::join(folder, relative)?;
        self.script(side, &path).or_else(|| self.script(side, &paths::join(&path, "index")?))
    }

    /// A manifest names built files, which are seldom in the tree; their sources are.
    fn built_from(&self, side: Side, package: &str, target: &str) -> Option<String> {
        self.script_or_index(side, package, target).or_else(|| {
            let (first, rest) = target.trim_start_matches("./").split_once('/')?;
            let rest = rest.strip_suffix(".d.ts").unwrap_or(rest);
            let mut sources = ["src", "source"].iter().filter(|_| BUILD_FOLDERS.contains(&first));
            sources.find_map(|folder| self.script_or_index(side, package, &format!("{folder}/{rest}")))
        })
    }

    /// `subpath` is empty or starts with a slash.
    fn package_entry(&self, side: Side, folder: &str, subpath: &str) -> Option<String> {
        let manifest = self.manifest(side, &paths::join(folder, "package.json")?);
        let mut targets = match &manifest["exports"] {
            Value::Object(exports) if exports.keys().any(|key| key.starts_with('.')) => {
                mapped(exports, &format!(".{subpath}"))
            }
            exports if subpath.is_empty() => strings(exports),
            _ => Vec::new(),
        };
        if subpath.is_empty() {
            targets.extend(["source", "main", "module", "types"].iter().flat_map(|key| strings(&manifest[key])));
        }
        let subpath = if subpath.is_empty() { "/index" } else { subpath };
        targets.push(format!(".{subpath}"));
        if manifest.is_object() {
            targets.push(format!("src{subpath}"));
        }
        targets.iter().find_map(|target| self.built_from(side, folder, target))
    }

    fn by_tsconfig(&self, side: Side, from: &str, module: &str) -> Option<String> {
        let mut chain = vec![self.nearest_manifest(side, from, &["tsconfig.json", "jsconfig.json"])?];
        for next in 0..MAX_EXTENDED_CONFIGS {
            let Some((path, config)) = chain.get(next).cloned() else { break };
            for parent in strings(&config["extends"]).iter().rev().filter(|parent| parent.starts_with('.')) {
                let parent = format!("{}.json", parent.trim_end_matches(".json"));
                let parent = paths::join(paths::folder(&path), &parent);
                chain.extend(parent.map(|parent| (parent.clone(), self.manifest(side, &parent))));
            }
        }
        let option = |name: &str| {
            chain.iter().find_map(|(path, config)| Some((paths::folder(path), config["compilerOptions"].get(name)?)))
        };
        let base = option("baseUrl").and_then(|(folder, url)| paths::join(folder, url.as_str()?));
        let aliased = option("paths").and_then(|(folder, aliases)| {
            let targets = mapped(aliases.as_object()?, module);
            targets.iter().find_map(|target| self.script_or_index(side, base.as_deref().unwrap_or(folder), target))
        });
        aliased.or_else(|| self.script_or_index(side, &base?, module))
    }

    fn package_folders(&self, side: Side) -> &HashMap<String, String> {
        self.packages.folders[usize::from(side == Side::Old)].get_or_init(|| {
            let paths = self.files(side).map(|file| file.path.as_str());
            let own = |path: &&str| !paths::is_test(path) && !paths::is_peripheral(path);
            let named =
                |path: &str| Some((self.manifest(side, path)["name"].as_str()?.into(), paths::folder(path).into()));
            paths.filter(|path| paths::file_name(path) == "package.json").filter(own).filter_map(named).collect()
        })
    }

    fn nearest_manifest(&self, side: Side, from: &str, names: &[&str]) -> Option<(String, Arc<Value>)> {
        let candidates = paths::ancestors(from).flat_map(|folder| names.iter().map(|name| paths::join(folder, name)));
        let path = candidates.flatten().find(|path| self.file(side, path).is_some())?;
        Some((path.clone(), self.manifest(side, &path)))
    }

    /// Null if it is missing or broken.
    fn manifest(&self, side: Side, path: &str) -> Arc<Value> {
        let mut manifests = self.packages.manifests.lock().expect("reading a manifest does not panic");
        let read = || serde_json::from_str(&plain_json(&self.text(side, path)?)).ok();
        manifests.entry((side, path.into())).or_insert_with(|| Arc::new(read().unwrap_or_default())).clone()
    }
}

/// The targets of the most specific key that fits `name`. A key may hold one `*`.
fn mapped(map: &Map<String, Value>, name: &str) -> Vec<String> {
    let fits = map.iter().filter_map(|(key, targets)| match key.split_once('*') {
        Some((start, end)) => Some((name.strip_prefix(start)?.strip_suffix(end)?, targets)),
        None => (key == name).then_some(("", targets)),
    });
    let Some((wild, targets)) = fits.min_by_key(|(wild, _)| wild.len()) else { return Vec::new() };
    strings(targets).iter().map(|target| target.replace('*', wild)).collect()
}

/// Every string in a value, declaration files last.
fn strings(value: &Value) -> Vec<String> {
    let mut all: Vec<String> = match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(values) => values.iter().flat_map(strings).collect(),
        Value::Object(values) => values.values().flat_map(strings).collect(),
        _ => Vec::new(),
    };
    all.sort_by_key(|path| path.contains(".d."));
    all
}

/// Without the comments and trailing commas that `tsconfig.json` allows.
fn plain_json(text: &str) -> String {
    let (mut plain, mut chars) = (String::new(), text.trim_start_matches('\u{feff}').chars().peekable());
    let mut in_string = false;
    while let Some(c) = chars.next() {
        match c {
            '\\' if in_string => plain.extend([Some(c), chars.next()].into_iter().flatten()),
            '"' => {
                in_string = !in_string;
                plain.push(c);
            }
            _ if in_string => plain.push(c),
            '/' if chars.next_if_eq(&'/').is_some() => while chars.next_if(|c| *c != '\n').is_some() {},
            '/' if chars.next_if_eq(&'*').is_some() => {
                while chars.next().is_some_and(|c| c != '*' || chars.next_if_eq(&'/').is_none()) {}
            }
            '}' | ']' => {
                plain.truncate(plain.trim_end_matches(',').len());
                plain.push(c);
            }
            _ if c.is_whitespace() => {}
            _ => plain.push(c),
        }
    }
    plain
}

/// The local name of what a file exports as `name`, where the two differ.
pub(super) fn exported_as(source: &Source, name: &str) -> Option<String> {
    if source.family() != Some(Family::JavaScript) {
        return None;
    }
    let is_name = |c: char| is_word(c) || c == '$';
    let default = ["export default ", "module.exports = ", "export = "].iter().filter(|_| name == "default");
    let mut default = default.filter_map(|start| source.text.lines().find_map(|line| line.strip_prefix(start)));
    if let Some(rest) = default.next().filter(|rest| rest.starts_with(is_name)) {
        let is_keyword = |word: &&str| ["", "async", "function", "abstract", "class"].contains(word);
        return rest.split(|c| !is_name(c)).find(|word| !is_keyword(word)).map(String::from);
    }
    let lists = source.text.split("export {").skip(1).filter_map(|rest| rest.split_once('}'));
    let local_lists = lists.filter(|(_, after)| !after.trim_start().starts_with("from"));
    let mut renames = local_lists.flat_map(|(list, _)| list.split(',')).filter_map(|entry| entry.split_once(" as "));
    renames.find(|(_, public)| public.trim() == name).map(|(local, _)| local.trim().into())
}
