- id: rutter-check
  name: rutter check
  description: Render every Helm chart in the repository, and check what it gives
  entry: rutter check
  args: [.]
  language: python
  files: \.(ya?ml|tpl|json|txt)$
  pass_filenames: false
