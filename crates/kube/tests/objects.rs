//! Each object starts with a comment that names its one problem. kube-apiserver 1.34.3 refuses those that have one.

use rutter_kube::{Cluster, Settings};

#[test]
fn each_object_has_the_problem_that_it_names() {
    for document in include_str!("objects/templates/objects.yaml").split("---\n") {
        let nodes = rutter_yaml::read_nodes(&document.into()).unwrap();
        let faults = Cluster::new(34).unwrap().check(&[&nodes[0]], &Settings::default()).faults;
        let found: Vec<String> = faults.iter().map(|fault| format!("{:?}", fault.problem)).collect();
        let wanted = document.lines().next().unwrap().trim_start_matches("# ");
        assert_eq!(found.join(" "), wanted.replace("none", ""), "{document}{faults:?}");
    }
}
