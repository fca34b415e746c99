apiVersion: v2
name: "<CHARTNAME>"
description: A web service
type: application
# The chart's own version. Raise it with each change to the chart.
version: 0.1.0
# The application's version, which is also the image's default tag.
appVersion: "1.28.0"
