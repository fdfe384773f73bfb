//! The `pinfall` command.

fn main() -> std::process::ExitCode {
    pinfall_scenarios::suite().main()
}
