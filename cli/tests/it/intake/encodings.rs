use std::io::Write;

use super::*;

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

type Encode = fn(&[u8]) -> Vec<u8>;

const ENCODINGS: [(&str, Encode); 3] = [("gzip", gzip), ("X-GZip", gzip), ("zstd", zstd)];

pub(super) fn encoded_as(name: &str) -> String {
    format!("{POST}\r\nContent-Encoding: {name}")
}

#[tokio::test]
async fn a_compressed_request_is_sent_as_the_plain_one_would_be() {
    let rig = Rig::start("--body-budget-mib 4").await;
    for (body, is_rewritten) in [(request_of(MIB), true), (b"[1, 2]".into(), false)] {
        let _caller = rig.call(POST, &body).await;
        let plain = rig.answer().await;
        assert_eq!(plain.body != body, is_rewritten);
        for (name, encode) in ENCODINGS {
            let (start, end) = body.split_at(3);
            for encoded in [encode(&body), [encode(start), encode(end)].concat()] {
                let _caller = rig.call(&encoded_as(name), &encoded).await;
                let sent = rig.answer().await;
                assert!(sent.body == plain.body, "{name}");
                assert_eq!(sent.header("content-encoding"), None);
            }
        }
    }
}

#[tokio::test]
async fn the_limit_is_on_the_decoded_bytes_and_damage_is_named() {
    let rig = Rig::start("--body-budget-mib 4").await;
    for (name, encode) in ENCODINGS {
        let whole = encode(&request_of(9000));
        for (body, status, says) in [
            (&encode(&request_of(MIB + 1))[..], "413", "1 MiB"),
            (&whole[..whole.len() - 5], "400", "can't be decoded"),
            (b"{}", "400", "can't be decoded"),
        ] {
            let caller = rig.call(&encoded_as(name), body).await;
            rig.refusal(caller).await.assert_is(status, says);
        }
    }
}

#[tokio::test]
async fn an_unknown_encoding_and_an_empty_body_pass_as_they_are() {
    let rig = Rig::start("").await;
    for (name, body) in [("br", &b"\xff1"[..]), ("gzip, br", b"\xff1"), ("gzip", b"")] {
        let _caller = rig.call(&encoded_as(name), body).await;
        let sent = rig.answer().await;
        assert_eq!(
            (sent.header("content-encoding"), &sent.body[..]),
            (Some(name), body)
        );
    }
}
