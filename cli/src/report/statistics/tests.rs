use super::{random::Random, *};

fn score(passes: usize, counted: usize) -> Score {
    Score { passes, counted }
}

fn pairs(a: &[usize], b: &[usize], trials: usize) -> Vec<Pair> {
    let pair = |(a, b): (&usize, &usize)| (score(*a, trials), score(*b, trials));
    a.iter().zip(b).map(pair).collect()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    let is_near = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 1e-6);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// The reference values are scipy's.
#[test]
fn eight_tasks_give_the_reference_values() {
    let pairs = pairs(&[3, 2, 3, 1, 0, 2, 3, 2], &[2, 2, 1, 0, 0, 3, 1, 1], 3);
    let (effect, variance) = difference(&pairs).unwrap();
    assert_near(&[effect.value, variance], &[0.25, 0.125850]);
    assert_near(&effect.interval.unwrap(), &[-0.046582, 0.546582]);
    assert_near(&[within_task_p(&pairs)], &[0.101100]);
    assert_near(&[detectable(variance, 8)], &[0.351387]);
    let Needed { difference, tasks } = needed(variance, 8).unwrap();
    assert_eq!((difference, tasks), (0.1, 99));

    let differences: Vec<_> = pairs.iter().map(|(a, b)| a.rate() - b.rate()).collect();
    let plain = sample_variance(&differences).unwrap();
    let high = 0.25 + margin(plain, 8).unwrap();
    assert_near(&[plain.sqrt(), high], &[0.345033, 0.538455]);
}

#[test]
fn costs_give_the_reference_ratio() {
    let x = [0.42, 0.31, 0.88, 0.55, 1.20, 0.27, 0.64, 0.73];
    let y = [0.35, 0.33, 0.52, 0.41, 0.95, 0.30, 0.44, 0.50];
    let found = ratio(&x.into_iter().zip(y).collect::<Vec<_>>()).unwrap();
    assert_near(&[found.value], &[1.315789]);
    assert_near(&found.interval.unwrap(), &[1.137940, 1.521435]);
}

#[test]
fn a_cost_of_zero_gives_no_figure_that_is_not_a_number() {
    assert!(ratio(&[(1.0, 0.0); 2]).is_none() && ratio(&[(0.0, 0.0); 2]).is_none());
    let free = ratio(&[(0.0, 1.0), (0.0, 2.0)]).unwrap();
    assert_eq!((free.value, free.interval), (0.0, None));
}

#[test]
fn tasks_that_all_pass_claim_no_certainty() {
    let pairs = pairs(&[3; 3], &[3; 3], 3);
    let interval = difference(&pairs).unwrap().0.interval.unwrap();
    assert_near(&interval, &[-0.522365, 0.522365]);
    assert_eq!(within_task_p(&pairs), 1.0);
}

#[test]
fn the_tasks_needed_are_always_more_than_were_run() {
    let Needed { difference, tasks } = needed(0.125850, 99).unwrap();
    assert_eq!((difference, tasks), (0.05, 396));
}

#[test]
fn t_quantiles_match_the_tables() {
    assert_near(
        &[1, 2, 3, 7, 30, 1000].map(student::quantile_975),
        &[12.706205, 4.302653, 3.182446, 2.364624, 2.042272, 1.962339],
    );
}

#[test]
fn one_task_is_fishers_test_and_one_trial_is_mcnemars() {
    assert_near(&[within_task_p(&pairs(&[9], &[3], 10))], &[0.019767]);
    let mcnemar = pairs(&[1, 1, 1, 1, 1, 0, 1, 0], &[0, 0, 0, 0, 0, 1, 1, 0], 1);
    assert_near(&[within_task_p(&mcnemar)], &[14.0 / 64.0]);
}

#[test]
fn unequal_trials_give_the_p_of_trying_every_shuffle() {
    let tasks = [(3, 3, 0, 2), (1, 1, 1, 3), (1, 2, 0, 1), (2, 3, 2, 4)];
    let mut totals = vec![0];
    for (a, of_a, b, of_b) in tasks {
        // A set bit is a trial that falls to the arm, and the low bits are the passes.
        let shuffles = (0u32..1 << (of_a + of_b)).filter(|it| it.count_ones() as usize == of_a);
        let passes = shuffles.map(|it| (it % (1 << (a + b))).count_ones());
        let sums = passes.flat_map(|more| totals.iter().map(move |sum| sum + more));
        totals = sums.collect();
    }
    let middle = mean(totals.iter().map(|it| f64::from(*it))).unwrap();
    let is_as_far = |it: &u32| (f64::from(*it) - middle).abs() >= 7.0 - middle;
    let expected = mean(totals.iter().map(|it| f64::from(is_as_far(it)))).unwrap();
    let pairs = tasks.map(|(a, of_a, b, of_b)| (score(a, of_a), score(b, of_b)));
    assert_near(&[within_task_p(&pairs)], &[expected]);
}

#[test]
fn thousands_of_trials_keep_the_p_exact() {
    let many_tasks = |wins, losses| {
        let mut all = pairs(&[1], &[0], 1).repeat(wins);
        all.extend(pairs(&[0], &[1], 1).repeat(losses));
        within_task_p(&all)
    };
    let many_trials = within_task_p(&pairs(&[2600], &[2500], 5000));
    let found = [many_tasks(1550, 1450), many_tasks(2000, 1000), many_trials];
    // From sums of binomial coefficients in whole numbers.
    let expected = [7.06690448e-02, 1.00901486e-75, 4.76536136e-02];
    assert_near(&[0, 1, 2].map(|at| found[at] / expected[at]), &[1.0; 3]);
}

#[test]
fn the_interval_covers_the_true_difference_at_least_95_times_in_100() {
    const RUNS: usize = 2000;
    // Each is a population of equally common kinds of task, as the arm's rate and the baseline's.
    let populations: [&[(f64, f64)]; 4] = [
        &[(0.5, 0.5)],
        &[(0.95, 0.85)],
        &[(0.05, 0.05), (0.95, 0.95), (0.6, 0.4)],
        &[(0.1, 0.0), (0.5, 0.3), (0.7, 0.7), (1.0, 0.8)],
    ];
    let mut random = Random(1);
    for kinds in populations {
        let truth = mean(kinds.iter().map(|(a, b)| a - b)).unwrap();
        for (tasks, of_a, of_b) in [
            (3, 1, 1),
            (3, 3, 3),
            (10, 1, 1),
            (10, 3, 3),
            (10, 3, 2),
            (30, 3, 3),
        ] {
            let mut task = |_| {
                let (a, b) = kinds[(random.fraction() * kinds.len() as f64) as usize];
                (random.score(a, of_a), random.score(b, of_b))
            };
            let covering = (0..RUNS).filter(|_| {
                let pairs: Vec<_> = (0..tasks).map(&mut task).collect();
                let [low, high] = difference(&pairs).unwrap().0.interval.unwrap();
                (low..=high).contains(&truth)
            });
            let coverage = covering.count() as f64 / RUNS as f64;
            println!("{coverage:.3}: {tasks} tasks, {of_a} and {of_b} trials, {kinds:?}");
            assert!(coverage >= 0.95);
        }
    }
}

#[test]
fn the_announced_difference_is_found_four_times_in_five() {
    for size in [
        (4, 3),
        (8, 1),
        (8, 3),
        (20, 1),
        (20, 2),
        (10, 5),
        (5, 14),
        (60, 3),
    ] {
        let points = power::detectable_points(size.0, size.1).unwrap();
        let found = power::times_found(size, points, 1000, 7);
        println!("{size:?}: {points} points, found {found} times in 1000");
        assert!((780..=900).contains(&found));
    }
}

#[test]
fn too_few_tasks_detect_nothing() {
    for (trials, fewest) in [(1, 6), (3, 4), (10, 3)] {
        assert_eq!(power::fewest_tasks(trials), fewest);
        assert_eq!(power::detectable_points(fewest - 1, trials), None);
        assert!(power::detectable_points(fewest, trials).is_some());
    }
}
