//! Which strings are taken for images, and how they are moved.

use std::collections::BTreeSet;

use rutter_images::{Images, Mirror, Mirrors, Route, Search};

const DIGEST: &str = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

fn pod(container: &str) -> String {
    format!(
        "# Source: c/templates/a.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec: {{containers: [{{{container}}}]}}\n"
    )
}

fn custom(spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Thing\nmetadata: {{name: a}}\nspec: {spec}\n")
}

fn config_map(text: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  file: |\n    {}\n",
        text.replace('\n', "\n    ")
    )
}

fn find(manifest: &str, search: Search) -> Images {
    let mut images = Images::default();
    images.add(&manifest.into(), search).unwrap();
    images
}

fn names(images: &Images) -> String {
    images.users.keys().cloned().collect::<Vec<_>>().join(" ")
}

fn mirrors(rules: &str) -> Mirrors {
    Mirrors(rules.split(' ').map(|rule| rule.parse().unwrap()).collect())
}

fn rewrite(rules: &str, manifest: &str, search: Search) -> (String, Vec<String>) {
    let mut warnings = BTreeSet::new();
    let text = mirrors(rules).rewrite(&manifest.into(), search, &mut warnings);
    (String::from_utf8(text).unwrap(), warnings.into_iter().collect())
}

#[test]
fn puts_together_an_image_that_is_spread_over_fields() {
    for (spec, expected) in [
        ("{image: {registry: r.test, repository: a/b, tag: 1}}", "r.test/a/b:1"),
        ("{image: r.test/a, version: v2}", "r.test/a:v2"),
        ("{image: 'r.test/a:1', version: v2}", "r.test/a:1"),
        ("{sidecarImage: r.test/a, sidecarImageTag: v3, version: v2}", "r.test/a:v3"),
        ("{driver: {repository: r.test/gpu, image: driver, version: '535'}}", "r.test/gpu/driver:535"),
        ("{hub: r.test/mesh, tag: 1.2.0, values: {pilot: {image: pilot}}}", "r.test/mesh/pilot:1.2.0"),
        ("{values: {global: {hub: r.test, tag: v1}, cni: {image: cni, tag: v2}}}", "r.test/cni:v2"),
        ("{base: &base {image: 'a:1'}, worker: {<<: *base, image: 'b:1'}}", "a:1 b:1"),
        ("{pullImage: Always, image: '', useImage: true}", ""),
    ] {
        let images = find(&custom(spec), Search::Fields);
        assert_eq!((names(&images), images.warnings), (expected.to_owned(), Vec::new()), "{spec}");
    }
}

#[test]
fn a_mention_counts_by_its_shape_or_by_the_name_before_it() {
    let nested = "kind: Pod\nspec:\n  containers:\n  - image: helper";
    for (manifest, expected) in [
        (pod("args: ['--a=r.test/a:v1', --helper-image, 'b:1', '--images=c:1,d:2']"), "b:1 c:1 d:2 r.test/a:v1"),
        (pod("args: ['--listen=localhost:8080', 'ns/service:80', 'http://a.test/b:1', '--image-server=a:80']"), ""),
        (pod("args: ['kubernetes.io/os:linux', 'a.test/gpu:NoSchedule', '$HOST/a/b:1.0']"), ""),
        (
            pod(
                "env: [{name: RELATED_IMAGE_A, value: 'a:1'}, {name: IMAGE_B, value: 'b:1.2'}, {name: C, value: 'c:1.2'}]",
            ),
            "a:1 b:1.2",
        ),
        (pod("env: [{name: IMAGE_REGISTRY, value: 'r.test:5000'}, {name: IMAGE_CACHE, value: 'cache:6379'}]"), ""),
        (pod("command: [sh, -c, 'docker pull team/a:1.0 && echo done']"), "team/a:1.0"),
        (config_map("sidecarImage: a:1\nlogo:\n  image: img/logo.png"), "a:1"),
        (config_map(r#"{"agent": {"image": {"repository": "team/a", "tag": "2"}}}"#), "team/a:2"),
        (config_map("[runner]\n  helper_image = \"a:1\"\n  # image = \"b:1\"\n  listen = \"c:80\""), "a:1"),
        (config_map("image: {{ .Image }}\ninit: r.test/a:1"), "r.test/a:1"),
        (config_map(nested), "helper"),
        (config_map(&config_map(nested)), "helper"),
        (custom("{images: {proxy: 'a:1.0', init: {repository: b, tag: 2}, pullPolicy: Always}}"), "a:1.0 b:2"),
        (custom("{template: {metadata: {annotations: {mesh.test/proxyImage: 'a:1'}, labels: {image: 'b:1'}}}}"), "a:1"),
    ] {
        assert_eq!(names(&find(&manifest, Search::WithMentions)), expected, "{manifest}");
        let plain = find(&manifest, Search::Fields);
        assert_eq!(
            (names(&plain), plain.only_mentioned().collect::<Vec<_>>().join(" ")),
            (String::new(), expected.to_owned())
        );
    }
}

#[test]
fn a_warning_says_where_a_bad_name_is() {
    for image in
        ["", ":1", "a:", "Upper/a:1", "a//b:1", "a/b.:1", "a:1@sha256:0", "r.test:x/a:1", "https://r.test/a", "a b"]
    {
        let images = find(&pod(&format!("image: '{image}'")), Search::Fields);
        let expected = format!(
            "Pod/a has the image {image:?}, which is not a valid name; it is left out (c/templates/a.yaml: spec.containers[0].image)"
        );
        assert_eq!((names(&images), images.warnings), (String::new(), vec![expected]));
    }
    let images = find(&custom("{image: 'r.test:5000/a'}"), Search::Fields);
    assert_eq!(names(&images), "r.test:5000/a");
    assert!(images.warnings[0].ends_with("has neither a tag nor a digest (spec.image)"));
    for image in [format!("a{DIGEST}"), format!("[::1]:5000/a__b/c--d:_1.A{DIGEST}")] {
        assert_eq!(find(&pod(&format!("image: '{image}'")), Search::Fields).warnings, [""; 0]);
    }
}

#[test]
fn a_rule_understands_short_names_and_whole_parts() {
    let rules = mirrors(
        "docker.io=in.test/hub quay.io/a=in.test:5000 team/tool=in.test/tool redis=bare.test r.test=r.test/copy",
    );
    for (image, expected) in [
        ("nginx", Some(("docker.io/library/nginx", "in.test/hub/library/nginx"))),
        ("index.docker.io/nginx:1", Some(("docker.io/library/nginx:1", "in.test/hub/library/nginx:1"))),
        ("team/tool:1", Some(("docker.io/team/tool:1", "in.test/tool:1"))),
        ("team/toolbox:1", Some(("docker.io/team/toolbox:1", "in.test/hub/team/toolbox:1"))),
        ("redis:7", Some(("docker.io/library/redis:7", "bare.test/redis:7"))),
        ("quay.io/a/b:1", Some(("quay.io/a/b:1", "in.test:5000/b:1"))),
        ("quay.io/ab/c:1", None),
    ] {
        let moved = |(source, target): (&str, &str)| Route::Moved { source: source.into(), target: target.into() };
        assert_eq!(rules.route(image), expected.map_or(Route::Unmatched, moved));
    }
    assert_eq!([rules.route("in.test/hub/a:1"), rules.route("r.test/copy/a:1")], [Route::Inside, Route::Inside]);
    for rule in [
        "docker.io",
        "https://docker.io=in.test",
        "nginx:1.27=in.test",
        "docker.io=inside",
        "docker.io=in.test/A",
        "=in.test",
    ] {
        assert!(rule.parse::<Mirror>().is_err(), "{rule}");
    }
}

/// In each manifest, `«old|new»` marks what changes.
#[test]
fn moving_changes_nothing_but_the_names() {
    for marked in [
        pod(&format!("name: nginx, image:   \"«nginx|in.test/library/nginx»:1{DIGEST}\"")) + "# nginx:1\r\n",
        pod("image: &a '«team/a|in.test/team/a»:1'}, {image: *a"),
        pod("args: [--name=a, '--image=«a|in.test/library/a»:1', 'a:1']"),
        custom("{image: {registry: «docker.io|in.test/library», repository: a, tag: 1}}"),
        custom("{image: {registry: «quay.io|in.test», repository: «old/a|new», tag: 1}}"),
        custom("{hub: «docker.io/mesh|in.test/mesh», tag: 1, a: {image: a}, b: {image: b}}"),
        config_map("name: a\n# image: a:1\nimage: «a|in.test/library/a»:1\nother: a"),
        config_map(&config_map("image: «a|in.test/library/a»:1")),
        custom(r#"{config: "{\"name\": \"b\",\n\"image\": \"«b|in.test/library/b»:1\"}"}"#),
    ] {
        let side = |side| -> String {
            marked
                .split(['«', '»'])
                .enumerate()
                .map(|(at, part)| if at % 2 == 0 { part } else { part.split('|').nth(side).unwrap() })
                .collect()
        };
        let [before, after] = [0, 1].map(|index| format!("---\n{0}\n---\n{0}", side(index)));
        for manifest in [&before, &after] {
            let rewritten = rewrite("docker.io=in.test quay.io/old/a=in.test/new", manifest, Search::WithMentions);
            assert_eq!(rewritten, (after.clone(), Vec::new()));
        }
    }
}

#[test]
fn what_stays_outside_is_named() {
    for (manifest, expected) in [
        (pod("image: 'quay.io/a:1'"), "which no --image-mirror matches"),
        (pod("args: ['--image=a:1']"), "which only --mentioned moves"),
        (pod("name: &a 'a:1', image: *a"), "comes out as \"a:1\""),
        (pod(r#"image: "team\x2fa:1""#), "comes out as \"team/a:1\""),
        ("a: [".to_owned(), "the images of a document are not moved"),
    ] {
        let (text, warnings) = rewrite("docker.io=in.test", &manifest, Search::Fields);
        assert!(text == manifest && warnings.len() == 1 && warnings[0].contains(expected), "{warnings:?}");
    }
}
