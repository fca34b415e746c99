//! Expressions of admission policies, with the verdicts that a real server has confirmed.

use rutter_kube::{Cluster, Policies, Settings};

const TABLE: &str = include_str!("expressions.txt");

fn verdict(expression: &str) -> String {
    let nodes = |text: String| rutter_yaml::read_nodes(&text.into()).unwrap();
    let head = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: a}\nkind: ValidatingAdmissionPolicy";
    let rule = "{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}";
    let given = nodes(format!(
        "{head}Binding\nspec: {{policyName: a, validationActions: [Deny]}}\n---\n{head}\nspec:\n  \
        matchConstraints: {{resourceRules: [{rule}]}}\n  validations:\n  - expression: |\n      {expression}\n"
    ));
    let mut policies = Policies::default();
    if policies.add_given(&Vec::from_iter(&given), "default").is_err() {
        return "invalid".into();
    }
    let object = nodes(TABLE.lines().nth(1).unwrap()[2..].to_owned());
    let settings = Settings { namespace: "default", policies: vec![&policies], ..Settings::default() };
    let verdict = Cluster::new(34).unwrap().check(&[&object[0]], &settings);
    match (&verdict.violations[..], verdict.unevaluated.first()) {
        ([], None) => "holds".into(),
        ([], Some(reason)) => reason.clone(),
        ([violation], None) if violation.message.contains("failed expression") => "breaks".into(),
        _ => "fails".into(),
    }
}

#[test]
fn expressions_have_the_servers_verdicts() {
    let rows = TABLE.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once(' ').unwrap());
    let wrong = rows.map(|(wanted, expression)| (wanted, verdict(expression), expression));
    let wrong = Vec::from_iter(wrong.filter(|(wanted, found, _)| wanted != found));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn what_only_a_cluster_knows_gives_no_verdict_unless_the_rest_decides() {
    for (expression, wanted) in [
        ("authorizer.group('').resource('pods').check('get').allowed()", "asks the authorizer"),
        ("request.userInfo.username == 'a' || object.absent == 1", "who sends the request"),
        ("request.userInfo.username == 'a' || object.spec.replicas == 1", "holds"),
        ("request.userInfo.username == 'a' && object.spec.replicas == 2", "breaks"),
        ("namespaceObject.metadata.labels.tier == 'a'", "needs the Namespace default"),
        ("namespaceObject.metadata.name == 'default'", "holds"),
        ("has(object.metadata.uid)", "which the server sets"),
        ("timestamp(0).getHours('Europe/Berlin') == 1", "a form that rutter lacks"),
    ] {
        assert!(verdict(expression).contains(wanted), "{expression}: {}", verdict(expression));
    }
}

#[test]
fn a_runaway_expression_is_stopped() {
    let doubled = |start: &str| (0..28).fold(format!("[{start}]"), |inner, _| format!("{inner}.map(x, x + x)"));
    let nested = (0..28).fold("[1]".to_owned(), |inner, _| format!("{inner}.map(x, [x, x, x])"));
    for expression in [
        format!("{}.size() > 0", doubled("'aaaaaaaaaaaaaaaa'")),
        format!("{}.size() > 0", doubled("[1]")),
        format!("{nested} == {nested}"),
        "lists.range(9000).all(a, lists.range(9000).all(b, true))".into(),
        "'%.999999999f'.format([1.0]) != ''".into(),
    ] {
        assert!(verdict(&expression).contains("budget"), "{expression}: {}", verdict(&expression));
    }
    assert_eq!(verdict(&format!("{}1{} == 1", "(".repeat(5000), ")".repeat(5000))), "invalid");
    assert_eq!(verdict(&format!("{}1 == 1", "1 + ".repeat(5000))), "invalid");
}
