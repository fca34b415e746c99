//! Each object starts with a comment that gives its verdict. `cargo xtask apiserver` holds them against kube-apiserver.

use rutter_kube::{Cluster, Definitions, PodSecurity, Problem, Settings, Verdict};

fn judge(document: &str, settings: &Settings) -> Verdict {
    let nodes = rutter_yaml::read_nodes(&document.into()).unwrap();
    Cluster::new(34).unwrap().check(&[&nodes[0]], settings)
}

fn comment(document: &str) -> &str {
    document.lines().next().unwrap().trim_start_matches("# ")
}

#[test]
fn each_object_has_the_problem_that_it_names() {
    let custom = include_str!("objects/templates/custom.yaml");
    let mut definitions = Definitions::default();
    definitions.add(custom.split("---\n").next().unwrap().into());
    let settings = Settings { definitions: vec![&definitions], ..Settings::default() };
    for document in include_str!("objects/templates/objects.yaml").split("---\n").chain(custom.split("---\n")) {
        let Verdict { violations, unevaluated, .. } = judge(document, &settings);
        let found: Vec<String> = violations.iter().map(|violation| format!("{:?}", violation.problem)).collect();
        assert_eq!(found.join(" "), comment(document).replace("none", ""), "{document}{violations:?}");
        assert_eq!(unevaluated, [""; 0], "{document}");
    }
}

#[test]
fn each_pod_meets_the_standard_that_it_names_and_no_stricter_one() {
    for document in include_str!("objects/templates/pod-security.yaml").split("---\n") {
        let meets = |level| {
            let violations = judge(document, &Settings { pod_security: Some(level), ..Settings::default() }).violations;
            violations.iter().all(|violation| violation.problem != Problem::PodSecurity)
        };
        let strictest = match (meets(PodSecurity::Baseline), meets(PodSecurity::Restricted)) {
            (_, true) => "restricted",
            (true, false) => "baseline",
            (false, false) => "privileged",
        };
        assert_eq!(strictest, comment(document), "{document}");
    }
}

#[test]
fn a_rule_that_cannot_be_evaluated_is_counted_and_not_passed() {
    let nested = ("abcdefgh".chars()).fold("true".to_owned(), |inner, name| format!("self.all({name}, {inner})"));
    let table = [
        (&*nested, "budget"),
        ("self.all(", "does not parse"),
        ("unheard(self)", "`unheard`"),
        ("a.B{c: 1} == self", "builds a message"),
        ("lists.range(1000000000).size() > 0", "budget"),
    ];
    for (rule, reason) in table {
        let verdict = judge_by_rule(rule);
        assert!(verdict.violations.is_empty() && verdict.unevaluated[0].contains(reason), "{rule}: {verdict:?}");
        assert_eq!(verdict.is_clean, [false], "{rule}");
    }
}

#[test]
fn an_object_is_judged_again_if_its_rules_need_the_budget_of_the_release() {
    for (rule, is_clean) in [("self.all(a, a > 0)", true), ("self.all(a, self.all(b, a == b))", false)] {
        let verdict = judge_by_rule(rule);
        assert!(verdict.violations.is_empty() && verdict.unevaluated.is_empty(), "{rule}: {verdict:?}");
        assert_eq!(verdict.is_clean, [is_clean], "{rule}");
    }
}

/// Judges a custom resource whose `spec` is a list of 100 numbers.
fn judge_by_rule(rule: &str) -> Verdict {
    let mut definitions = Definitions::default();
    let schema = format!("{{properties: {{spec: {{x-kubernetes-validations: [{{rule: '{rule}'}}]}}}}}}");
    let versions = format!("[{{name: v1, served: true, schema: {{openAPIV3Schema: {schema}}}}}]");
    definitions.add(
        format!("kind: CustomResourceDefinition\nspec: {{group: a.b, names: {{kind: A}}, versions: {versions}}}")
            .into(),
    );
    let object = format!("apiVersion: a.b/v1\nkind: A\nmetadata: {{name: a}}\nspec: [{}]", "1, ".repeat(100));
    judge(&object, &Settings { definitions: vec![&definitions], ..Settings::default() })
}
