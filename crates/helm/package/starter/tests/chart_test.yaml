# Run these with `rutter test`, or with the plugin helm-unittest.
suite: chart
release:
  name: demo
set:
  nameOverride: app
tests:
  - it: runs the image of the chart's appVersion
    template: deployment.yaml
    chart:
      appVersion: 1.2.3
    set:
      image.repository: registry.example/app
    asserts:
      - equal:
          path: spec.template.spec.containers[0].image
          value: registry.example/app:1.2.3

  - it: leaves the number of replicas to the autoscaler
    template: deployment.yaml
    set:
      autoscaling.enabled: true
    asserts:
      - notExists:
          path: spec.replicas

  - it: has no ingress by default
    template: ingress.yaml
    asserts:
      - hasDocuments:
          count: 0

  - it: routes the ingress to the service
    template: ingress.yaml
    set:
      ingress.enabled: true
    asserts:
      - equal:
          path: spec.rules[0].http.paths[0].backend.service.name
          value: demo-app
