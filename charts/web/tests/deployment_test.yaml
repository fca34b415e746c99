suite: deployment
templates:
  - deployment.yaml
  # The deployment includes this one, for its checksum.
  - configmap.yaml
release:
  name: demo
tests:
  - it: runs the chart's appVersion by default
    template: deployment.yaml
    chart:
      appVersion: "1.27"
    asserts:
      - isKind:
          of: Deployment
      - equal:
          path: spec.template.spec.containers[?(@.name == "web")].image
          value: nginx:1.27

  - it: takes the number of replicas
    template: deployment.yaml
    set:
      replicas: 5
    asserts:
      - equal:
          path: spec.replicas
          value: 5

  - it: greets with the release's name
    template: configmap.yaml
    asserts:
      - matchSnapshot:
          path: data
