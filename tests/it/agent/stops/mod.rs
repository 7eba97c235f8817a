//! The loop is stopped at every point where it can be, raced there by another copy of its chat, and
//! resumed from its last save with a new shell.

mod model;
mod world;

use std::{collections::HashSet, fs};

use proptest::prelude::*;

use self::{
    model::{LOG, Model, job_of},
    world::{DENIED, Stop, World},
};
use super::*;
use crate::support::seeded;

const MESSAGE: &str = "do the jobs";
const JOBS: usize = 4;
const RIVAL: &str = "hurry up";

async fn stop_everywhere(stop: Stop, at_once: Vec<usize>) {
    let root = tempfile::tempdir().unwrap();
    let build = root.path().join("build");
    fs::create_dir(&build).unwrap();
    let cd = format!("cd '{}'", build.display());
    let model = Model {
        jobs: JOBS,
        at_once,
        cd,
    };
    let mock = MockProvider::builder().with_responder(move |request| model.reply(request));
    let mock = mock.start().await.unwrap();
    let client = builder(&mock).build().unwrap();
    let mut earlier = Chat::new();
    let greeter = agent(&mock, toolbox().0);
    greeter.run(&mut earlier, "hello").await.unwrap();

    for stop_at in 0.. {
        let case = format!("{stop:?} at {stop_at}");
        let saved = json!(earlier).to_string();
        let world = World::new(client.clone(), root.path().into(), saved, stop, stop_at);
        tokio::select! {
            () = world.serve(world.last_save(), MESSAGE) => {}
            () = world.race(RIVAL) => {}
        }
        let was_stopped = world.points.lock().unwrap().len() > stop_at;
        let was_raced = was_stopped && matches!(stop, Stop::Race { .. });

        let mut said = texts(&world.last_save(), Role::User);
        said.sort();
        let expected = [MESSAGE, "hello", RIVAL];
        assert_eq!(said, expected[..2 + usize::from(was_raced)], "{case}");
        let calls = world.started_calls.lock().unwrap();
        assert_eq!(
            HashSet::<_>::from_iter(&*calls).len(),
            calls.len(),
            "{case}"
        );
        assert!(
            !root.path().join(LOG).exists(),
            "{case}: a call ran in the root"
        );

        let log = fs::read_to_string(build.join(LOG)).unwrap();
        fs::remove_file(build.join(LOG)).unwrap();
        let mut done: Vec<_> = log.lines().filter_map(job_of).collect();
        done.sort_unstable();
        // The rival's model may check a job that is still under way, and ask for it in a new call.
        if was_raced {
            done.dedup();
        }
        let wanted = (0..JOBS).filter(|&job| job != DENIED);
        assert_eq!(done, Vec::from_iter(wanted), "{case}");
        if !was_stopped {
            assert!(stop_at > 7 * JOBS);
            break;
        }
    }
    for request in mock.requests() {
        assert_eq!(request.refusal(), None);
        let is_first = request.json()["messages"][2].is_null();
        assert_eq!(request.tool_names().len(), if is_first { 2 } else { 1 });
    }
}

fn run(stop: Stop, at_once: Vec<usize>) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.unwrap().block_on(stop_everywhere(stop, at_once));
}

fn reply_sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(2..5usize, 3)
}

// A case starts some hundred shells, so each test has one.
proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(1) })]

    #[test]
    fn a_crash_loses_no_message_and_repeats_or_moves_no_call(at_once in reply_sizes()) {
        run(Stop::Crash, at_once);
    }

    #[test]
    fn nor_does_a_drop(at_once in reply_sizes()) {
        run(Stop::Drop, at_once);
    }

    #[test]
    fn nor_does_a_cancel(at_once in reply_sizes()) {
        run(Stop::Cancel, at_once);
    }

    #[test]
    fn nor_does_a_fresh_copy(at_once in reply_sizes()) {
        run(Stop::Race { lag: 0 }, at_once);
    }

    #[test]
    fn nor_does_a_stale_copy(at_once in reply_sizes(), lag in 3..12usize) {
        run(Stop::Race { lag }, at_once);
    }
}
