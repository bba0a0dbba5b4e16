fn main() -> std::process::ExitCode {
    host::cli::commands::run(std::env::args_os()).into()
}
