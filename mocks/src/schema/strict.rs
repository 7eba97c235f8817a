//! The part of JSON Schema that `strict` allows. Other keywords are ignored, and null is absent.

use serde_json::Value;

const SCALARS: [&str; 5] = ["string", "number", "integer", "boolean", "null"];
const FORMATS: [&str; 5] = ["email", "hostname", "ipv4", "ipv6", "uuid"];
const NUMERIC: [&str; 7] = [
    "const",
    "default",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
];

/// `may_be_empty` lets this object, but none inside it, have no properties.
pub(super) fn check(schema: &Value, may_be_empty: bool) -> Result<(), String> {
    if let Some(kinds) = schema["type"].as_array() {
        optional(schema, "description", Value::is_string)?;
        return demand(
            kinds.iter().all(|kind| one_of(kind, &SCALARS)),
            "a list of types takes only scalars",
        );
    }
    if schema.get("type").is_some() {
        return typed(schema, may_be_empty);
    }
    if let Some(options) = schema.get("anyOf") {
        optional(schema, "description", Value::is_string)?;
        let options = options.as_array().ok_or("`anyOf` must be a list")?;
        return options.iter().try_for_each(|option| typed(option, false));
    }
    demand(
        schema["$ref"].is_string(),
        "one of `type`, `anyOf`, `$ref` field is required",
    )
}

fn typed(schema: &Value, may_be_empty: bool) -> Result<(), String> {
    optional(schema, "description", Value::is_string)?;
    match schema["type"].as_str() {
        Some("object") => object(schema, may_be_empty),
        Some("array") => check(&schema["items"], false),
        Some("string") => {
            optional(schema, "pattern", Value::is_string)?;
            optional(schema, "format", |format| one_of(format, &FORMATS))?;
            optional(schema, "enum", |list| {
                list.as_array()
                    .is_some_and(|list| list.iter().all(Value::is_string))
            })
        }
        Some("number") => NUMERIC
            .iter()
            .try_for_each(|key| optional(schema, key, Value::is_number)),
        Some("integer") => NUMERIC
            .iter()
            .try_for_each(|key| optional(schema, key, Value::is_i64)),
        Some("boolean" | "null") => Ok(()),
        _ => Err(format!("{} is not a type", schema["type"])),
    }
}

fn object(schema: &Value, may_be_empty: bool) -> Result<(), String> {
    for key in ["properties", "$def"] {
        optional(schema, key, Value::is_object)?;
        for (_, inner) in schema[key].as_object().into_iter().flatten() {
            check(inner, false)?;
        }
    }
    let properties = schema["properties"].as_object().into_iter().flatten();
    let names: Vec<_> = properties.map(|(name, _)| name).collect();
    demand(
        may_be_empty || !names.is_empty(),
        "An object with no properties is not allowed.",
    )?;
    optional(schema, "additionalProperties", |allowed| allowed == false)?;
    optional(schema, "required", Value::is_array)?;
    let complete = schema["required"].as_array().is_none_or(|required| {
        required.len() == names.len()
            && names
                .iter()
                .all(|name| required.iter().any(|key| key == *name))
    });
    demand(
        complete,
        "Required properties must match all properties in the object",
    )
}

fn optional(schema: &Value, key: &str, fits: impl Fn(&Value) -> bool) -> Result<(), String> {
    let value = &schema[key];
    if value.is_null() || fits(value) {
        Ok(())
    } else {
        Err(format!("{value} is not a valid strict `{key}`"))
    }
}

fn one_of(value: &Value, names: &[&str]) -> bool {
    value.as_str().is_some_and(|name| names.contains(&name))
}

fn demand(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}
