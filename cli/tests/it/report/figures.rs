use super::*;

#[tokio::test]
async fn the_reference_tasks_give_the_reference_figures() {
    let tasks = [
        "ppp ppf", "ppf ppf", "ppp pff", "pff fff", "fff fff", "ppf ppp", "ppp pff", "ppf pff",
    ];
    let report = Folder::of_kinds(&tasks.map(|it| (1, it))).report().await;
    let comparison = report.comparison();
    assert_near(&comparison["difference"]["value"], 0.25);
    assert_near(&comparison["difference"]["interval"][0], -0.046582);
    assert_near(&comparison["p"], 0.101100);
    assert_near(&comparison["detectable"], 0.351387);
    assert_eq!(
        comparison["needed"],
        json!({"difference": 0.1, "tasks": 99})
    );
    assert_eq!(comparison["finding"], "cant-tell");
    assert_near(&report.json["arms"][0]["cost"], 24.0 * 0.539);
    report.assert_says(&[
        "Can't tell from 8 tasks whether mimic passes more or less often than native: it would take about 99 tasks to detect a 10-point difference.",
        "+25.0 (-4.7 to +54.7), p = 0.101",
        "16 of 24",
        "$0.54",
        "prices of 2026-12-26",
    ]);
    let drawn = "mimic  ···············├┼────●──────┤····  +25.0";
    assert!(report.text.contains(drawn), "{}", report.text);
}

#[tokio::test]
async fn each_arm_gets_its_verdict_against_the_last() {
    let tasks = ["a", "b", "c", "d", "e", "f", "g", "h"].map(|it| (it, "pppp ffff ppff"));
    let folder = Folder::with(&["good", "bad", "native"], &tasks, |_| {});
    let report = folder.report().await;
    let findings = [0, 1].map(|at| &report.json["comparisons"][at]["finding"]);
    assert_eq!(findings, ["better", "worse"]);
    report.assert_says(&[
        "good passes more often than native, by 50.0 points (95% interval: 23.5 to 76.5).",
        "bad passes less often than native, by 50.0 points (95% interval: 23.5 to 76.5).",
        "Each of the 2 comparisons is at 95% alone",
    ]);
}

#[tokio::test]
async fn an_interval_and_a_p_that_disagree_claim_nothing_and_are_explained() {
    for (kinds, caveat) in [
        (vec![(5, "p f")], "chance could give these trials (p = 0.06"),
        (
            vec![(2, "ppppp fffff"), (2, "ppppp ppppp")],
            "the difference is more than chance (p ",
        ),
    ] {
        let report = Folder::of_kinds(&kinds).report().await;
        assert_eq!(report.comparison()["finding"], "cant-tell");
        report.assert_says(&["it would take about", caveat]);
    }
}

#[tokio::test]
async fn trials_counted_apart_and_unpaired_tasks_move_no_figure() {
    let clean = Folder::new(&[("a", "pp- f--"), ("b", "f-- pf-")]);
    let messy = Folder::new(&[("a", "ppe fee"), ("b", "fnn pf-"), ("c", "ppp e--")]);
    let (clean, messy) = (clean.report().await, messy.report().await);
    assert_eq!(clean.comparison(), messy.comparison());
    assert_near(&messy.comparison()["difference"]["value"], 0.25);
    let native = &messy.json["arms"][1];
    assert_eq!(
        [&native["passes"], &native["counted"], &native["notRun"]],
        [1, 3, 3]
    );
    messy.assert_says(&[
        "Apart: not bootstrapped",
        "native has 3 trials counted apart, neither passed nor failed: provider failure (status 503).",
        "mimic has 2 trials counted apart, neither passed nor failed: not bootstrapped (no-shell).",
        "mimic is compared on 2 of 3 tasks",
        "The run is unfinished.",
    ]);
}

#[tokio::test]
async fn one_task_has_a_p_and_no_interval() {
    let report = Folder::new(&[("a", "ppp fff")]).report().await;
    let difference = &report.comparison()["difference"];
    assert_eq!(*difference, json!({"value": 1.0, "interval": null}));
    report.assert_says(&["from 1 task whether", "+100.0 (no interval), p = 0.100"]);
}

#[tokio::test]
async fn with_nothing_to_compare_it_says_so() {
    for trials in ["ee ee", "-- --", "pp --"] {
        let report = Folder::new(&[("a", trials)]).report().await;
        assert_eq!(report.comparison()["finding"], "no-data");
        assert_eq!(report.json["arms"][1]["passRate"], Value::Null);
        report.assert_says(&["no task has a counted trial of both mimic and native"]);
    }
    let alone = Folder::with(&["native"], &[("a", "pf")], |_| {});
    alone.report().await.assert_says(&["1 of 2", "one arm"]);
}

#[tokio::test]
async fn a_setting_prices_a_model_that_has_no_listed_price() {
    let tasks = [("a", "p p"), ("b", "p f")];
    let folder = Folder::with(&["mimic", "native"], &tasks, |file| {
        if let Some(model) = file.pointer_mut("/arms/0/model") {
            *model = "own".into();
        }
    });
    let report = folder.report().await;
    assert_eq!(report.comparison()["costRatio"], Value::Null);
    report.assert_says(&["No price is known for own"]);

    let config = ".config/dsh-mimic/config.toml";
    let own = "[prices]\nown = { cache_hit = 0.044, cache_miss = 1.32, output = 3.96 }\n";
    folder.0.write(config, own);
    let report = folder.report().await;
    report.assert_says(&["2.00x (2.00x to 2.00x)", "the prices in your settings"]);

    let free = "deepseek-v4-pro = { cache_hit = 0, cache_miss = 0, output = 0 }";
    folder.0.write(config, format!("{own}{free}"));
    let report = folder.report().await;
    report.assert_says(&["$0.00", "no cost ratio, since native cost nothing"]);
}

#[tokio::test]
async fn a_trial_without_tokens_is_not_taken_as_free() {
    let tasks = [("a", "pf pp"), ("b", "ff pp"), ("c", "pp pp")];
    let folder = Folder::with(&["mimic", "native"], &tasks, |file| {
        if file["outcome"] == "fail" {
            file["tokens"] = Value::Null;
        }
    });
    let report = folder.report().await;
    assert_near(&report.comparison()["costRatio"]["value"], 1.0);
    report.assert_says(&["for 3 trials of mimic", "over the 2 tasks with tokens"]);
}

#[tokio::test]
async fn a_difference_must_outlast_the_attempts_that_were_not_counted() {
    for (kinds, finding) in [
        (&[(7, "pe pf"), (1, "pp pp")][..], "cant-tell"),
        (&[(7, "pf pe"), (1, "pp pp")], "cant-tell"),
        (&[(12, "pp fe"), (20, "pp ep")], "better"),
        (&[(12, "pf fe")], "cant-tell"),
        (&[(8, "pp ff"), (2, "pe fe")], "better"),
    ] {
        let report = Folder::of_kinds(kinds).report().await;
        assert_eq!(report.comparison()["finding"], finding, "{kinds:?}");
    }
}
