//! DeepSeek's prefix cache: a hit needs the whole of a stored unit.

use std::{
    collections::BTreeSet,
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::{
    prompt::{self, Prompt},
    turn::Turn,
};

/// Hits are counted in whole blocks of this many tokens.
const BLOCK: u64 = 128;

#[derive(Clone, Copy, Default)]
pub(crate) struct Lookup {
    pub(crate) hit_tokens: u64,
    pub(crate) broke: bool,
}

#[derive(Default)]
pub(crate) struct Cache(Mutex<Vec<Thread>>);

/// The latest exchange of one conversation. It stands for the earlier ones too, which it starts with.
struct Thread {
    owner: (String, String),
    text: String,
    prompt_end: usize,
    /// Where in `text` each stored unit ends.
    units: BTreeSet<usize>,
}

impl Thread {
    fn shared_with(&self, prompt: &Prompt) -> usize {
        if self.owner != prompt.owner {
            return 0;
        }
        let pairs = self.text.bytes().zip(prompt.text.bytes());
        pairs.take_while(|(ours, theirs)| ours == theirs).count()
    }
}

impl Cache {
    pub(crate) fn look_up(&self, prompt: &Prompt) -> Lookup {
        let threads = self.lock();
        let (mut hit, mut continues) = (0, threads.is_empty());
        for thread in threads.iter() {
            let shared = thread.shared_with(prompt);
            hit = hit.max(*thread.units.range(..=shared).next_back().unwrap_or(&0));
            continues |= shared >= thread.prompt_end;
        }
        Lookup {
            hit_tokens: prompt::tokens(hit) / BLOCK * BLOCK,
            broke: !continues,
        }
    }

    /// Units end with the prompt, with the reply, and where the prompt parts from an earlier one.
    pub(crate) fn store(&self, prompt: &Prompt, reply: &Turn) {
        let text = prompt.followed_by(reply);
        let mut units = BTreeSet::from([prompt.text.len(), text.len()]);
        let mut threads = self.lock();
        threads.retain(|thread| {
            let shared = thread.shared_with(prompt);
            units.insert(shared);
            units.extend(thread.units.range(..=shared));
            shared < thread.prompt_end
        });
        threads.push(Thread {
            owner: prompt.owner.clone(),
            text,
            prompt_end: prompt.text.len(),
            units,
        });
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Thread>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
