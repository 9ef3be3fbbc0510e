name: perfcage
description: Fails a pull request that makes your system slower than its base, and says why.

inputs:
  scenario:
    description: The scenario's path. Without one, perfcage is installed, the runner prepared and the base fetched, and nothing is run.
    default: ""
  base-ref:
    description: The base's branch, tag or commit. The default is what the pull request, merge group or push builds on.
    default: ""
  args:
    description: More arguments for perfcage compare, one on each line.
    default: ""
  name:
    description: Tells this gate's comment and reports from another's, as in a matrix. The default is the scenario's path.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  sudo:
    description: Whether sudo may change kernel settings, and run a gate that needs root. The default is true only on GitHub's own runners.
    default: ${{ runner.environment == 'github-hosted' }}
  checksum:
    description: The SHA-256 that the release's archive must have. The default is the one published with it.
    default: ""
  token:
    description: Fetches the base and writes the comment. The gate is not given it.
    default: ${{ github.token }}

outputs:
  base:
    description: The base's commit.
    value: ${{ steps.fetch.outputs.base }}
  exit-code:
    description: The exit code of perfcage compare.
    value: ${{ steps.gate.outputs.exit-code }}
  reports:
    description: The folder of the reports, with junit.xml and summary.md.
    value: ${{ steps.gate.outputs.reports }}

# Values reach the scripts only as variables, never as part of a command.
runs:
  using: composite
  steps:
    - name: Download perfcage
      id: download
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/download" "$RUNNER_TEMP/perfcage"'
      env:
        PERFCAGE_REPOSITORY: ${{ github.server_url }}/${{ github.action_repository }}
        PERFCAGE_VERSION: ${{ github.action_ref }}
        PERFCAGE_CHECKSUM: ${{ inputs.checksum }}
    - id: cache
      if: ${{ steps.download.outputs.build != '' }}
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.download.outputs.bin }}
        key: ${{ steps.download.outputs.build }}
    - name: Build perfcage
      id: build
      if: ${{ steps.download.outputs.build != '' && steps.cache.outputs.cache-hit != 'true' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/build" "$BIN"'
      env:
        BIN: ${{ steps.download.outputs.bin }}
    # It is saved now, before any code of the change has run.
    - if: ${{ steps.build.outcome == 'success' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.download.outputs.bin }}
        key: ${{ steps.download.outputs.build }}
    - name: Prepare the runner
      if: ${{ inputs.sudo == 'true' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/prepare"'
    - name: Fetch the base
      id: fetch
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/fetch"'
      env:
        PERFCAGE_SCENARIO: ${{ inputs.scenario }}
        PERFCAGE_BASE_REF: ${{ inputs.base-ref }}
        PERFCAGE_TARGET: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PERFCAGE_TOKEN: ${{ inputs.token }}
    - name: Compare with the base
      id: gate
      if: ${{ inputs.scenario != '' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/gate" "$(mktemp -d "$RUNNER_TEMP/reports-XXXXXX")"'
      env:
        PERFCAGE_SCENARIO: ${{ inputs.scenario }}
        PERFCAGE_NAME: ${{ inputs.name || inputs.scenario }}
        PERFCAGE_BASE: ${{ steps.fetch.outputs.base }}
        PERFCAGE_ARGS: ${{ inputs.args }}
        PERFCAGE_SUDO: ${{ inputs.sudo }}
    - id: upload
      if: ${{ !cancelled() && steps.gate.outputs.reports != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.gate.outputs.name }}
        path: ${{ steps.gate.outputs.reports }}
        overwrite: true
        retention-days: 14
    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.scenario != '' && inputs.comment == 'true' && github.event.pull_request.number }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/comment"'
      env:
        PERFCAGE_NAME: ${{ inputs.name || inputs.scenario }}
        PERFCAGE_PULL: ${{ github.event.pull_request.number }}
        PERFCAGE_HEAD: ${{ github.event.pull_request.head.sha }}
        PERFCAGE_REPORTS: ${{ steps.gate.outputs.reports }}
        PERFCAGE_REPORTS_URL: ${{ steps.upload.outputs.artifact-url }}
        GH_TOKEN: ${{ inputs.token }}
