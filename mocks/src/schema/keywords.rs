//! Whether each keyword of a JSON Schema has a value of the right shape.

use std::collections::HashSet;

use serde_json::Value;

const TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];

pub(super) fn check(root: &Value) -> Result<(), String> {
    let draft = root["$schema"].as_str().unwrap_or_default();
    Document { root, draft }.schema(root)
}

struct Document<'a> {
    root: &'a Value,
    /// Empty for the default, which is 2020-12.
    draft: &'a str,
}

impl Document<'_> {
    fn schema(&self, schema: &Value) -> Result<(), String> {
        match schema {
            Value::Bool(_) => Ok(()),
            Value::Object(keywords) => keywords
                .iter()
                .try_for_each(|(keyword, value)| self.keyword(keyword, value)),
            _ => Err(format!("{schema} is not a schema")),
        }
    }

    fn keyword(&self, keyword: &str, value: &Value) -> Result<(), String> {
        let has_tuples = self.draft.contains("draft-0") || self.draft.contains("2019-09");
        let fits = match (keyword, value) {
            ("items", Value::Array(list)) if has_tuples => return self.each(list),
            (
                "items"
                | "additionalProperties"
                | "contains"
                | "propertyNames"
                | "not"
                | "if"
                | "then"
                | "else",
                _,
            ) => return self.schema(value),
            ("patternProperties", Value::Object(map)) => {
                map.keys().try_for_each(|pattern| check_pattern(pattern))?;
                return self.each(map.values());
            }
            ("properties" | "$defs" | "definitions", Value::Object(map)) => {
                return self.each(map.values());
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(list))
                if !list.is_empty() =>
            {
                return self.each(list);
            }
            ("properties" | "patternProperties" | "$defs" | "definitions", _) => false,
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", _) => false,
            ("type", Value::Array(list)) => {
                !list.is_empty() && distinct_strings(list) && list.iter().all(is_type)
            }
            ("type", _) => is_type(value),
            ("required", _) => value.as_array().is_some_and(|list| distinct_strings(list)),
            ("$ref", _) => value.as_str().is_some_and(|target| self.resolves(target)),
            ("enum" | "examples", _) => value.is_array(),
            ("pattern", Value::String(pattern)) => return check_pattern(pattern),
            ("title" | "description" | "pattern" | "format" | "$schema" | "$comment", _) => {
                value.is_string()
            }
            ("exclusiveMinimum" | "exclusiveMaximum", _) if self.draft.contains("draft-04") => {
                value.is_boolean()
            }
            ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum", _) => {
                value.is_number()
            }
            ("multipleOf", _) => value.as_f64().is_some_and(|step| step > 0.0),
            (
                "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties"
                | "maxProperties",
                _,
            ) => value
                .as_f64()
                .is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
            ("uniqueItems" | "deprecated" | "readOnly" | "writeOnly", _) => value.is_boolean(),
            _ => true,
        };
        if fits {
            Ok(())
        } else {
            Err(format!("{value} is not a valid `{keyword}`"))
        }
    }

    fn each<'v>(&self, schemas: impl IntoIterator<Item = &'v Value>) -> Result<(), String> {
        schemas
            .into_iter()
            .try_for_each(|schema| self.schema(schema))
    }

    /// Only a plain pointer into this document is followed.
    fn resolves(&self, target: &str) -> bool {
        if !target.starts_with("#/") || target.contains('%') {
            return true;
        }
        self.root.pointer(&target[1..]).is_some()
    }
}

/// DeepSeek translates a pattern for Rust's engine. Past a look-around, no fault is looked for.
fn check_pattern(pattern: &str) -> Result<(), String> {
    let has_octal = pattern.replace(r"\\", "").contains(r"\0");
    if has_octal
        || has_bracket_in_class(pattern)
        || jsonschema_regex::to_rust_regex(pattern).is_err()
    {
        return Err(format!(r#"{} is not a "regex""#, Value::from(pattern)));
    }
    Ok(())
}

fn has_bracket_in_class(pattern: &str) -> bool {
    let (mut letters, mut is_in_class) = (pattern.chars(), false);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '[' if is_in_class => return true,
            '[' | ']' => is_in_class = letter == '[',
            _ => {}
        }
    }
    false
}

fn is_type(name: &Value) -> bool {
    name.as_str().is_some_and(|name| TYPES.contains(&name))
}

fn distinct_strings(list: &[Value]) -> bool {
    let distinct: HashSet<_> = list.iter().filter_map(Value::as_str).collect();
    distinct.len() == list.len()
}
