fn main() -> std::process::ExitCode {
    skillkeeper::main()
}
