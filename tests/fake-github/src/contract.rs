//! Checks exchanges against GitHub's published OpenAPI and GraphQL schemas, when they are installed.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    process::Command,
    sync::{Arc, LazyLock, Mutex},
};

use jsonschema::Validator;
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use crate::{
    api::{Body, Reply},
    fault::Request,
    server::lock,
};

/// Where GitHub sends null although its description does not say so: an outdated comment, a deleted fork.
const ALSO_NULL: [(&str, &str); 2] = [
    ("#/components/schemas/pull-request-review-comment", "/properties/line"),
    ("#/components/schemas/pull-request", "/properties/head/properties/repo"),
];

/// Runs the query over the fake's answer, so that both must fit the schema and each other.
const GRAPHQL_CHECK: &str = r#"
const { buildClientSchema, graphqlSync } = require("graphql");
const [request, data] = process.argv.slice(1).map((text) => JSON.parse(text));
const json = JSON.parse(require("fs").readFileSync("node_modules/@octokit/graphql-schema/schema.json"));
const schema = buildClientSchema(json.data ?? json, { assumeValid: true });
const result = graphqlSync({ schema, source: request.query, variableValues: request.variables, rootValue: data });
if (result.errors) console.log(result.errors.join("; "));
else if (!require("util").isDeepStrictEqual(JSON.parse(JSON.stringify(result.data)), data))
  console.log("the answer does not hold exactly what the query selects");
"#;

/// The description is 13 MB, so its parts stay text until an operation needs them.
type Parts = HashMap<String, HashMap<String, Box<RawValue>>>;

#[derive(Deserialize)]
struct Description {
    paths: Parts,
    components: Parts,
}

struct Contracts {
    folder: PathBuf,
    description: Description,
    validators: Mutex<HashMap<String, Arc<Validator>>>,
    sound_queries: Mutex<HashSet<String>>,
}

static CONTRACTS: LazyLock<Option<Contracts>> = LazyLock::new(|| {
    let folder = PathBuf::from(std::env::var_os("SHADOW_TEST_CONTRACTS")?);
    let file = folder.join("node_modules/@octokit/openapi/generated/api.github.com.json");
    let text = std::fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    let description = serde_json::from_str(&text).expect("an OpenAPI description");
    Some(Contracts { folder, description, validators: Mutex::default(), sound_queries: Mutex::default() })
});

/// The ways in which a request, or the fake's reply, breaks the contract.
pub fn check(template: &str, request: &Request, reply: &Reply) -> Vec<String> {
    match (&*CONTRACTS, template) {
        (None, _) => Vec::new(),
        (Some(contracts), "/graphql") => contracts.graphql(request, reply).into_iter().collect(),
        (Some(contracts), _) => contracts.rest(template, request, reply),
    }
}

impl Contracts {
    fn rest(&self, template: &str, request: &Request, reply: &Reply) -> Vec<String> {
        let method = request.method.to_lowercase();
        let Some(operation) = self.description.paths.get(template).and_then(|path| path.get(&method)) else {
            return vec!["GitHub publishes no such operation".into()];
        };
        let operation: Value = serde_json::from_str(operation.get()).expect("JSON");
        let known: Vec<_> = operation["parameters"].as_array().into_iter().flatten().map(|p| self.follow(p)).collect();
        let unknown = request.query.iter().filter(|(name, _)| !known.iter().any(|known| known["name"] == **name));
        let mut breaches: Vec<_> = unknown.map(|(name, _)| format!("unknown parameter {name}")).collect();

        let mut validate = |part: &str, holder: &Value, value: &Value| {
            let Some(schema) = holder["content"]["application/json"].get("schema") else { return };
            let key = format!("{method} {template} {part}");
            let compile = || Arc::new(self.compile(schema, part == "request"));
            let validator = lock(&self.validators).entry(key).or_insert_with(compile).clone();
            let errors = validator.iter_errors(value).take(3);
            breaches.extend(errors.map(|error| format!("{part} at {}: {}", error.instance_path(), error.masked())));
        };
        validate("request", &operation["requestBody"], &request.body);
        match (operation["responses"].get(reply.status.to_string()), &reply.body) {
            (Some(response), Body::Json(value)) => {
                validate(&format!("answer {}", reply.status), &self.follow(response), value);
            }
            // The description leaves out most refusals, such as 401.
            (None, _) if reply.status < 400 => breaches.push(format!("{} is not a published answer", reply.status)),
            _ => {}
        }
        breaches
    }

    /// The component that `value` refers to, or else itself.
    fn follow(&self, value: &Value) -> Value {
        let Some(reference) = value["$ref"].as_str() else { return value.clone() };
        let (kind, name) = reference.trim_start_matches("#/components/").split_once('/').expect("a component");
        let mut component: Value = serde_json::from_str(self.description.components[kind][name].get()).expect("JSON");
        for (_, pointer) in ALSO_NULL.iter().filter(|(schema, _)| *schema == reference) {
            component.pointer_mut(pointer).expect("a described field")["nullable"] = true.into();
        }
        component
    }

    fn compile(&self, schema: &Value, closed: bool) -> Validator {
        let mut definitions = Map::new();
        let root = self.convert(schema, closed, &mut definitions);
        let schema = json!({"allOf": [root], "definitions": definitions});
        jsonschema::draft4::options().should_validate_formats(false).build(&schema).expect("a valid schema")
    }

    /// OpenAPI 3.0's dialect as JSON Schema. With `closed`, a field that is not described is an error.
    fn convert(&self, schema: &Value, closed: bool, definitions: &mut Map<String, Value>) -> Value {
        let Some(fields) = schema.as_object() else { return schema.clone() };
        let mut converted = Map::new();
        for (keyword, value) in fields {
            let mut inner = |schema| self.convert(schema, closed, definitions);
            let value = match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => {
                    let name = reference.rsplit('/').next().unwrap_or_default();
                    if !definitions.contains_key(name) {
                        // The placeholder ends cycles.
                        definitions.insert(name.into(), Value::Null);
                        definitions[name] = self.convert(&self.follow(schema), closed, definitions);
                    }
                    format!("#/definitions/{name}").into()
                }
                ("properties", Value::Object(each)) => each.iter().map(|(name, one)| (name, inner(one))).collect(),
                ("allOf" | "anyOf" | "oneOf", Value::Array(each)) => each.iter().map(inner).collect(),
                ("items" | "additionalProperties", _) => inner(value),
                ("required", Value::Array(names)) if names.is_empty() => continue,
                ("type" | "enum" | "required" | "pattern", _) => value.clone(),
                _ if keyword.starts_with("min") || keyword.starts_with("max") => value.clone(),
                _ => continue,
            };
            converted.insert(keyword.clone(), value);
        }
        if closed && fields.contains_key("type") && fields.contains_key("properties") {
            converted.entry("additionalProperties").or_insert(false.into());
        }
        if schema["nullable"] == true { json!({"anyOf": [{"type": "null"}, converted]}) } else { converted.into() }
    }

    /// Starting Node is slow, so a query that passed once is not checked again.
    fn graphql(&self, request: &Request, reply: &Reply) -> Option<String> {
        let (Body::Json(answer), Some(query)) = (&reply.body, request.body["query"].as_str()) else { return None };
        let mut sound = lock(&self.sound_queries);
        if reply.status != 200 || answer.get("errors").is_some() || sound.contains(query) {
            return None;
        }
        let output = Command::new("node")
            .current_dir(&self.folder)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .args(["-e", GRAPHQL_CHECK, &request.body.to_string(), &answer["data"].to_string()])
            .output()
            .expect("node on PATH");
        if output.status.success() && output.stdout.is_empty() {
            sound.insert(query.into());
            return None;
        }
        Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
    }
}
