//! The mock accepts and refuses what DeepSeek's converter does, but for the listed differences.

#[path = "mock/conversations.rs"]
mod conversations;
#[path = "mock/dice.rs"]
mod dice;
#[path = "mock/differences.rs"]
mod differences;
#[path = "mock/mutations.rs"]
mod mutations;
#[path = "mock/verdicts.rs"]
mod verdicts;

use dice::Dice;
use dsh_mimic_judge::Format;
use dsh_mimic_mock::ReasoningRule;
use verdicts::Mock;

const SEEDS: u64 = 6000;

async fn verdicts_agree(format: Format) {
    let mock = Mock::start(ReasoningRule::Measured).await.under_beta();
    let (mut accepted, mut refused, mut disputes) = (0, 0, Vec::new());
    for seed in 0..SEEDS {
        let mut dice = Dice::new(seed);
        let mut request = conversations::valid(format, &mut dice);
        let changes: Vec<_> = (0..seed % 4)
            .map(|_| mutations::mutate(format, &mut request, &mut dice))
            .collect();
        let body = request.to_string();
        let theirs = verdicts::converter(format, &body);
        let ours = mock.verdict(format, &body).await;
        if changes.is_empty() {
            assert_eq!(theirs, Ok(()), "seed {seed} is not valid: {body}");
        }
        match (&ours, &theirs) {
            (Ok(()), Ok(())) => accepted += 1,
            (Err(_), Err(_)) => refused += 1,
            _ => disputes.push(format!(
                "seed {seed}, {changes:?}: mock {ours:?}, converter {theirs:?}"
            )),
        }
    }
    assert!(disputes.is_empty(), "{}", disputes.join("\n"));
    println!("{format:?}: {accepted} accepted, {refused} refused");
    assert!(accepted > SEEDS / 4 && refused > SEEDS / 4);
}

#[tokio::test]
async fn chat_verdicts_agree() {
    verdicts_agree(Format::Chat).await;
}

#[tokio::test]
async fn messages_verdicts_agree() {
    verdicts_agree(Format::Messages).await;
}

#[tokio::test]
async fn responses_verdicts_agree() {
    verdicts_agree(Format::Responses).await;
}

#[tokio::test]
async fn each_listed_difference_is_real_and_documented() {
    let page = include_str!("../../../docs/reference/mock-refusals.md");
    let measured = Mock::start(ReasoningRule::Measured).await;
    let stated = Mock::start(ReasoningRule::Stated).await;
    for (rule, difference) in differences::all(&measured).await {
        let differences::Difference {
            name,
            source,
            format,
            body,
            mock_accepts,
        } = difference;
        let mock = if rule == ReasoningRule::Stated {
            &stated
        } else {
            &measured
        };
        let ours = mock.verdict(format, &body).await;
        let theirs = verdicts::converter(format, &body);
        assert_eq!(ours.is_ok(), mock_accepts, "{name}: {ours:?}");
        assert_eq!(theirs.is_ok(), !mock_accepts, "{name}: {theirs:?}");
        let documented = page
            .lines()
            .any(|row| row.contains(name) && row.contains(source));
        assert!(
            documented,
            "docs/reference/mock-refusals.md has no row for {name}, from {source}"
        );
    }
}
