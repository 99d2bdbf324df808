name: krustomize
description: Check a kustomize, Flux or Argo CD repository, and keep the review of a pull request as one comment
branding: { icon: layers, color: orange }

inputs:
  version:
    description: The version of krustomize to install
    default: 0.1.0
  args:
    description: Flags and directories for both `check` and `diff`, such as `--enable-helm clusters`
    default: ""
  check-args:
    description: More flags for `check`, such as `--strict`
    default: ""
  comment:
    description: Whether to keep the review as a comment. It is in the job's summary either way
    default: "true"
  token:
    description: The token that writes the comment. It needs the permission `pull-requests` set to `write`
    default: ${{ github.token }}

runs:
  using: composite
  # Every input goes through the environment, and `-I` keeps the checkout's own files from being imported.
  steps:
    - name: Install krustomize
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
      run: |
        python3 -I -m venv "$RUNNER_TEMP/krustomize"
        "$RUNNER_TEMP/krustomize/bin/python" -I -m pip install --quiet --only-binary :all: "krustomize==$VERSION"
        mkdir -p "$RUNNER_TEMP/krustomize/only"
        ln -sf ../bin/krustomize "$RUNNER_TEMP/krustomize/only/"
        echo "$RUNNER_TEMP/krustomize/only" >> "$GITHUB_PATH"
    - name: Check and review
      shell: bash
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_CHECK_ARGS: ${{ inputs.check-args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/tools/action.py"
