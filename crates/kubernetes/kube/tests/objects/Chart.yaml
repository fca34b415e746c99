# A chart, so that `cargo xtask apiserver crates/kubernetes/kube/tests` can ask a real server about its objects.
apiVersion: v2
name: objects
version: 1.0.0
