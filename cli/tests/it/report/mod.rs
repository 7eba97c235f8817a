//! Reports, on folders that the tests write and on one that a release stored.

mod figures;
mod forms;
mod harbor;
mod stored;

use serde_json::{Value, json};

use super::{Home, Ran};

/// A folder of results, `out`.
struct Folder(Home);

impl Folder {
    fn new(tasks: &[(&str, &str)]) -> Self {
        Self::with(&["mimic", "native"], tasks, |_| {})
    }

    /// A task's trials are one word for each arm, and a letter each: `p`ass, `f`ail, provider
    /// `e`rror, `n`ot bootstrapped, or `-` for not run. `edit` may change each file.
    fn with(arms: &[&str], tasks: &[(&str, &str)], edit: impl Fn(&mut Value)) -> Self {
        let home = Home::new();
        let write = |name: &str, mut file: Value| {
            edit(&mut file);
            home.write(&format!("out/{name}"), file.to_string());
        };
        let named = |name: &str| json!({"name": name, "model": "deepseek-v4-pro", "sha256": ""});
        let plan = json!({
            "schema": 1, "agent": named("agent"), "note": null,
            "trials": tasks[0].1.split(' ').next().unwrap().len(),
            "tasks": Vec::from_iter(tasks.iter().map(|task| named(task.0))),
            "arms": Vec::from_iter(arms.iter().copied().map(named)),
        });
        write("eval.json", plan);
        for (task, words) in tasks {
            for (arm, word) in arms.iter().zip(words.split(' ')) {
                for (number, letter) in (1..).zip(word.chars()) {
                    let (outcome, detail) = match letter {
                        'p' => ("pass", None),
                        'f' => ("fail", None),
                        'e' => ("provider-failure", Some("status 503")),
                        'n' => ("not-bootstrapped", Some("no-shell")),
                        _ => continue,
                    };
                    let trial = json!({
                        "schema": 1, "task": task, "arm": arm, "number": number,
                        "outcome": outcome, "detail": detail, "seconds": 30.0,
                        "tokens": {"input": 1_000_000, "cacheHit": 500_000, "output": 100_000},
                    });
                    let file = format!("trials/{task}/{arm}/{number}-1/result.json");
                    write(&file, trial);
                }
            }
        }
        Self(home)
    }

    /// Tasks that are numbered, each of these kinds so many times.
    fn of_kinds(kinds: &[(usize, &str)]) -> Self {
        let words = kinds.iter().flat_map(|(times, words)| vec![*words; *times]);
        let names: Vec<_> = (0..words.clone().count()).map(|n| n.to_string()).collect();
        Self::new(&Vec::from_iter(names.iter().map(String::as_str).zip(words)))
    }

    /// The report in all three forms, none of which may show a figure that is no number.
    async fn report(&self) -> Report {
        let text = self.0.run("report out --html page.html", "").await;
        assert_eq!((text.code, text.stderr.as_str()), (Some(0), ""));
        let page = std::fs::read_to_string(self.0.path().join("page.html")).unwrap();
        for form in [&text.stdout, &page] {
            assert!(!form.contains("NaN") && !form.contains("inf"), "{form}");
        }
        Report {
            text: text.stdout,
            json: self.0.run("report out --json", "").await.json(),
            page,
        }
    }
}

struct Report {
    text: String,
    json: Value,
    page: String,
}

impl Report {
    fn comparison(&self) -> &Value {
        &self.json["comparisons"][0]
    }

    /// In the terminal and on the page.
    #[track_caller]
    fn assert_says(&self, parts: &[&str]) {
        for part in parts {
            let is_said = self.text.contains(part) && self.page.contains(part);
            assert!(is_said, "no {part:?} in:\n{}", self.text);
        }
    }
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    let is_near = found
        .as_f64()
        .is_some_and(|it| (it - expected).abs() < 1e-6);
    assert!(is_near, "{found} is not {expected}");
}
