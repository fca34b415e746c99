name: rutter check
description: Installs a release of rutter, checks its sum, and checks Helm charts with it
inputs:
  version:
    description: The release of rutter, such as 0.1.0. The default is the tag that the action is used by.
    default: ""
  args:
    description: The paths and flags for `rutter check`, separated by spaces or line breaks. They are not read by a shell.
    default: ""
  check:
    description: With `false`, rutter is only put on the path.
    default: "true"
  downloads:
    description: The URL of a folder with the release's files, in place of the action's repository.
    default: ""
runs:
  using: composite
  steps:
    - name: Install rutter
      shell: bash
      env:
        VERSION: ${{ inputs.version || github.action_ref }}
        DOWNLOADS: ${{ inputs.downloads }}
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
      run: |
        bash "$GITHUB_ACTION_PATH/action/install" "${DOWNLOADS:-$RELEASES/v${VERSION#v}}" "$VERSION" "$RUNNER_TEMP/rutter"
        echo "$RUNNER_TEMP/rutter" >> "$GITHUB_PATH"
    - name: Check the charts
      if: inputs.check != 'false'
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
      run: |
        read -r -a words <<< "check --format=github ${ARGS//$'\n'/ }"
        rutter "${words[@]}"
