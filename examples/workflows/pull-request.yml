# Comments on each pull request with what it changes in the rendered objects.
#
# Copy this to .github/workflows/. Set the repository variable KRUSTOMIZE_GIT_URL to krustomize's git
# address, and KRUSTOMIZE_REV to the full id of the commit to use.
name: Rendered changes

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: rendered-changes-${{ github.event.number }}
  cancel-in-progress: true

jobs:
  diff:
    runs-on: ubuntu-24.04
    steps:
      # This checks out the pull request as merged, so its first parent is the branch that it goes into.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/krustomize
          key: krustomize-${{ runner.os }}-${{ runner.arch }}-${{ vars.KRUSTOMIZE_REV }}
      - name: Install krustomize
        if: steps.cache.outputs.cache-hit != 'true'
        run: rustup update stable && cargo +stable install --locked --git "$URL" --rev "$REV" krustomize
        env:
          URL: ${{ vars.KRUSTOMIZE_GIT_URL }}
          REV: ${{ vars.KRUSTOMIZE_REV }}

      # Status 1 only means that there are changes.
      - name: Compare
        run: krustomize diff --base HEAD^ --format markdown --message-format github > "$RUNNER_TEMP/diff.md" || [ $? = 1 ]

      # One broken overlay fails the job, but the report on the others is still worth reading.
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          [ -s "$RUNNER_TEMP/diff.md" ] || exit 0
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
          if [ "$MAY_COMMENT" = true ]; then
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/diff.md" --edit-last --create-if-none
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
          # The token of a pull request from a fork cannot write.
          MAY_COMMENT: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
