#!/usr/bin/env python3
"""Runs `flux build` on Flux's own test data, and compares with what Flux's Go tests expect.

The data is read in place, in checkouts of fluxcd/pkg and fluxcd/flux2. Each case has the name of
its Go test. A known difference states our result too, so that it fails if that changes.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

OWNER_LABEL = re.compile(
    r"^    kustomize\.toolkit\.fluxcd\.io/name(space)?: .*\n", re.MULTILINE
)
NAME = re.compile(r"^  name: (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str


Check = Callable[[Run], bool]


@dataclass(frozen=True)
class Difference:
    reason: str
    ours: Check


@dataclass(frozen=True)
class Case:
    name: str
    run: Run
    expected: Check
    difference: Difference | None = None


def fails(cause: str) -> Check:
    """A refusal that names `cause`. Flux's own wording is not compared."""
    return lambda run: run.status in (1, 2) and not run.stdout and cause in run.stderr


def prints(text: str) -> Check:
    return lambda run: run.status == 0 and run.stdout == text


def prints_unlabelled(golden: Path) -> Check:
    """What Flux's library gives, which lacks the command's owner labels and last `---`."""
    text = golden.read_text() + "---\n"
    return lambda run: run.status == 0 and OWNER_LABEL.sub("", run.stdout) == text


def holds(*texts: str, but_not: str | None = None) -> Check:
    return lambda run: (
        run.status == 0
        and all(text in run.stdout for text in texts)
        and (but_not is None or but_not not in run.stdout)
    )


def names(*expected: str) -> Check:
    return lambda run: run.status == 0 and NAME.findall(run.stdout) == list(expected)


def both(first: Check, second: Check) -> Check:
    return lambda run: first(run) and second(run)


@dataclass(frozen=True)
class Bench:
    """Runs the binary in the directory from which the Go tests run."""

    binary: Path
    cwd: Path
    scratch: Path

    def flux_build(self, *arguments: str | Path) -> Run:
        done = subprocess.run(
            [self.binary, "flux", "build", "kustomization", *arguments, "--offline"],
            cwd=self.cwd,
            capture_output=True,
            text=True,
            check=False,
            timeout=60,
        )
        return Run(done.returncode, done.stdout, done.stderr)

    def directory(self, files: dict[str, str]) -> Path:
        """A new directory, for what a Go test makes as it runs."""
        directory = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, text in files.items():
            (directory / name).parent.mkdir(exist_ok=True)
            (directory / name).write_text(text)
        return directory

    def file(self, text: str) -> Path:
        return self.directory({"file.yaml": text}) / "file.yaml"


class Library:
    """The cases of fluxcd/pkg, whose tests call the functions below Flux's command."""

    # Most of them pass no ignore patterns, and so `resources/.sourceignore` does not count.
    UNFILTERED = ("--ignore-paths", "!*")

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.data = bench.cwd / "testdata"

    def build(
        self, kustomization: str | Path, path: str | Path, *flags: str, root: str = ""
    ) -> Run:
        """Paths start from the test data. As in Go, the root is `path` unless it is given."""
        file, directory = self.data / kustomization, self.data / path
        text = file.read_text()
        namespace = re.findall(r"^  namespace: (.*)$", text, re.MULTILINE)[0]
        return self.bench.flux_build(
            NAME.findall(text)[0],
            f"--namespace={namespace}",
            f"--kustomization-file={file}",
            f"--path={directory}",
            f"--source-root={self.data / (root or path)}",
            *flags,
        )

    def spec(self, spec: str = "") -> Path:
        """A Kustomization with these fields, where a Go test makes one or has none."""
        return self.bench.file(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n"
            "metadata:\n  name: app\n  namespace: apps\n"
            f"spec: {{sourceRef: {{kind: GitRepository, name: app}}, {spec}}}\n"
        )

    def cases(self) -> Iterator[Case]:
        yield from self.generator()
        yield from self.components()
        yield from self.build_metadata()
        yield from self.plain_builds()
        yield from self.scans()
        yield from self.substitution()

    def generator(self) -> Iterator[Case]:
        empty = self.build("empty/ks.yaml", self.bench.directory({}))
        yield Case("TestGenerator_EmptyDir", empty, prints(""))
        yield Case("TestGenerateManifest/empty dir", empty, prints(""))
        yield Case(
            "TestGenerator_NoResources",
            self.build("noResources/ks.yaml", "noResources"),
            prints(""),
        )
        yield Case(
            "TestGenerator_NameTransformer",
            self.build("name/ks.yaml", "name"),
            holds(
                "  name: prefix-test-configmap-suffix", "  namespace: test-namespace"
            ),
        )
        whole = self.build("kustomization.yaml", "resources", *self.UNFILTERED)
        golden = prints_unlabelled(self.data / "kustomization_expected.yaml")
        yield Case("TestKustomizationGenerator/secured with securefs", whole, golden)
        yield Case("TestKustomizationGenerator/not secured", whole, golden)
        yield Case(
            "TestGenerateManifest/existing kustomization",
            whole,
            names("app", "app-vars"),
        )

        test = "TestKustomizationGenerator_WithSourceIgnore"
        yield Case(
            f"{test}/without ignore",
            self.build("kustomization.yaml", "resources"),
            prints(""),
        )
        yield Case(
            f"{test}/with ignore",
            self.build(
                "kustomization.yaml", "resources", "--ignore-paths=!config.yaml"
            ),
            prints_unlabelled(self.data / "kustomization_with_ignore_expected.yaml"),
        )
        # These build nothing in Go, and want the URL to stay listed. Offline, the refusal shows that it has.
        test = "TestKustomizationGenerator_WithRemoteResource"
        reaches_url = fails("cannot download `https://raw.githubusercontent.com/")
        yield Case(
            f"{test}/without ignore",
            self.build("kustomization.yaml", "remote"),
            reaches_url,
        )
        yield Case(
            f"{test}/with ignore",
            self.build("kustomization.yaml", "remote", "--ignore-paths=configmap.yaml"),
            reaches_url,
        )

    def components(self) -> Iterator[Case]:
        """The Go test reads the amended file, whose entries do not exist. Here each makes an object."""

        def config_map(name: str) -> str:
            return f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}"

        def run(has_file: bool, components: str) -> Run:
            files = {"configmap.yaml": config_map("base")} if has_file else {}
            root = self.bench.directory(files)
            # With no kustomization the directory is scanned, so the components lie beside it.
            directory = root if has_file else root / "empty"
            directory.mkdir(exist_ok=True)
            for letter in "ABC":
                component = root / f"component{letter}"
                component.mkdir()
                (component / "kustomization.yaml").write_text(
                    "kind: Component\nresources: [it.yaml]"
                )
                (component / "it.yaml").write_text(config_map(letter.lower()))
            if has_file:
                shutil.copy(self.data / "components/kustomization.yaml", root)
            return self.bench.flux_build(
                "app",
                "--namespace=apps",
                f"--kustomization-file={self.spec(f'components: [{components}]')}",
                f"--path={directory}",
                f"--source-root={root}",
            )

        yield Case("Test_Components/in the file", run(True, ""), names("base", "a"))
        yield Case(
            "Test_Components/in the spec",
            run(False, "../componentB, ../componentC"),
            names("b", "c"),
        )
        yield Case(
            "Test_Components/in both",
            run(True, "componentB, componentC"),
            names("base", "a", "b", "c"),
        )

    def build_metadata(self) -> Iterator[Case]:
        test, has_origin = (
            "TestGenerator_BuildMetadata",
            holds("config.kubernetes.io/origin"),
        )
        yield Case(
            test, self.build("buildMetadata/ks.yaml", "buildMetadata"), has_origin
        )
        yield Case(
            f"{test}_EmptySpec", self.build(self.spec(), "buildMetadata"), has_origin
        )
        spec = self.spec("buildMetadata: [transformerAnnotations]")
        yield Case(f"{test}_NoResources", self.build(spec, "noResources"), prints(""))

    def plain_builds(self) -> Iterator[Case]:
        yield Case(
            "Test_SecureBuild_panic",
            self.build(self.spec(), "panic"),
            fails(""),
            Difference(
                "kustomize panics on a comma in a name, here that of an encrypted object. We build it.",
                holds("kind: '**SOPS**'"),
            ),
        )
        yield Case(
            "Test_SecureBuild_rel_basedir",
            self.build(
                self.spec(), "relbase/clusters/staging/flux-system", root="relbase"
            ),
            holds("kind: Secret", "kind: ConfigMap"),
        )
        for directory, image in [("pollutor", "nginx"), ("victim", "busybox")]:
            yield Case(
                f"TestOpenAPIPollution/{directory}",
                self.build(self.spec(), f"openapiPollution/{directory}"),
                holds(f"image: {image}:latest", "requests:", "memory: 64Mi"),
            )

    def scans(self) -> Iterator[Case]:
        def scan(path: str | Path, *flags: str) -> Run:
            return self.build(self.spec(), path, *flags)

        test = "TestScanManifests"
        yield Case(
            f"{test}/empty directory", scan(self.bench.directory({})), prints("")
        )
        yield Case(
            f"{test}/valid manifests",
            scan("nokustomization/resources"),
            names("cm", "secret"),
        )
        yield Case(
            f"{test}/malformed YAML", scan("nokustomization/panic"), fails("alert.yaml")
        )

        test = "TestScanManifests_WithIgnorePatterns"

        def is_one_deployment(run: Run) -> bool:
            return holds("kind: Deployment")(run) and run.stdout.count("---\n") == 1

        yield Case(
            f"{test}/basic directory", scan("ignore-tests/basic"), is_one_deployment
        )
        for directory, file in [
            ("with-sops", ".sops.yaml"),
            ("with-gitlab-ci", ".gitlab-ci.yml"),
        ]:
            path = f"ignore-tests/{directory}"
            yield Case(
                f"{test}/with {file} - no ignore patterns",
                scan(path),
                fails(file),
                Difference(
                    f"Flux's command fails on `{file}`. We leave it out, as a cluster's source does.",
                    is_one_deployment,
                ),
            )
            yield Case(
                f"{test}/with {file} - ignore it",
                scan(path, f"--ignore-paths={file}"),
                is_one_deployment,
            )

    def substitution(self) -> Iterator[Case]:
        def run(kustomization: str, path: str, *flags: str) -> Run:
            return self.build(f"kustomization_{kustomization}.yaml", path, *flags)

        # In Go these objects are put into a cluster.
        variables, strict = "--vars=testdata/configmap.yaml", "--strict-substitute"
        test = "TestKustomization_Varsub"
        yield Case(
            test,
            run("varsub", "resources", variables, *self.UNFILTERED),
            prints_unlabelled(self.data / "kustomization_varsub_expected.yaml"),
        )
        yield Case(
            f"{test}/strict",
            run("varsub", "varsubstrict", variables, strict),
            fails("is not set"),
        )
        yield Case(
            f"{test}/not strict",
            run("varsub", "varsubstrict", variables),
            names("app-vars-strict"),
        )

        yield Case(
            f"{test}_Always/disabled",
            run("varsub_novars", "varsubalways"),
            holds("${cluster_env:=dev}", "${cluster_region:=eu-central-1}"),
        )
        yield Case(
            f"{test}_Always/enabled",
            self.build(
                self.spec("postBuild: {substituteStrategy: Always}"), "varsubalways"
            ),
            holds("environment: dev", "region: eu-central-1", but_not="${"),
        )

        empty = run(
            "varsub_empty",
            "varsubstrictempty",
            "--vars=testdata/configmap_empty.yaml",
            "--vars=testdata/secret_empty.yaml",
            strict,
        )
        labels = ["from-inline", "from-configmap", "from-secret"]
        yield Case(
            f"{test}_StrictEmptyValues/empty",
            empty,
            holds(*(f"{label}: null" for label in labels), but_not="${"),
            Difference(
                "Flux makes null of an empty label. We keep the string, with a `flux-retyped` warning.",
                both(
                    holds(*(f'{label}: ""' for label in labels)),
                    lambda run: "flux-retyped" in run.stderr,
                ),
            ),
        )
        omitted = run("varsub_dummy", "varsubstrictempty")
        yield Case(
            f"{test}_StrictEmptyValues/omitted",
            omitted,
            both(names("app-vars-strict-empty"), prints(empty.stdout)),
            Difference(
                "An unset variable gives Flux's null, and so not the same as an empty one.",
                holds(*(f"{label}: null" for label in labels)),
            ),
        )


def command_cases(bench: Bench) -> Iterator[Case]:
    """The cases of fluxcd/flux2. Where Flux reads the Kustomization from a cluster, we get it as a file."""
    data = "./testdata/build-kustomization"

    def template(name: str) -> str:
        return (
            (bench.cwd / data / name)
            .read_text()
            .replace("{{ .fluxns }}", "flux-system")
        )

    def golden(name: str) -> Check:
        return prints(template(f"podinfo{name}-result.yaml"))

    file = bench.file(template("podinfo-kustomization.yaml"))

    def build(path: str | Path, *flags: str) -> Run:
        return bench.flux_build(
            "podinfo", f"--kustomization-file={file}", f"--path={path}", *flags
        )

    memory, dry_run = "--in-memory-build=true", "--dry-run"
    ignore = "--ignore-paths=!configmap.yaml,!secret.yaml"
    recursive = ["--recursive", f"--local-sources=GitRepository/default/podinfo={data}"]
    # The directory, its golden file, and the flags.
    shared = [
        ("podinfo", "", []),
        ("podinfo", "", [memory]),
        ("delete-service", "-without-service", []),
        ("var-substitution", "-with-var-substitution", []),
        ("podinfo-with-my-app", "-with-my-app", recursive),
        ("podinfo-with-my-app", "-with-my-app", [*recursive, memory]),
    ]
    tests = {
        "TestBuildKustomization": [
            *shared,
            ("ignore", "-with-ignore", [ignore]),
            ("ignore", "-with-ignore", [ignore, memory]),
        ],
        "TestBuildLocalKustomization": [
            *shared,
            ("var-substitution", "-with-var-substitution", [dry_run]),
            ("podinfo-with-my-app", "-with-my-app", [*recursive, dry_run]),
            ("podinfo-with-my-app", "-with-my-app", [*recursive, memory, dry_run]),
        ],
    }
    for test, rows in tests.items():
        for directory, result, flags in rows:
            name = " ".join(
                [f"{test}/{directory}", *(flag.partition("=")[0] for flag in flags)]
            )
            yield Case(name, build(f"{data}/{directory}", *flags), golden(result))

    yield Case(
        "TestBuildKustomization/no args", bench.flux_build("podinfo"), fails("--path")
    )
    yield Case(
        "TestBuildLocalKustomization/no args",
        bench.flux_build(
            "podinfo", "--kustomization-file=./wrongfile/", f"--path={data}/podinfo"
        ),
        fails("wrongfile"),
    )
    absolute = bench.cwd / data / "podinfo"
    for name, run in [
        ("absolute path", build(absolute)),
        ("absolute path (in-memory)", build(absolute, memory)),
        ("parent dir", build(f"{data}/../build-kustomization/podinfo")),
        ("redundant separators", build("./testdata//build-kustomization//podinfo")),
    ]:
        yield Case(f"TestBuildKustomizationPathNormalization/{name}", run, golden(""))


def report(repository: str, cases: list[Case]) -> bool:
    """Prints each difference and the totals. Returns whether all is as listed."""
    agreed = listed = 0
    for case in cases:
        agrees, difference = case.expected(case.run), case.difference
        if agrees and difference is None:
            agreed += 1
        elif agrees:
            print(
                f"FAILED {case.name}: it agrees with Flux, but is listed as a difference"
            )
        elif difference is not None and difference.ours(case.run):
            listed += 1
            print(f"differs {case.name}\n    {difference.reason}")
        else:
            print(
                f"FAILED {case.name}: status {case.run.status}\n{case.run.stdout}{case.run.stderr}"
            )
    failed = len(cases) - agreed - listed
    print(
        f"{repository}: {agreed} of {len(cases)} agree, {listed} differ as listed, {failed} failed"
    )
    return failed == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="krustomize")
    parser.add_argument("pkg", type=Path, help="a checkout of fluxcd/pkg")
    parser.add_argument("flux2", type=Path, help="a checkout of fluxcd/flux2")
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    library = arguments.pkg.resolve() / "kustomize"
    command = arguments.flux2.resolve() / "cmd/flux"
    for path in [
        binary,
        library / "testdata",
        command / "testdata/build-kustomization",
    ]:
        if not path.exists():
            parser.error(f"{path} does not exist")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        passed = [
            report(
                "fluxcd/pkg", list(Library(Bench(binary, library, scratch)).cases())
            ),
            report(
                "fluxcd/flux2", list(command_cases(Bench(binary, command, scratch)))
            ),
        ]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
