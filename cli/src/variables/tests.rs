use super::*;

fn apply<const N: usize>(set: [(OsString, OsString); N]) -> Result<Value, String> {
    let mut variables = Variables::of(set);
    let policy = variables.apply_to(&Policy::default());
    let checked = policy.and_then(|policy| variables.deny_unknown().map(|()| json!(policy)));
    checked.map_err(|error| format!("{error:#}"))
}

fn load(key: &str, value: &str) -> Result<Value, String> {
    let name = format!("{PREFIX}{}", key.to_uppercase());
    Ok(apply([(name.into(), value.into())])?[key].clone())
}

#[test]
fn every_key_has_a_variable() {
    let cases = [
        ("preset", "Anchor_Restore", json!("anchor-restore")),
        ("targets", "a, b/*", json!(["a", "b/*"])),
        ("surface", r#"["bash","read"]"#, json!(["bash", "read"])),
        ("persona", "[Be brief.]", json!("[Be brief.]")),
        ("first_prompt", "trimmed", json!("trimmed")),
        ("later_prompt", "replayed", json!("replayed")),
        ("promote_on", "never", json!("never")),
        ("output_cap", "1024", json!(1024)),
        ("any_catalog", "TRUE", json!(true)),
        (
            "shell_tool",
            r#"{"name":"run","argument":"script"}"#,
            json!({"name": "run", "argument": "script"}),
        ),
        (
            "context_markers",
            r#"[["<a>","</a>"]]"#,
            json!([["<a>", "</a>"]]),
        ),
        ("plan_phrases", "Read Only", json!(["read only"])),
        ("context_tags", "a, <b>", json!(["a", "b"])),
        ("retry_dead", "true", json!(true)),
        ("redo_first_answer", "false", json!(false)),
        ("effort", "Max", json!("max")),
    ];
    for (key, text, expected) in cases {
        assert_eq!(load(key, text), Ok(expected));
    }
}

#[test]
fn a_bad_variable_is_named_with_what_is_valid() {
    for slip in ["present", "target"] {
        let error = load(slip, "x").unwrap_err();
        assert!(error.contains("DSH_MIMIC_PRESET, DSH_MIMIC_TARGETS"));
    }
    assert!(
        load("targets", "a{")
            .unwrap_err()
            .contains("DSH_MIMIC_TARGETS: target")
    );
    assert!(
        load("preset", "x")
            .unwrap_err()
            .contains("DSH_MIMIC_PRESET: unknown preset `x`; expected one of: mimic")
    );
    assert!(
        load("surface", "x")
            .unwrap_err()
            .contains("pair, shell-only")
    );
    assert!(load("any_catalog", "yes").unwrap_err().contains("boolean"));
}

#[test]
fn the_guards_and_kubernetes_variables_are_left_alone() {
    for key in ["guard_mode", "service_host", "port", "port_8787_tcp"] {
        assert_eq!(load(key, "tcp://127.0.0.1:8787"), Ok(Value::Null));
    }
}

#[test]
fn a_variable_overrides_its_own_key_alone_even_with_an_empty_list() {
    let policy = Policy::default()
        .with_output_cap(9)
        .with_context_tags(["a"]);
    let set = [("DSH_MIMIC_CONTEXT_TAGS".into(), "[]".into())];
    let policy = Variables::of(set).apply_to(&policy).unwrap();
    assert_eq!(json!(policy), json!({"output_cap": 9}));
}

#[test]
fn capitals_win_in_any_order() {
    let mut set = [
        ("DSH_MIMIC_persona", "lower"),
        ("DSH_MIMIC_PERSONA", "upper"),
    ];
    for _ in 0..2 {
        let policy = apply(set.map(|(name, value)| (name.into(), value.into())));
        assert_eq!(policy.unwrap()["persona"], "upper");
        set.reverse();
    }
}

#[cfg(unix)]
#[test]
fn only_a_value_that_is_read_must_be_utf_8() {
    let bytes = || std::os::unix::ffi::OsStringExt::from_vec(b"caf\xe9".into());
    assert!(apply([("DSH_MIMIC_GUARD_MODE".into(), bytes())]).is_ok());
    let refused = apply([("DSH_MIMIC_PERSONA".into(), bytes())]);
    assert_eq!(refused, Err("DSH_MIMIC_PERSONA: it is not UTF-8".into()));
}

#[test]
fn targets_split_at_commas_outside_braces() {
    assert_eq!(
        load("targets", "{a,b}-c, d-{e,f},g*"),
        Ok(json!(["{a,b}-c", "d-{e,f}", "g*"]))
    );
}
