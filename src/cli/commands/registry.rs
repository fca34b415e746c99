//! `rutter registry`.

use rutter_release::flags::group;

use crate::cli::flags::Flags;
use crate::cli::syntax::{self, Lazy};
use crate::cli::{Context, Failure, output, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check a password with a registry, and keep it
    #[command(
        override_usage = "rutter registry login HOST [OPTIONS]",
        after_help = "Example:\n  rutter registry login registry.example -u ci --password-stdin < password.txt"
    )]
    Login(Lazy<Login>),
    /// Forget a registry's password
    #[command(
        override_usage = "rutter registry logout HOST [OPTIONS]",
        after_help = "Example:\n  rutter registry logout registry.example"
    )]
    Logout {
        /// The registry, as HOST or HOST:PORT
        host: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct Login {
    /// The registry, as HOST or HOST:PORT
    host: Vec<String>,
    /// The user's name
    #[arg(long, short)]
    username: Option<String>,
    /// The user's password, or an identity token
    #[arg(long, short)]
    password: Option<String>,
    /// Read the password from standard input
    #[arg(long)]
    password_stdin: bool,
    #[command(flatten)]
    tls: Flags<{ group::TLS }>,
}

pub fn run(command: &Command, context: &Context) -> Result<(), Failure> {
    let client = context.client()?;
    match command {
        Command::Login(args) => {
            syntax::at_least(1, &args.host, "registry login", "[host] [flags]")?;
            let mut access = context.workspace.access(&args.tls.options()?.source.access)?;
            (access.username, access.password) = args.credentials()?;
            Ok(client.login(&args.host[0], &access)?)
        }
        Command::Logout { host } => {
            syntax::at_least(1, host, "registry logout", "[host] [flags]")?;
            Ok(client.logout(&host[0])?)
        }
    }
}

impl Login {
    fn credentials(&self) -> Result<(String, String), Failure> {
        let mut username = self.username.clone().unwrap_or_default();
        let password = if self.password_stdin {
            terminal::password_from_stdin()?
        } else if let Some(password) = &self.password {
            output::warn("using --password via the CLI is insecure. Use --password-stdin");
            password.clone()
        } else {
            if username.is_empty() {
                username = terminal::ask("Username: ", false)?.trim().to_owned();
            }
            terminal::ask(if username.is_empty() { "Token: " } else { "Password: " }, true)?
        };
        if password.is_empty() {
            return Err(if username.is_empty() { "token required" } else { "password required" }.into());
        }
        Ok((username, password))
    }
}
