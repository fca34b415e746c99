# `rutter check` and chart-testing also try the chart with each ci/*-values.yaml.
ingress:
  enabled: true
  tls:
    - secretName: app-tls
      hosts: [app.example]
autoscaling:
  enabled: true
  minReplicas: 2
