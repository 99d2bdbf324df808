"""The body of `action.yml`: runs `check`, and keeps the review of a pull request as one comment.

No shell is started. Of the pull request it reads only the number, the repositories and a commit id.
"""

import hashlib
import itertools
import json
import os
import shlex
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = 100


class Comments:
    """The comments of one pull request."""

    def __init__(self, number: int, token: str) -> None:
        repository = os.environ["GITHUB_REPOSITORY"]
        self.issues = f"{os.environ['GITHUB_API_URL']}/repos/{repository}/issues"
        self.number, self.token = number, token

    def call(self, method: str, path: str, body: str | None = None) -> Any:
        data = None if body is None else json.dumps({"body": body}).encode()
        request = urllib.request.Request(f"{self.issues}/{path}", data, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)

    def all(self) -> Iterator[Any]:
        for page in itertools.count(1):
            path = f"{self.number}/comments?per_page={PAGE}&page={page}"
            comments = self.call("GET", path)
            yield from comments
            if len(comments) < PAGE:
                return

    def keep(self, mark: str, text: str, may_start: bool) -> None:
        """Makes `text` the comment that has `mark`. A person's comment is never taken for that."""
        body = f"{mark}\n{text}"
        for comment in self.all():
            if comment["user"]["type"] == "Bot" and comment["body"].startswith(mark):
                self.call("PATCH", f"comments/{int(comment['id'])}", body)
                return
        if may_start:
            self.call("POST", f"{self.number}/comments", body)


def base_flags(pull_request: Any) -> list[str]:
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    # By default the pull request is checked out as merged, on top of the branch that it goes into.
    if head != pull_request["head"]["sha"]:
        return ["--base=HEAD^"]
    return [f"--base={pull_request['base']['sha']}", "--merge-base"]


def review(pull_request: Any, args: list[str], token: str) -> bool:
    """Says whether every target could be compared."""
    diff = subprocess.run(
        ["krustomize", "diff", "--format=markdown", *base_flags(pull_request), *args],
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=False,
    )
    # An earlier review must not stay as if it were still true.
    text = diff.stdout or "The review has failed. The job's log says why.\n"
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
        summary.write(text)

    # The token of a pull request from a fork cannot write.
    origin = (pull_request["head"]["repo"] or {}).get("full_name")
    is_own = origin == os.environ["GITHUB_REPOSITORY"]
    if os.environ["INPUT_COMMENT"] == "true" and is_own:
        # Each use of the action with other arguments has its own comment.
        name = hashlib.sha256(shlex.join(args).encode()).hexdigest()[:12]
        comments = Comments(int(pull_request["number"]), token)
        try:
            comments.keep(f"<!-- krustomize {name} -->", text, diff.returncode != 0)
        except urllib.error.HTTPError as error:
            print(
                f"::error::cannot write the comment (status {error.code});"
                " the job needs the permission `pull-requests: write`"
            )
            return False
    # Status 1 only means that there are changes.
    return diff.returncode in (0, 1)


def main() -> None:
    # Neither krustomize nor helm has any use for it.
    token = os.environ.pop("INPUT_TOKEN")
    args = ["--message-format=github", *shlex.split(os.environ["INPUT_ARGS"])]
    check_args = shlex.split(os.environ["INPUT_CHECK_ARGS"])
    check = subprocess.run(["krustomize", "check", *args, *check_args], check=False)
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    pull_request = event.get("pull_request")
    is_reviewed = pull_request is None or review(pull_request, args, token)
    sys.exit(0 if check.returncode == 0 and is_reviewed else 1)


if __name__ == "__main__":
    main()
