//! Pinfall's command line, for redb.

fn main() -> std::process::ExitCode {
    pinfall::Suite::from(pinfall_redb::KeyValue).main()
}
