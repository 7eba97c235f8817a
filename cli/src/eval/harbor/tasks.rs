//! Our simple tasks, written out as Harbor's.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use toml::{Table, Value};

use crate::eval::{
    task::{self, INSTRUCTION, LIMITS, SOLUTION, TEST, Task},
    tree::copy_tree,
};

/// It has git, a C compiler, curl and CA certificates.
const IMAGE: &str = "python:3.12-bookworm";
/// The task's own test, beside the files that it may read.
const OWN_TEST: &str = "tests/test.task.sh";
const WRAPPER: &str = r#"#!/bin/bash
if cd /app && bash /tests/test.task.sh; then reward=1; else reward=0; fi
rm -f /logs/verifier/reward.json
echo "$reward" > /logs/verifier/reward.txt
"#;

/// By a task's name, the folder that Harbor runs.
pub(super) type Folders<'a> = HashMap<&'a str, PathBuf>;

/// `harbor` is the whole path of the folder for Harbor's files.
pub(super) fn folders<'a>(tasks: impl IntoIterator<Item = &'a Task>, harbor: &Path) -> Folders<'a> {
    let folder = |task: &'a Task| {
        let written = harbor.join("tasks").join(&task.name);
        (
            &*task.name,
            if task.is_harbors {
                task.folder.clone()
            } else {
                written
            },
        )
    };
    tasks.into_iter().map(folder).collect()
}

/// Writes those that are not Harbor's own.
pub(super) fn prepare<'a>(tasks: &[&'a Task], harbor: &Path) -> Result<Folders<'a>> {
    let folders = folders(tasks.iter().copied(), harbor);
    for task in tasks.iter().filter(|task| !task.is_harbors) {
        let folder = &folders[&*task.name];
        write(task, folder).with_context(|| format!("can't write {}", folder.display()))?;
    }
    Ok(folders)
}

fn write(task: &Task, to: &Path) -> Result<()> {
    if to.exists() {
        fs::remove_dir_all(to)?;
    }
    for part in ["environment", "tests"] {
        copy_tree(&task.folder.join(part), &to.join(part))?;
    }
    fs::write(to.join(INSTRUCTION), &task.instruction)?;
    let mut scripts = vec![(TEST, WRAPPER.into()), (OWN_TEST, task.test.clone())];
    // Harbor gives it to its oracle alone.
    if task.has_solution() {
        copy_tree(&task.folder.join("solution"), &to.join("solution"))?;
        let text = task::text(&task.folder.join(SOLUTION))?;
        scripts.push((SOLUTION, format!("#!/bin/bash\n{text}")));
    }
    for (file, script) in scripts {
        // It may be a link to the user's own file.
        drop(fs::remove_file(to.join(file)));
        fs::write(to.join(file), script)?;
    }

    let mut config: Table = match task.folder.join(LIMITS) {
        file if file.exists() => task::text(&file)?.parse()?,
        _ => Table::new(),
    };
    for (name, limit) in [
        ("agent", task.agent_timeout),
        ("verifier", task.test_timeout),
    ] {
        section(&mut config, name)?.insert("timeout_sec".into(), limit.as_secs_f64().into());
    }
    let environment = section(&mut config, "environment")?;
    environment.insert("workdir".into(), "/app".into());
    // Harbor would start that image as it is, without the task's files.
    let image = environment.remove("docker_image");
    let image = image.as_ref().and_then(Value::as_str).unwrap_or(IMAGE);
    let dockerfile = to.join("environment/Dockerfile");
    if !dockerfile.exists() {
        fs::write(
            dockerfile,
            format!("FROM {image}\nWORKDIR /app\nCOPY app/ /app/\n"),
        )?;
    }
    Ok(fs::write(to.join(LIMITS), config.to_string())?)
}

fn section<'a>(config: &'a mut Table, name: &str) -> Result<&'a mut Table> {
    let section = config.entry(name).or_insert(Table::new().into());
    let section = section.as_table_mut();
    section.with_context(|| format!("{LIMITS}: `{name}` is not a table"))
}
