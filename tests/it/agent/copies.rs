//! Several copies of one saved chat.

use std::{future::ready, path::Path};

use dsh_mimic::{
    agent::{Error, Outcome},
    client::StaleChat,
};

use super::*;

async fn say(agent: &Agent, chat: &mut Chat, file: &Path, text: &str) -> Result<Outcome, Error> {
    agent
        .run(chat, text)
        .with_save(|chat| chat.save(file))
        .await
}

async fn open(file: &Path) -> Chat {
    Chat::open(file).await.unwrap()
}

fn add(chat: &mut Chat, text: &str) {
    chat.messages_mut().push(Message::user(text));
}

async fn assert_stale(chat: &Chat, file: &Path) {
    let error = chat.save(file).await.unwrap_err();
    assert!(StaleChat::is_cause_of(&error), "{error}");
}

#[tokio::test]
async fn a_stale_copy_sends_nothing_and_gets_its_message_back() {
    let released = include_str!("../../fixtures/schema-1/chat.json");
    for start in [None, Some(released)] {
        let (mock, (_folder, file)) = (always(MockReply::text("Done.")).await, chat_file());
        let agent = agent(&mock, toolbox().0);
        if let Some(saved) = start {
            std::fs::write(&file, saved).unwrap();
        }
        for round in 1..=2 {
            let (mut first, mut second) = (open(&file).await, open(&file).await);
            say(&agent, &mut first, &file, "First.").await.unwrap();
            let error = say(&agent, &mut second, &file, "Second.")
                .await
                .unwrap_err();
            assert!(error.is_stale() && error.to_string().contains("open it again"));
            assert_eq!(error.unsent(), [Message::user("Second.")]);
            assert_eq!(open(&file).await.messages(), first.messages());
            assert_eq!(mock.requests().len(), round);
        }
    }
}

#[tokio::test]
async fn a_copy_stays_stale_however_much_it_changes_or_travels() {
    let (folder, file) = chat_file();
    let mut first = Chat::new();
    add(&mut first, "Start.");
    first.save(&file).await.unwrap();
    let mut second = open(&file).await;
    add(&mut first, "First.");
    first.save(&file).await.unwrap();
    for _ in 0..5 {
        assert_stale(&second, &file).await;
        add(&mut second, "Second.");
    }
    let aside = folder.path().join("aside.json");
    second.save(&aside).await.unwrap();
    assert_stale(&second, &file).await;
    assert_stale(&open(&aside).await, &file).await;
}

#[tokio::test]
async fn of_saves_that_race_one_wins() {
    let (_folder, file) = chat_file();
    for round in 1..=5 {
        let mut saves = Vec::new();
        for _ in 0..8 {
            let mut copy = open(&file).await;
            add(&mut copy, "Mine.");
            saves.push(copy.save(&file));
        }
        let saved = futures_util::future::join_all(saves).await;
        assert_eq!(saved.iter().filter(|save| save.is_ok()).count(), 1);
        assert_eq!(open(&file).await.messages().len(), round);
    }
}

#[tokio::test]
async fn a_reader_a_backup_and_a_new_start_are_no_conflict() {
    let (folder, file) = chat_file();
    let backup = folder.path().join("backup.json");
    for round in 0..=40 {
        let mut chat = open(&file).await;
        for _ in 0..2 {
            add(&mut chat, "More.");
            chat.save(&file).await.unwrap();
            open(&file).await.save(&file).await.unwrap();
        }
        if round % 20 == 0 {
            chat.save(&backup).await.unwrap();
        }
    }
    let old = open(&file).await;
    assert_eq!(open(&backup).await.messages(), old.messages());
    let summary = Chat::from_parts(old.conversation().clone(), vec![Message::user("In short.")]);
    for replacement in [summary, old.fork(), Chat::new()] {
        replacement.save(&file).await.unwrap();
        assert_stale(&old, &file).await;
    }
}

#[tokio::test]
async fn every_hook_saves() {
    let (mock, (folder, file)) = (always(MockReply::text("Done.")).await, chat_file());
    let (agent, mirror) = (agent(&mock, toolbox().0), folder.path().join("mirror.json"));
    for _ in 0..2 {
        let mut chat = open(&file).await;
        let task = agent
            .run(&mut chat, "Go.")
            .with_save(|chat| chat.save(&file));
        task.with_save(|chat| chat.save(&mirror)).await.unwrap();
        assert_eq!(
            json!([open(&file).await, open(&mirror).await]),
            json!([chat, chat])
        );
    }
    let mut chat = open(&file).await;
    let task = agent
        .run(&mut chat, "Lost?")
        .with_save(|chat| chat.save(&file));
    let error = task.with_save(|_| ready(Err("down"))).await.unwrap_err();
    assert_eq!((error.unsent().len(), open(&file).await.turns()), (1, 2));
}

#[tokio::test]
async fn a_stored_revision_and_ending_are_kept() {
    let saved = include_str!("../../fixtures/chat-revision-1.json");
    let mut chat: Chat = saved.parse().unwrap();
    assert_eq!(serde_json::to_string(&chat).unwrap(), saved.trim_end());
    assert_eq!(chat.base_revision(), "4-b1c2d3e4f5a60718");
    let mock = MockProvider::start([]).await.unwrap();
    let outcome = agent(&mock, toolbox().0).resume(&mut chat).await.unwrap();
    assert_eq!(outcome.end(), End::Unanswered);
    for part in ["ending", "revision"] {
        let mut later = json!(chat);
        later[part]["schema"] = 2.into();
        let error = later.to_string().parse::<Chat>().unwrap_err();
        assert!(error.to_string().contains("unknown schema 2"));
    }
}
