# Every key of format 1. Files like this one must keep their meaning, so never edit it: add another.
version: 1
helmVersion: 3.20
kubeVersions: [1.30, "1.33.1"]
apiVersions: [monitoring.coreos.com/v1]
mirrors:
  https://charts.example: oci://registry.example/charts
  oci://upstream.example: vendor
crds: [crds, charts/operator]
rules:
  unused-value: error
  large-number: note
  repeated-key: warning
  root-user: off
failOn: error
requireSchemas: true
podSecurity: restricted
baseline: known.json
explore: true
exploreRenders: 50
charts: [charts, apps/*/chart]
exclude: [charts/old, "**/testdata"]
values:
  ./charts/web/: [web.yaml, {host: a.example}]
x-production: &production
  namespace: production
  flags: [--kube-version, 1.30]
releases:
  - <<: *production
    chart: charts/web
    name: blog
    values:
      - common.yaml
      - replicas: 3 # For the launch.
    output: out/blog.yaml
  - chart: oci://upstream.example/cache
