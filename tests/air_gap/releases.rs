//! What Helm's releases do differently with repositories, registries and packages.

use crate::registries::pushed;
use crate::support::Sandbox;

#[test]
fn helm_3_logs_in_with_a_scheme_or_a_path() {
    let (sandbox, registry, url) = pushed();
    let host = &registry.server.host;
    for written in [url.clone(), format!("https://{host}"), format!("{host}/charts")] {
        let login = format!("registry login {written} -u user -p secret --plain-http");
        sandbox.run(&format!("registry logout {host}")).succeeds();
        sandbox.run(&login).fails("invalid reference: invalid registry");
        sandbox.run(&format!("{login} --helm-version 3.19")).warns("Login Succeeded");
        sandbox.run(&format!("pull {url}/db --plain-http")).succeeds();
    }
}

#[test]
fn helm_3_passes_over_a_dead_repository_unless_told_not_to() {
    let sandbox = Sandbox::new();
    sandbox.write(".config/helm/repositories.yaml", "repositories: [{name: dead, url: 'http://127.0.0.1:1'}]");
    let complaint = "ailed to update the following repositories: [http://127.0.0.1:1]";
    sandbox.run("repo update").fails(&format!("f{complaint}"));
    sandbox.run("repo update --helm-version 3.19").prints("...Unable to get an update").prints("Update Complete.");
    sandbox.run("repo update --helm-version 3.19 --fail-on-repo-update-fail").fails(&format!("F{complaint}"));
}

#[test]
fn the_registrys_lines_go_where_the_release_prints_them() {
    let (sandbox, _registry, url) = pushed();
    for (release, after_pull, before_chart) in
        [("3.22.1", false, false), ("4.2.0", false, false), ("4.2.4", true, true), ("4.3.2", true, false)]
    {
        for (command, is_printed) in
            [("pull", after_pull), ("template", before_chart), ("show chart", before_chart), ("images", false)]
        {
            let ran = sandbox.run(&format!("{command} {url}/db --plain-http --helm-version {release}")).succeeds();
            let found = (ran.stdout.starts_with("Pulled: "), ran.stderr.contains("Pulled: "));
            assert_eq!(found, (is_printed, !is_printed), "{command} as {release}");
        }
    }
}

#[test]
fn every_release_keeps_a_password_from_the_registries_of_dependencies() {
    let (sandbox, registry, url) = pushed();
    sandbox.run(&format!("registry logout {}", registry.server.host)).succeeds();
    sandbox.write_chart("app", &[("db", "1.0.0", &url)]);
    let update = "dependency update app --plain-http --username user --password secret --helm-version";
    for helm in ["3.19", "4.3.3"] {
        sandbox.run(&format!("{update} {helm}")).fails("are not sent to the registries").fails("401");
        sandbox.run(&format!("{update} {helm} --pass-credentials-all")).succeeds();
    }
}

#[test]
fn a_malformed_source_date_is_an_error() {
    let mut sandbox = Sandbox::new();
    sandbox.write_chart("app", &[]);
    for (date, cause) in
        [("soon", r#"strconv.ParseInt: parsing "soon": invalid syntax"#), ("-1", "must not be negative")]
    {
        sandbox.variables.insert("SOURCE_DATE_EPOCH", date.into());
        sandbox.run("package app --helm-version 4.3.2").fails(&format!("invalid SOURCE_DATE_EPOCH: {cause}"));
    }
    sandbox.variables.insert("SOURCE_DATE_EPOCH", "5000000000".into());
    sandbox.shell("rutter package app; tar tvf app-1.0.0.tgz").prints("2128");
}

#[test]
fn helm_4_3_reads_gnupgs_keybox() {
    let sandbox = Sandbox::new();
    sandbox.write_chart("db", &[]);
    sandbox.make_key("team");
    sandbox.run("package db --sign --key team --keyring team.secret.gpg").succeeds();
    let key = std::fs::read(sandbox.path("team.gpg")).unwrap();
    let size = key.len() as u32;
    let header = [&12u32.to_be_bytes()[..], &[1, 1, 0, 0], b"KBXf"].concat();
    let blob = [(16 + size).to_be_bytes(), [2, 1, 0, 0], 16u32.to_be_bytes(), size.to_be_bytes()].concat();
    sandbox.write(".gnupg/pubring.kbx", [&header[..], &blob, &key].concat());
    sandbox.run("verify db-1.0.0.tgz --helm-version 4.3.2").prints("Signed by: team");
    sandbox.run("verify db-1.0.0.tgz --keyring .gnupg/pubring.kbx").fails("this is a GnuPG keybox");
    sandbox.write(".gnupg/pubring.kbx", [header, blob].concat());
    sandbox.run("verify db-1.0.0.tgz --helm-version 4.3.2").fails("malformed blob at offset 12");
}
