//! Generates `openapi.json` from the handlers and their types, and checks that the committed file is up to date:
//!
//! ```text
//! GAITD_TEST_WRITE_OPENAPI=1 cargo test --workspace --lib openapi
//! ```
//!
//! Only tests compile this and utoipa, so neither adds to the daemon's build. Most of it corrects what utoipa infers
//! from serde's attributes.

use std::collections::BTreeSet;
use std::{env, fs};

use gait_store::PassageQuery;
use serde_json::{Map, Value, json};
use utoipa::OpenApi;

use super::{claims, doors, enrolment, events, metrics, passages, quality, session, status, subjects, view};
use crate::daemon::DoorEvent;
use crate::daemon::http::problem::ProblemDetails;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/daemon/http/api/openapi.json");
const WRITE: &str = "GAITD_TEST_WRITE_OPENAPI";
const SCHEMAS: &str = "#/components/schemas/";

/// Enums whose last variant is `#[serde(untagged)]`, which utoipa ignores on a variant.
const PARTLY_UNTAGGED: [&str; 2] = ["Denial", "HealthStatus"];
/// The schemas and fields of answers that have `skip_serializing_if`. Every other field is always sent.
const SOMETIMES_ABSENT: [(&str, &str); 1] = [("Event", "recording")];

#[derive(OpenApi)]
#[openapi(
    info(
        title = "gaitd",
        version = "1",
        description = "Recognises people by their walk as they approach a Kinect. \
                       Later releases may add fields, reasons and alerts.",
        license(name = "MIT OR Apache-2.0", identifier = "MIT OR Apache-2.0"),
    ),
    paths(
        super::describe,
        claims::make,
        doors::list,
        doors::forget,
        enrolment::show,
        enrolment::start,
        enrolment::cancel,
        enrolment::save,
        events::stream,
        metrics::export,
        passages::list,
        passages::export,
        quality::accuracy,
        session::start,
        session::end,
        status::show,
        status::health,
        subjects::list,
        subjects::show,
        subjects::edit,
        subjects::enable,
        subjects::disable,
        subjects::erase,
        subjects::drop_walk,
        subjects::drop_sitting,
        subjects::drop_learnt,
        subjects::picture,
        subjects::audit,
        view::show,
    ),
    components(schemas(DoorEvent, ProblemDetails))
)]
struct Api;

fn document() -> Value {
    let mut document = json!(Api::openapi());
    let derived = document["components"]["schemas"].take();
    let mut requests = BTreeSet::new();
    for operation in fields(&mut document["paths"]).values_mut().flat_map(|path| fields(path).values_mut()) {
        complete_operation(operation);
        collect_references(&operation["requestBody"], &derived, &mut requests);
    }

    let mut schemas = derived.clone();
    for (name, schema) in fields(&mut schemas) {
        *schema = if PARTLY_UNTAGGED.contains(&name.as_str()) {
            string_enum(schema, &derived)
        } else {
            flattened(schema, &derived)
        };
        if !requests.contains(name) {
            describe_as_sent(name, schema);
        }
    }
    add_stream_fields(&mut schemas);

    // A type that is only ever flattened into others is no longer referred to.
    let mut used = BTreeSet::new();
    collect_references(&json!([document["paths"], reference("Event"), reference("Problem")]), &schemas, &mut used);
    fields(&mut schemas).retain(|name, _| used.contains(name));

    let problem = json!({ "application/problem+json": { "schema": reference("Problem") } });
    let tokens = "From `gaitd token operator`, `read-only` or `badge`.";
    document["components"] = json!({
        "responses": { "Problem": { "description": "An error.", "content": problem } },
        "schemas": schemas,
        "securitySchemes": { "token": { "type": "http", "scheme": "bearer", "description": tokens } },
    });
    tidy(&mut document);
    document.sort_all_objects();
    document
}

fn fields(object: &mut Value) -> &mut Map<String, Value> {
    object.as_object_mut().expect("it is an object")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("{SCHEMAS}{name}") })
}

fn referred_name(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(SCHEMAS)
}

/// Adds the names of the schemas that `node` refers to, directly or through others.
fn collect_references(node: &Value, schemas: &Value, names: &mut BTreeSet<String>) {
    if let Some(name) = referred_name(node)
        && names.insert(name.into())
    {
        assert!(schemas[name].is_object(), "add {name} to the schemas of `Api`");
        collect_references(&schemas[name], schemas, names);
    }
    for child in node.as_object().into_iter().flat_map(Map::values).chain(items(node)) {
        collect_references(child, schemas, names);
    }
}

fn complete_operation(operation: &mut Value) {
    operation["responses"]["default"] = json!({ "$ref": "#/components/responses/Problem" });
    let operation = fields(operation);
    operation.entry("security").or_insert(json!([]));
    // These are the names of Rust modules.
    operation.remove("tags");
    // Where two extractors read one parameter, the later describes it.
    if let Some(Value::Array(parameters)) = operation.get_mut("parameters") {
        let all = parameters.clone();
        parameters.retain(|parameter| all.iter().rfind(|other| other["name"] == parameter["name"]) == Some(parameter));
    }
}

/// The one list of strings that an enum's unit variants and its untagged variant come to.
fn string_enum(schema: &Value, schemas: &Value) -> Value {
    let mut words = Vec::new();
    for variant in items(&schema["oneOf"]) {
        let inner = variant["properties"].as_object().and_then(|wrapper| referred_name(wrapper.values().next()?));
        for word in items(&inner.map_or(variant, |name| &schemas[name])["enum"]) {
            if !words.contains(&word) {
                words.push(word);
            }
        }
    }
    json!({ "type": "string", "description": schema["description"], "enum": words })
}

/// Replaces the `allOf` that `#[serde(flatten)]` gives with plain objects, which a reader can take in at once and a
/// validator can check for undocumented fields.
fn flattened(schema: &Value, schemas: &Value) -> Value {
    if schema.get("allOf").is_none() {
        return schema.clone();
    }
    let mut flat = match shapes(schema, schemas).as_slice() {
        [only] => only.clone(),
        several => json!({ "oneOf": several }),
    };
    flat["description"] = schema["description"].clone();
    flat
}

/// Each object that a schema allows: one, or one for each variant of the enums in it.
fn shapes(schema: &Value, schemas: &Value) -> Vec<Value> {
    if let Some(name) = referred_name(schema) {
        let mut shapes = shapes(&schemas[name], schemas);
        // Only a variant's description tells shapes apart.
        if let [only] = shapes.as_mut_slice() {
            fields(only).remove("description");
        }
        return shapes;
    }
    if let Some(variants) = schema.get("oneOf") {
        return items(variants).iter().flat_map(|variant| shapes(variant, schemas)).collect();
    }
    let Some(parts) = schema.get("allOf") else { return vec![schema.clone()] };
    let empty = json!({ "type": "object", "description": schema["description"], "properties": {} });
    items(parts).iter().fold(vec![empty], |so_far, part| {
        let additions = shapes(part, schemas);
        so_far.iter().flat_map(|shape| additions.iter().map(|addition| merged(shape, addition))).collect()
    })
}

fn merged(shape: &Value, addition: &Value) -> Value {
    let mut shape = shape.clone();
    fields(&mut shape["properties"]).extend(addition["properties"].as_object().cloned().unwrap_or_default());
    shape["required"] = [items(&shape["required"]), items(&addition["required"])].concat().into();
    if addition["description"].is_string() {
        shape["description"] = addition["description"].clone();
    }
    shape
}

/// utoipa describes what a type would accept. When it is sent, an `Option` or a field with a default is there all the
/// same, and a later release may add fields.
fn describe_as_sent(name: &str, schema: &mut Value) {
    if let Some(Value::Array(variants)) = schema.get_mut("oneOf") {
        variants.iter_mut().for_each(|variant| describe_as_sent(name, variant));
    }
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for property in properties.values_mut() {
        fields(property).remove("default");
    }
    let always = properties.keys().filter(|field| !SOMETIMES_ABSENT.contains(&(name, field)));
    schema["required"] = always.cloned().collect();
    fields(schema).remove("additionalProperties");
}

/// The stream adds fields of the log to a passage event, when it is asked to explain and when it resumes.
fn add_stream_fields(schemas: &mut Value) {
    let logged = schemas["Passage"]["properties"].clone();
    let events = schemas["Event"]["oneOf"].as_array_mut().expect("there are several kinds of event");
    let passage = events.iter_mut().find(|event| event["properties"]["event"]["enum"][0] == "passage").unwrap();
    let resumed = "Only in an event that was missed, and is sent on resuming.";
    for (field, when) in [("explanation", "Only with `explain`."), ("taken_by", resumed), ("missed_by", resumed)] {
        let mut property = logged[field].clone();
        property["description"] = format!("{} {when}", property["description"].as_str().unwrap()).into();
        passage["properties"][field] = property;
    }
}

/// Unwraps the lines of descriptions, and drops null keywords. A default of null would say that leaving a
/// detail out clears it.
fn tidy(node: &mut Value) {
    match node {
        Value::Object(object) => {
            object.retain(|_, value| !value.is_null());
            // The description of an optional reference belongs to the field, since it may say what null means.
            if let Some(Value::Array(choices)) = object.get_mut("oneOf")
                && let [referred, null] = choices.as_mut_slice()
                && null["type"] == "null"
                && let Some(description) = fields(referred).remove("description")
            {
                object.insert("description".into(), description);
            }
            if let Some(Value::String(text)) = object.get_mut("description") {
                let paragraphs: Vec<_> =
                    text.split("\n\n").map(|paragraph| paragraph.trim().replace('\n', " ")).collect();
                *text = paragraphs.join("\n\n");
            }
            object.values_mut().for_each(tidy);
        }
        Value::Array(list) => list.iter_mut().for_each(tidy),
        _ => {}
    }
}

#[test]
fn the_committed_document_is_up_to_date() {
    let generated = format!("{:#}\n", document());
    if env::var_os(WRITE).is_some() {
        fs::write(FILE, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(FILE).unwrap() == generated,
        "openapi.json is out of date; run `{WRITE}=1 cargo test --workspace --lib openapi`, and review the change"
    );
}

#[test]
fn no_description_speaks_of_rust() {
    for line in format!("{:#}", document()).lines() {
        let is_rust = ["[`", "::", "`Some", "`None`", "`Display`", "`S`"].iter().any(|mark| line.contains(mark));
        assert!(!is_rust, "reword this doc comment: {line}");
    }
}

#[test]
fn every_path_of_the_router_is_described() {
    // axum lists a router's paths nowhere but in its `Debug`.
    let router = format!("{:?}", super::routes());
    let routed: BTreeSet<_> = router.split('"').filter(|text| text.starts_with('/') && text.len() > 1).collect();
    let routed: Vec<_> = routed.into_iter().filter(|path| !path.contains("__private__")).collect();
    assert_eq!(routed, fields(&mut document()["paths"]).keys().collect::<Vec<_>>());
}

/// utoipa's bounds must be literals.
#[test]
fn the_limits_of_a_page_are_those_in_force() {
    let document = document();
    for path in ["/api/v1/passages", "/api/v1/audit"] {
        let parameters = items(&document["paths"][path]["get"]["parameters"]);
        let limit = &parameters.iter().find(|parameter| parameter["name"] == "limit").unwrap()["schema"];
        assert_eq!(limit["maximum"], PassageQuery::MAX_LIMIT);
        assert_eq!(limit["default"], PassageQuery::default().limit);
    }
}
