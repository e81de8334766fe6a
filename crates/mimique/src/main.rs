//! The `mimique` command.

/// It takes memory in huge pages and reuses it, which spares a short job most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mimique::cli::main(std::env::args_os()).into()
}
