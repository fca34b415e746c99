# One item stands for a list of it, and an empty key for none. Never edit this file: add another.
helmVersion: latest
kubeVersions: 1.33
crds: crds
charts: charts
exclude:
failOn: never
rules: {root-user: false}
values: {charts/web: web.yaml}
releases:
