//! The certificates that private repositories have, served by OpenSSL.

use std::net::TcpListener;
use std::process::Command;

use crate::repositories::published;
use crate::support::Daemon;

#[test]
#[ignore = "needs OpenSSL"]
fn takes_and_refuses_the_certificates_that_helm_does() {
    let sandbox = published();
    sandbox.shell(include_str!("certificates.sh")).succeeds();
    let wants_client = "-Verify 1 -verify_return_error -CAfile both.pem";
    for (served, settings, flags, complaint) in [
        ("plain", wants_client, "--ca-file ca.pem --cert-file v1.pem --key-file v1.key", None),
        ("plain", wants_client, "--ca-file ca.pem --cert-file p521.pem --key-file p521.key", None),
        ("plain", wants_client, "--ca-file ca.pem --cert-file v1.pem --key-file plain.key", Some("does not match")),
        ("v1", "", "--insecure-skip-tls-verify", None),
        ("p521", "", "--insecure-skip-tls-verify", None),
        ("plain", "", "--ca-file plain.pem", None),
        ("plain", "", "--ca-file sha512.pem", Some("unknown authority")),
        ("sha512", "", "--ca-file ca.pem", None),
        ("p521", "", "--ca-file ca521.pem", None),
        ("p521", "-groups P-521", "--ca-file ca521.pem", None),
        ("p521", "", "--ca-file ca.pem", Some("unknown authority")),
        ("marked", "", "--ca-file ca.pem", None),
        ("marked", "", "--ca-file ca521.pem", Some("unknown authority")),
        ("client", "", "--ca-file client.pem", Some("incompatible key usage")),
        ("expired", "", "--ca-file expired.pem", Some("has expired")),
    ] {
        for version in ["-tls1_2", "-tls1_3"] {
            let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
            let arguments =
                format!("s_server -WWW -accept {host} -cert {served}.pem -key {served}.key {version} {settings}");
            let mut openssl = Command::new("openssl");
            let _server =
                Daemon::start(openssl.args(arguments.split_whitespace()).current_dir(sandbox.path("")), &host);
            let ran = sandbox.run(&format!("template db --repo https://{host}/site {flags}"));
            match complaint {
                None => ran.prints("db-2.0.0"),
                Some(complaint) => ran.fails(complaint),
            };
        }
    }
}
