//! `dsh-mimic completions`.

use clap::{Arg, Command, builder::PossibleValuesParser};
use clap_complete::Shell;
use dsh_mimic::{Effort, Preset, Provider};

const PRESETS: [Preset; 6] = [
    Preset::Mimic,
    Preset::Anchor,
    Preset::AnchorRestore,
    Preset::Minimal,
    Preset::Native,
    Preset::Everyday,
];

pub(crate) fn script(shell: Shell, command: Command) -> String {
    let mut command = command.mut_subcommands(|subcommand| subcommand.mut_args(offer_names));
    // In memory, since the generator panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "dsh-mimic", &mut script);
    // For bash, clap_complete 4.6 spells our name's hyphen in two ways, and so finds no subcommand.
    String::from_utf8_lossy(&script).replace("dsh__subcmd__mimic", "dsh__mimic")
}

/// The library parses these flags, so clap doesn't know their values.
fn offer_names(arg: Arg) -> Arg {
    let names: PossibleValuesParser = match arg.get_long() {
        Some("preset" | "presets") => PRESETS.map(Preset::as_str).into(),
        Some("provider") => PossibleValuesParser::new(Provider::all().map(Provider::as_str)),
        Some("effort") => [Effort::Low, Effort::High, Effort::Max]
            .map(Effort::as_str)
            .into(),
        _ => return arg,
    };
    arg.value_parser(names)
}
