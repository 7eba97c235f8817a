#![doc = include_str!("../README.md")]

mod body;
mod client;

pub use client::MimicClient;
#[doc(no_inline)]
pub use dsh_mimic::{self, Conversation, MimicLayer, Policy, Preset, Provider};
