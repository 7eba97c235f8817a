//! Peak heap use. It is apart from the timings, which a counting allocator would skew.

mod support;

use std::convert::Infallible;

use bytes::Bytes;
use dsh_mimic::{
    MimicLayer, Stage,
    tools::{LocalWorkspace, Shell, Tool},
};
use futures_util::stream;
use http_body::Frame;
use http_body_util::{BodyExt, Empty, StreamBody};
use peak_alloc::PeakAlloc;
use support::{request_body, through};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

async fn peak_of(work: impl Future<Output = ()>) -> usize {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    work.await;
    HEAP.peak_usage() - before
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let layer = MimicLayer::default();
    watch(&layer, 0).await;
    for size in [400_000, 4_000_000] {
        let body = request_body(size);
        let peak =
            peak_of(async { drop(through(&layer, "execute", body.clone(), Empty::new())) }).await;
        let copies = peak as f64 / body.len() as f64;
        println!("later request, {size} bytes: peak is {copies:.2}x the body");
    }
    let peak = peak_of(watch(&layer, 50_000_000)).await;
    println!("a reply of 50 MB: peak is {} KiB", peak >> 10);

    let folder = tempfile::tempdir().unwrap();
    let shell = Shell::new(LocalWorkspace::open(folder.path()).unwrap());
    let peak = peak_of(async {
        let output = shell
            .call(r#"{"command":"yes | head -c 1000000000"}"#)
            .await;
        assert!(output.text().contains("1000000000 bytes"));
    });
    println!("shell, 1 GB of output: peak is {} KiB", peak.await >> 10);
}

async fn watch(layer: &MimicLayer, size: usize) {
    let word = Bytes::from_static(b"data: {\"choices\":[{\"delta\":{\"content\":\"word \"}}]}\n\n");
    let frames =
        std::iter::repeat_n(word.clone(), 1 + size / word.len()).chain(["data: [DONE]\n\n".into()]);
    let reply = StreamBody::new(stream::iter(
        frames.map(|data| Ok::<_, Infallible>(Frame::data(data))),
    ));
    let (_, mut body, conversation) = through(layer, "execute", request_body(0), reply);
    while body.frame().await.is_some() {}
    assert_eq!(conversation.stage(), Stage::Execute);
}
