//! The `mimique` command. Each subcommand has a file that parses, calls a job and prints.

mod bake;
mod bandage;
mod blend;
mod check;
mod completions;
mod console;
mod convert;
mod demo;
mod detail;
mod fetch;
mod fit;
mod flags;
mod gaze;
mod gaze_flags;
mod info;
mod landmarks;
mod live;
#[cfg(feature = "render")]
mod look_flags;
mod mirror;
#[cfg(feature = "muscle")]
mod muscle;
mod pack;
mod relax;
#[cfg(feature = "render")]
mod render;
mod repair;
mod retarget;
mod shard_flag;
mod smooth;
mod speak;
mod splice;
mod split;
mod stereo;
#[cfg(feature = "render")]
mod stimuli;
#[cfg(feature = "studio")]
mod studio;
mod transfer;
mod typed;
mod wrap;

use std::ffi::OsString;

use crate::jobs::Runner;
use crate::{Error, Result};
use clap::{Parser, Subcommand};

use crate::cli::console::Console;

/// An open facial animation pipeline.
///
/// Inputs are recognised by their content and outputs by their extension. An -o that ends in / is
/// a folder. A RIG is a glTF, VRM, FBX or USD file, a folder of OBJ or PLY shapes, builtin:human or
/// builtin:macaque.
#[derive(Parser)]
#[command(name = "mimique", version, max_term_width = 100)]
#[command(after_help = "New here? Run `mimique demo`.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use. Results don't depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: Option<u16>,
    /// Print a summary for scripts on standard output
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Show no progress, only warnings and errors
    #[arg(short, long, global = true, help_heading = "General")]
    quiet: bool,
    /// Never download anything: a missing asset is an error
    #[arg(long, global = true, help_heading = "General")]
    offline: bool,
    /// Let files refer to others in this folder, as well as in their own. May be repeated
    #[arg(long, global = true, value_name = "DIR", help_heading = "General")]
    allow_folder: Vec<std::path::PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Info(info::Args),
    Convert(convert::Args),
    Bake(bake::Args),
    Fit(Box<fit::Args>),
    Stereo(stereo::Args),
    Gaze(gaze::Args),
    Smooth(smooth::Args),
    Speak(Box<speak::Args>),
    #[cfg(feature = "studio")]
    Studio(studio::Args),
    Live(Box<live::Args>),
    Blend(blend::Args),
    Retarget(retarget::Args),
    Splice(splice::Args),
    #[cfg(feature = "muscle")]
    Muscle(Box<muscle::Args>),
    Transfer(transfer::Args),
    Wrap(wrap::Args),
    Detail(detail::Args),
    Landmarks(landmarks::Args),
    Bandage(bandage::Args),
    Relax(relax::Args),
    Check(check::Args),
    Repair(repair::Args),
    Mirror(mirror::Args),
    Split(split::Args),
    #[cfg(feature = "render")]
    Render(Box<render::Args>),
    #[cfg(feature = "render")]
    Stimuli(stimuli::Args),
    Pack(pack::Args),
    Fetch(fetch::Args),
    Completions(completions::Args),
}

/// Runs the command with `arguments`, of which the first is its own name, and gives its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = Cli::parse_from(arguments);
    let mut console = Console::new(cli.json, cli.quiet);
    let mut runner = Runner::default();
    runner.progress = console.progress();
    runner.settings.allowed_folders = cli.allow_folder.clone();
    let result = mimique_jobs::session::allowing(&mut runner, |own| run(cli, own, &mut console));
    console.finish(result, &runner.warnings)
}

fn run(cli: Cli, runner: &mut Runner, console: &mut Console) -> Result<()> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global().map_err(
            |cause| Error::usage(format!("can't start {threads} threads: {cause}"), "use fewer"),
        )?;
    }
    runner.settings.offline = cli.offline;
    stop_cleanly_on_interrupt(runner);
    match cli.command {
        Command::Demo(args) => args.run(runner, console),
        Command::Info(args) => args.run(runner, console),
        Command::Convert(args) => args.run(runner, console),
        Command::Bake(args) => args.run(runner, console),
        Command::Fit(args) => args.run(runner, console),
        Command::Speak(args) => args.run(runner, console),
        Command::Gaze(args) => args.run(runner, console),
        Command::Stereo(args) => args.run(runner, console),
        Command::Smooth(args) => args.run(runner, console),
        Command::Blend(args) => args.run(runner, console),
        Command::Retarget(args) => args.run(runner, console),
        Command::Splice(args) => args.run(runner, console),
        #[cfg(feature = "muscle")]
        Command::Muscle(args) => args.run(runner, console),
        Command::Transfer(args) => args.run(runner, console),
        Command::Wrap(args) => args.run(runner, console),
        Command::Detail(args) => args.run(runner, console),
        Command::Landmarks(args) => args.run(runner, console),
        Command::Bandage(args) => args.run(runner, console),
        Command::Relax(args) => args.run(runner, console),
        Command::Check(args) => args.run(runner, console),
        Command::Repair(args) => args.run(runner, console),
        Command::Mirror(args) => args.run(runner, console),
        Command::Split(args) => args.run(runner, console),
        #[cfg(feature = "render")]
        Command::Render(args) => args.run(runner, console),
        #[cfg(feature = "render")]
        Command::Stimuli(args) => args.run(runner, console),
        #[cfg(feature = "studio")]
        Command::Studio(args) => args.run(runner, console),
        Command::Live(args) => args.run(runner, console),
        Command::Pack(args) => args.run(runner, console),
        Command::Fetch(args) => args.run(runner, console),
        Command::Completions(args) => args.run(console),
    }
}

/// Ctrl-C cancels the job, which removes its temporary files. A second one stops at once.
fn stop_cleanly_on_interrupt(runner: &Runner) {
    let progress = runner.progress.clone();
    let mut asked_before = false;
    // This fails if the parent process has us ignore the signal, which must then stay so.
    let _ = ctrlc::try_set_handler(move || {
        if std::mem::replace(&mut asked_before, true) {
            std::process::exit(console::INTERRUPTED.into());
        }
        progress.cancel();
    });
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_manual_mentions_every_flag() {
        let pages = std::fs::read_dir(mimique_testkit::repository().join("docs")).unwrap();
        let pages: Vec<_> =
            pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
        let cli = super::Cli::command();
        cli.clone().debug_assert();
        for command in cli.get_subcommands().chain([&cli]) {
            let usage =
                format!("mimique {} ", command.get_name()).replace("mimique mimique", "mimique");
            let manual: String =
                pages.iter().filter(|page| page.contains(&usage)).cloned().collect();
            let nested = command.get_subcommands().filter(|_| command.get_name() != "mimique");
            let arguments = nested.chain([command]).flat_map(clap::Command::get_arguments);
            for flag in arguments.filter_map(clap::Arg::get_long) {
                let mentioned = [' ', '`'].map(|end| manual.contains(&format!("--{flag}{end}")));
                assert!(mentioned.contains(&true), "no page on {usage}has --{flag}");
            }
        }
    }
}
