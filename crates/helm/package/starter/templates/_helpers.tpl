{{/* The application's name. A chart's name may have capitals, dots and underscores, which a Service's may not. */}}
{{- define "<CHARTNAME>.name" -}}
{{ .Values.nameOverride | default (.Chart.Name | lower | replace "_" "-" | replace "." "-") | trunc 63 | trimAll "-" }}
{{- end }}

{{/* The name of each object: RELEASE-NAME, or the release's name alone if the application's is a part of it. */}}
{{- define "<CHARTNAME>.fullname" -}}
{{- $name := include "<CHARTNAME>.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (print .Release.Name "-" $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimAll "-" }}
{{- end }}

{{/* The labels that select the pods. An upgrade cannot change them, so they hold no version. */}}
{{- define "<CHARTNAME>.selectorLabels" -}}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/name: {{ include "<CHARTNAME>.name" . | quote }}
{{- end }}

{{/* The labels of every object. */}}
{{- define "<CHARTNAME>.labels" -}}
{{ include "<CHARTNAME>.selectorLabels" . }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
app.kubernetes.io/version: {{ include "<CHARTNAME>.labelValue" .Chart.AppVersion }}
helm.sh/chart: {{ include "<CHARTNAME>.labelValue" (print .Chart.Name "-" .Chart.Version) }}
{{- end }}

{{/* Makes a name or a version fit for a label, and quotes it. */}}
{{- define "<CHARTNAME>.labelValue" -}}
{{ replace "+" "_" . | trunc 63 | trimAll "-_." | quote }}
{{- end }}

{{/* The account that the pods run as. */}}
{{- define "<CHARTNAME>.serviceAccountName" -}}
{{- if .Values.serviceAccount.name }}
{{- .Values.serviceAccount.name }}
{{- else if .Values.serviceAccount.create }}
{{- include "<CHARTNAME>.fullname" . }}
{{- else -}}
default
{{- end }}
{{- end }}
