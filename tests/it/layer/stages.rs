//! Resets, saving and resuming, and requests with no conversation.

use dsh_mimic::{Action, Conversation, Reason, Stage};
use serde_json::json;

use crate::support::*;

#[test]
fn concurrent_first_requests_are_all_request_1() {
    let (layer, conversation) = (mimic_layer(), Conversation::new());
    let mut exchanges: Vec<_> = std::thread::scope(|scope| {
        let threads =
            [(); 8].map(|()| scope.spawn(|| send(&layer, first_request(), Some(&conversation))));
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    assert!(
        exchanges
            .iter()
            .all(|exchange| exchange.text().contains(PAIR))
    );
    exchanges[3].read();
    assert_eq!(conversation.stage(), Stage::Execute);
}

#[test]
fn a_reply_from_before_a_reset_promotes_nothing() {
    let (layer, conversation) = (mimic_layer(), Conversation::new());
    let mut stale = send(&layer, first_request(), Some(&conversation));
    conversation.reset();
    let mut current = send(&layer, first_request(), Some(&conversation));
    stale.read();
    assert_eq!(conversation.stage(), Stage::Bootstrap);
    current.read();
    assert_eq!(conversation.stage(), Stage::Execute);
}

#[test]
fn a_reset_with_an_assistant_message_left_goes_native_for_good() {
    let (layer, conversation) = (mimic_layer(), conversation_in("execute"));
    conversation.reset();
    assert_eq!(
        send(&layer, second_request(), Some(&conversation)).json(),
        second_request()
    );
    let exchange = send(&layer, first_request(), Some(&conversation));
    assert_eq!(exchange.json(), first_request());
    assert_eq!(exchange.decision().reason(), Reason::NativeConversation);
}

#[test]
fn a_handle_saves_and_resumes() {
    let conversation = Conversation::new();
    send(&mimic_layer(), first_request(), Some(&conversation)).read();
    let saved = serde_json::to_string(&conversation).unwrap();
    let id = conversation.id();
    let route = "deepseek/deepseek-v4-pro";
    assert_eq!(
        saved,
        format!(r#"{{"schema":1,"id":"{id}","route":"{route}","stage":"execute"}}"#)
    );
    let resumed: Conversation = serde_json::from_str(&saved).unwrap();
    assert_eq!((resumed.id(), resumed.stage()), (id, Stage::Execute));
}

#[test]
fn a_record_with_no_id_loads_and_a_bad_one_names_its_fault() {
    let load = |record| serde_json::from_value::<Conversation>(record).map_err(|e| e.to_string());
    let loaded =
        load(json!({"schema": 1, "route": "deepseek/deepseek-v4-pro", "stage": "Execute"}));
    assert!(!loaded.unwrap().id().is_empty());
    assert!(
        load(json!({"schema": 2, "stage": "execute"}))
            .unwrap_err()
            .contains("unknown schema 2")
    );
    assert!(
        load(json!({"schema": 1, "stage": "done"}))
            .unwrap_err()
            .contains("fresh, bootstrap")
    );
    assert!(
        load(json!({"stage": "fresh"}))
            .unwrap_err()
            .contains("schema")
    );
}

#[test]
fn with_no_conversation_the_stage_is_read_from_history() {
    let layer = mimic_layer();
    assert!(send(&layer, first_request(), None).text().contains(PAIR));
    let later = send(&layer, second_request(), None);
    assert_eq!(later.decision().action(), Action::Execute);
    assert_eq!(later.json()["messages"][0]["content"], PERSONA);
    assert_eq!(later.json()["tools"], second_request()["tools"]);

    let mut no_shell = second_request();
    no_shell["tools"] = json!([tool("read", &["path"])]);
    assert_eq!(send(&layer, &no_shell, None).json(), no_shell);
}
