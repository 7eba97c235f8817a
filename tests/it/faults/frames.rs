//! Nothing about a reply depends on how it is cut into frames.

use bytes::Bytes;
use dsh_mimic::{Conversation, Stage};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};

use crate::{api::*, hosts::with_shell, support::*};

const CALLS: [(&str, &str); 6] = [
    (
        "bash",
        r#"{"command":"echo 路😀 \"a long enough command\""}"#,
    ),
    ("bash", r#"{"command":"#),
    ("bash", "[]"),
    ("read", r#"{"path":"a"}"#),
    ("str_replace_editor", r#"{"command":"view","path":"/a"}"#),
    ("", "{}"),
];

const NOISE: [&str; 8] = [
    ": keep-alive\n\n",
    "\n",
    "data:\n\n",
    "event: ping\n\n",
    "retry: 1\n",
    "data: {\"type\":\"error\",\"code\":\"busy\"}\n\n",
    "data: nope\n\n",
    "data: {\"error\":1}\n\n",
];

fn reply(api: Api) -> impl Strategy<Value = Vec<u8>> {
    let finish = select(&["stop", "tool_calls", "tool_calls", "length", "aborted"][..]);
    let noise = vec((any::<Index>(), select(&NOISE[..])), 0..3);
    let line_end = select(&["\n", "\r\n", "\r"][..]);
    let start = select(&["", "", "\u{feff}", "\n\n"][..]);
    let damage = prop::option::weighted(0.2, (any::<Index>(), any::<Option<u8>>()));
    (
        select(&["", " ", "hi"][..]),
        vec(select(&CALLS[..]), 0..4),
        finish,
        noise,
        line_end,
        start,
        prop::bool::weighted(0.2),
        damage,
    )
        .prop_map(
            move |(text, mut calls, finish, noise, line_end, start, is_whole, damage)| {
                let mut events = api.events(text, &calls, finish);
                for (at, noise) in noise {
                    events.insert(at.index(events.len()), noise.into());
                }
                calls.retain(|(_, arguments)| !arguments.ends_with(':'));
                let body = if is_whole {
                    api.whole(&calls)
                } else {
                    events.concat()
                };
                let mut bytes = format!("{start}{body}")
                    .replace('\n', line_end)
                    .into_bytes();
                match damage.map(|(at, byte)| (at.index(bytes.len()), byte)) {
                    Some((at, Some(byte))) => bytes[at] = byte,
                    Some((at, None)) => bytes.truncate(at),
                    None => {}
                }
                bytes
            },
        )
}

fn outcome(api: Api, body: TestBody) -> (Stage, Vec<u8>) {
    let conversation = Conversation::new();
    let request = post(
        api.url(),
        with_shell(api, "shell", &["cmd", "description"], &[]),
        Some(&conversation),
    );
    let delivered = exchange(&mimic_layer(), request, http::Response::new(body)).read();
    (conversation.stage(), delivered)
}

proptest! {
    #![proptest_config(seeded(900))]

    #[test]
    fn the_verdict_and_the_translation_are_the_same(
        (api, reply) in select(&ALL[..]).prop_flat_map(|api| (Just(api), reply(api))),
        cuts in vec(any::<Index>(), 0..30),
    ) {
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(reply.len() + 1)).chain([0, reply.len()]).collect();
        cuts.sort_unstable();
        let frames: Vec<_> = cuts.windows(2).map(|cut| Ok(Frame::data(Bytes::copy_from_slice(&reply[cut[0]..cut[1]])))).collect();

        let at_once = outcome(api, framed(&reply, usize::MAX, false));
        prop_assert_eq!(&outcome(api, StreamBody::new(futures_util::stream::iter(frames)).boxed()), &at_once);
        prop_assert_eq!(&outcome(api, framed(&reply, 1, false)), &at_once);
    }

    #[test]
    fn every_format_gives_the_host_the_same_calls(
        calls in vec(select(&CALLS[..5]), 0..4),
        text in select(&["", "hi"][..]),
        size in 1..200usize,
    ) {
        // Arguments that stop midway can only come last.
        let end = calls.iter().position(|(_, arguments)| arguments.ends_with(':'));
        let finish = if end.is_some() { "length" } else { "tool_calls" };
        let calls = &calls[..end.map_or(calls.len(), |at| at + 1)];
        let [chat, messages, responses] = ALL.map(|api| {
            let reply = api.events(text, calls, finish).concat();
            parse_reply(&outcome(api, framed(reply, size, false)).1)
        });
        prop_assert_eq!(chat.calls.len(), calls.len());
        prop_assert_eq!(&messages, &chat);
        prop_assert_eq!(&responses, &chat);
    }
}
