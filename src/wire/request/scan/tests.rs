use fearless_simd::Level;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::{
    Cursor,
    stops::{Stops, WINDOW},
};
use crate::wire::json::Object;

fn assert_agrees(source: &str) {
    let mut cursor = Cursor::new(source);
    let ours = cursor.value().filter(|_| cursor.peek().is_none());
    let theirs = serde_json::from_str::<&serde_json::value::RawValue>(source);
    assert_eq!(
        ours.map(|raw| raw.0),
        theirs.ok().map(|raw| raw.get()),
        "{source}"
    );

    let (mut cursor, mut fields) = (Cursor::new(source), Object::default());
    let is_object = cursor
        .object(&mut fields, |cursor, _| cursor.value())
        .is_some();
    let ours = (is_object && cursor.peek().is_none()).then_some(fields);
    let members = |object: Object<'_>| format!("{:?}", object.members);
    assert_eq!(
        ours.map(members),
        Object::parse(source).map(members),
        "{source}"
    );
}

#[test]
fn every_pair_of_bytes_stops_as_defined() {
    let pairs = (0..=u16::MAX).flat_map(u16::to_be_bytes);
    let bytes: Vec<_> = pairs.collect();
    let is_stop = |&at: &usize| match bytes[at - 1..=at] {
        [b'\\', byte] => !b"\"nrt".contains(&byte),
        _ => bytes[at] == b'"' || bytes[at] < b' ',
    };
    let expected: Vec<_> = (1..bytes.len()).filter(is_stop).collect();
    for level in [Level::new(), Level::baseline()] {
        let mut stops = Stops::new(&bytes, level);
        let found: Vec<_> = std::iter::from_fn(|| stops.next_from(0)).collect();
        assert_eq!(found, expected, "{level:?}");
    }
}

#[test]
fn a_window_may_end_anywhere() {
    let members = r#""a":"b","c\"":"\\","d":"\ud83d\ude00\n\\\"","e":[{"f":"g"}],"h":"""#;
    for inside in 0..=members.len() + 10 {
        let filler = "x".repeat(WINDOW - inside);
        for ending in ["}", ",}", r#","i":"\"#, "\"}"] {
            assert_agrees(&format!(r#"{{"":"{filler}",{members}{ending}"#));
        }
    }
}

#[test]
fn a_key_is_found_however_it_is_spelled() {
    for source in [
        r#"{"a":"0","role":"1","role":"2"}"#,
        r#"{"a":"0","role":"1","r\u006fle":"2"}"#,
        r#"{"a":"0","r\u006fle":"1","role":"2","\role":"3"}"#,
    ] {
        let mut fields = Object::default();
        Cursor::new(source).object(&mut fields, |cursor, _| cursor.value());
        for fields in [fields, Object::parse(source).unwrap()] {
            assert_eq!(fields.text("role").as_deref(), Some("2"), "{source}");
        }
    }
}

#[test]
fn only_half_a_character_is_a_lone_surrogate() {
    let mut cursor = Cursor::new(r#""\u8def\ud83d\ude00\ude01\ud83e\u7531\\ud83f\uD840""#);
    assert!(cursor.value().is_some());
    assert_eq!(cursor.lone_surrogates(), [r"\ude01", r"\ud83e", r"\uD840"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn tokens_read_as_in_serde_json(tokens in vec(select(&[
        "{", "}", "[", "]", "[", "]", ",", ":", " ", "\"a\"", "{\"a\":", "0", "1", "-", ".", "e", "+", "null", "tru",
    ][..]), 0..7)) {
        assert_agrees(&tokens.concat());
    }

    #[test]
    fn strings_read_as_in_serde_json(pieces in vec(prop_oneof![
        40 => select(&["a", "nt", "0123456789", "路", "\\n", "\\\"", "\\t"][..]),
        2 => select(&["\\\\", "\\/", "\\ud83d", "\\u8DEF"][..]),
        1 => select(&["\\", "\"", "\n", "\\u1", "\",\""][..]),
    ], 0..60)) {
        for padding in [0, 80] {
            assert_agrees(&format!("[\"{}\"{:padding$}]", pieces.concat(), ""));
        }
    }

    #[test]
    fn members_read_as_in_serde_json(pieces in vec(prop_oneof![
        12 => select(&[
            r#""a":"b","#, r#""":"","#, r#""\"":"\":\"","#, r#""a":"\\","#, r#""\\":"路","#,
            r#""a":1,"#, r#""a":{"b":"c"},"#, r#""a":["b","c"],"#, "\"a\": \"b\"\n,",
        ][..]),
        1 => select(&["\"", ":", ",", " ", "\n", "\\", "{", "}", "\"a\"", "\":\"", r#""a":"b""#][..]),
    ], 0..12)) {
        for last in ["", r#""y":"z""#] {
            assert_agrees(&format!("{{{}{last}}}", pieces.concat()));
        }
    }
}
