# Checks each pull request, and comments with what it changes in the rendered objects.
#
# Copy this to .github/workflows/, and put krustomize's repository in the place of OWNER/krustomize.
name: Rendered changes

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: rendered-changes-${{ github.event.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-24.04
    steps:
      # This checks out the pull request as merged, so its first parent is the branch that it goes into.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: OWNER/krustomize@v0.1.0
        with:
          check-args: --strict --allow=deprecated,not-rendered
